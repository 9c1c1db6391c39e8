"""A job's images, with their masks applied."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.io.export import read_sample
from models.material import Material
from models.references import leave_out
from workers.context import JobContext
from workers.images import load_phases
from workers.microstructure.made import Made
from workers.microstructure.plan import Source
from workers.schemas.export import SAMPLE_RESULT_FILE
from workers.schemas.images import Phase


def load_source(job: JobContext, source: Source) -> Material:
    masks = [load_phases(job, mask_id) for mask_id in filter(None, source.mask_ids)]
    return replace(leave_out(load_phases(job, source.image_id), masks), normal=source.normal)


def load_made(job: JobContext) -> Made:
    """The reconstruction whose samples this job was given."""
    return Made.model_validate_json(job.read(job.upload_id, SAMPLE_RESULT_FILE))


def load_sample(made: Made, tiff: bytes) -> Material:
    """Phases keep the indices of the reconstruction, even where this sample lacks one."""
    values = np.array(made.header.values)
    return Material(
        read_sample(tiff, values).labels,
        values,
        made.pixel_size_m,
        made.slice_spacing_m,
        periodic=bool(made.options.get("periodic")),
        names=tuple(made.phase_names),
    )


def list_phases(material: Material, fractions: Sequence[float]) -> list[Phase]:
    columns = zip(material.phase_names, material.values.tolist(), fractions, strict=True)
    return [
        Phase.model_validate({"name": name, "value": value, "fraction": fraction})
        for name, value, fraction in columns
    ]
