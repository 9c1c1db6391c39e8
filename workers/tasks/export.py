"""Writes an uploaded image, or a sample of an earlier job, in other formats."""

import json

import numpy as np

from models.io.export import read_sample
from models.material import Material
from store.database import Json
from workers.context import JobContext
from workers.images import load_phases
from workers.microstructure.artifacts import add_exports
from workers.microstructure.loading import list_phases
from workers.microstructure.plan import exporting_of, options_of
from workers.schemas.export import SAMPLE_FILE, SAMPLE_RESULT_FILE, ExportOptions, ExportResult, sample_stem


def run(job: JobContext) -> ExportResult:
    options = ExportOptions.model_validate(job.options)
    made: Json = {}
    if options.image_id is None:
        made = json.loads(job.read(job.upload_id, SAMPLE_RESULT_FILE))
        stem, phases = sample_stem(options.sample), _sample(job, made)
    else:
        stem, phases = "image", load_phases(job, options.image_id)
    exporting = exporting_of(options, options_of(made).get("stiffness"))
    names, written = add_exports(job, stem, phases, exporting, job.progress)
    return ExportResult(
        files=names,
        shape=list(written.shape),
        phases=list_phases(written, written.fractions.tolist()),
        pixel_size_m=written.pixel_size_m,
        slice_spacing_m=written.slice_spacing_m,
    )


def _sample(job: JobContext, made: Json) -> Material:
    """Phases keep the indices of the reconstruction, even where this sample lacks one."""
    values = np.array([phase["value"] for phase in made["phases"]])
    sample = read_sample(job.read(job.upload_id, SAMPLE_FILE), values)
    return Material(
        sample.labels,
        sample.values,
        made["pixel_size_m"],
        made["slice_spacing_m"],
        periodic=bool(options_of(made).get("periodic")),
    )
