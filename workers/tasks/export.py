"""Writes an uploaded image, or a sample of an earlier job, in other formats."""

from workers.context import JobContext
from workers.images import load_phases
from workers.microstructure.artifacts import add_exports
from workers.microstructure.loading import list_phases, load_made, load_sample
from workers.microstructure.plan import exporting_of
from workers.schemas.export import SAMPLE_FILE, ExportOptions, ExportResult, sample_stem


def run(job: JobContext) -> ExportResult:
    options = ExportOptions.model_validate(job.options)
    if options.image_id is None:
        made = load_made(job)
        stem, phases = sample_stem(options.sample), load_sample(made, job.read(job.upload_id, SAMPLE_FILE))
        exporting = exporting_of(options, made.options.get("stiffness"))
    else:
        stem, phases, exporting = "image", load_phases(job, options.image_id), exporting_of(options)
    names, written = add_exports(job, stem, phases, exporting, job.progress)
    return ExportResult(
        files=names,
        shape=list(written.shape),
        phases=list_phases(written, written.fractions.tolist()),
        pixel_size_m=written.pixel_size_m,
        slice_spacing_m=written.slice_spacing_m,
    )
