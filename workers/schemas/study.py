"""Options for a reconstruction that is repeated at several sizes, resolutions or fractions."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from workers.schemas.base import JobResult, Options
from workers.schemas.reconstruction import MAX_COUNT, Fractions, Sampling, Shape
from workers.schemas.survey import Estimates

Varied = Literal["shape", "coarsen", "phase_fractions"]
MAX_STEPS = 32


class Vary(Options):
    """Exactly one of these. It takes the place of the option of the same name."""

    shape: list[Shape] | None = Field(None, min_length=2, max_length=MAX_STEPS)
    coarsen: list[Annotated[int, Field(ge=1, le=64)]] | None = Field(
        None,
        min_length=2,
        max_length=MAX_STEPS,
        description="The same samples, with blocks of this side merged.",
    )
    phase_fractions: list[Fractions] | None = Field(None, min_length=2, max_length=MAX_STEPS)

    @model_validator(mode="after")
    def _one(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give a list for exactly one of shape, coarsen and phase_fractions")
        if len({len(shape) for shape in self.shape or ()}) > 1:
            raise ValueError("the shapes mix images and volumes")
        return self

    @property
    def name(self) -> Varied:
        return "shape" if self.shape else "coarsen" if self.coarsen else "phase_fractions"


class StudyOptions(Sampling):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "image_id": "IMAGE_ID",
                    "transport": {"conductivities": [1, 10]},
                    "vary": {"shape": [[32, 32], [64, 64]]},
                }
            ]
        }
    )

    vary: Vary
    count: int = Field(5, ge=1, le=MAX_COUNT, description="Samples for each value.")
    tolerance: float = Field(
        0.05, gt=0, lt=1, description="For a study of size: the relative error that one sample may have."
    )

    @model_validator(mode="after")
    def _studies_something(self) -> Self:
        if not (self.transport or self.stiffness or self.permeability):
            raise ValueError("a study needs transport, stiffness or permeability")
        if self.drainage or self.triple_phase_boundary:
            raise ValueError(
                "a study cannot follow drainage or triple_phase_boundary, which have no interval"
            )
        if self.count * len(getattr(self.vary, self.vary.name)) > MAX_COUNT:
            raise ValueError(f"a study has at most {MAX_COUNT} samples in all")
        if self.vary.shape and "scatter" not in self.model_fields_set:
            self.scatter = "natural"  # matched samples would make every size look representative
        return self

    def steps(self) -> list[tuple[Self, int]]:
        """The options of each step, and by how much it is coarsened."""
        if self.vary.coarsen:
            return [(self, factor) for factor in self.vary.coarsen]
        name = self.vary.name
        return [(self.model_copy(update={name: value}), 1) for value in getattr(self.vary, name)]


class StudyStep(BaseModel):
    shape: list[int] = Field(description="As drawn, before any coarsening.")
    coarsen: int
    phase_fractions: list[float] = Field(description="As asked for, or else the reference's.")
    estimates: Estimates


class Representative(BaseModel):
    """The least square or cube of which 19 in 20 are within the tolerance, in every property."""

    tolerance: float
    side_px: int
    side_m: float | None
    extrapolated: bool = Field(description="It is larger than the sizes that were tried.")
    by_property: dict[str, int] = Field(description="The side that each alone needs, in pixels.")


class StudyResult(JobResult):
    summary: str
    generator_id: str
    varied: Varied
    steps: list[StudyStep]
    representative: Representative | None = Field(description="Of a study of size, where it can be told.")
    warnings: list[str]
    pixel_size_m: float | None
