"""What a finished reconstruction says of its samples, for the jobs that take them up."""

from collections.abc import Mapping
from typing import Any

from models.material import phase_name
from models.requests import Header
from workers.schemas.base import JobResult
from workers.schemas.images import Phase


class Made(JobResult):
    """As much of a reconstruction's result as every release has stored."""

    shape: list[int]
    count: int
    phases: list[Phase]
    pixel_size_m: float | None
    slice_spacing_m: float | None

    @property
    def options(self) -> Mapping[str, Any]:
        return self.provenance.options if self.provenance else {}

    @property
    def phase_names(self) -> list[str]:
        return [phase_name(index, phase.name) for index, phase in enumerate(self.phases)]

    @property
    def header(self) -> Header:
        values, fractions = [phase.value for phase in self.phases], [phase.fraction for phase in self.phases]
        return Header("sample", tuple(self.shape), values, fractions, self.pixel_size_m)
