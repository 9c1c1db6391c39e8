"""Particles, grains and arm spacing: their options, and what is reported of one image or many."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from workers.schemas.base import Options
from workers.schemas.images import Name, Phase

MAX_IMAGES = 1000
TABLE_FILE = "survey.json"

Key = Annotated[str, Field(max_length=100)]
Numbers = Annotated[list[Annotated[int, Field(ge=1, lt=2**31)]], Field(max_length=10_000)]


class ParticleOptions(Options):
    phase: int | None = Field(
        None, ge=0, le=7, description="Counting from 0, darkest first. By default, the rarest."
    )
    split: bool = Field(True, description="Part touching particles at their necks.")
    min_diameter_px: float = Field(2, ge=0, le=10_000, description="Smaller specks are left out.")


class GrainOptions(Options):
    boundaries: Literal["dark", "bright", "contrast"] | None = Field(
        None,
        description="Dark lines, bright lines, or steps between greys. By default, judged from the image.",
    )
    phase: int | None = Field(
        None, ge=0, le=7, description="Take this phase of the segmentation for the boundaries, not the greys."
    )


class ArmOptions(Options):
    lenient: bool = Field(
        False,
        description="Take any rows of parallel cells for arms, with no sign of a casting. Check the overlay.",
    )


class Measuring(Options):
    particles: ParticleOptions | None = Field(None, description="Also number and measure particles.")
    grains: GrainOptions | None = Field(None, description="Also measure the grain size, by ASTM E112.")
    arm_spacing: ArmOptions | None = Field(
        None, description="Also measure the secondary dendrite arm spacing."
    )

    @property
    def measures_objects(self) -> bool:
        return any(getattr(self, name) is not None for name in Measuring.model_fields)


class Struck(Options):
    """By the numbers in the overlays and tables."""

    particles: Numbers = Field([])
    grain_boundaries: Numbers = Field([], description="The grains on either side become one.")
    arm_rows: Numbers = Field([])


class Striking(Struck):
    """All that is struck out in one image, so a shorter list restores the rest."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"key": "IMAGE_ID", "particles": [3, 17]}]})

    key: Key = Field(description="The image's id, or a sample's file name.")


class RefusedFile(Options):
    name: Name
    error: str = Field(min_length=1, max_length=2000)


class Estimate(BaseModel):
    value: float
    low: float | None = Field(description="With `high`, a 95% interval. Null if too little was counted.")
    high: float | None
    further_fields: int | None = Field(
        default=None, description="Needed to bring half the interval to 10% of the value."
    )


Estimates = dict[str, Estimate | None]


class MeasuredPhase(Phase):
    low: float | None = Field(default=None, description="With `high`, a 95% interval over a set of images.")
    high: float | None = None


class ParticleFindings(BaseModel):
    phase: int
    count: int = Field(description="With those that an edge cuts, and without those struck out.")
    mean_diameter: Estimate | None = None
    area_weighted_diameter: Estimate | None = None
    volume_weighted_diameter: Estimate | None = None
    implied_sphere_diameter: Estimate | None = None
    mean_feret_max: Estimate | None = None
    mean_feret_min: Estimate | None = None
    mean_aspect_ratio: Estimate | None = None
    mean_circularity: Estimate | None = None
    mean_sphericity: Estimate | None = None
    nearest_neighbour: Estimate | None = None
    particles_per_area: Estimate | None = None
    particles_per_volume: Estimate | None = None
    percentiles_by_number: list[float] | None = Field(description="The diameters D10, D50 and D90.")
    percentiles_by_size: list[float] | None = Field(description="The same by area, or by volume.")


class GrainFindings(BaseModel):
    count: int
    mean_intercept: Estimate | None = None
    mean_intercept_x: Estimate | None = None
    mean_intercept_y: Estimate | None = None
    mean_intercept_z: Estimate | None = None
    astm_g: Estimate | None = Field(default=None, description="By intercepts. It needs the pixel size.")
    grains_per_area: Estimate | None = None
    astm_g_planimetric: Estimate | None = None


class Quantity(BaseModel):
    name: str
    title: str
    unit: str
    headline: bool = Field(description="One of the few to show where there is little room.")
    shown_unit: str = Field(description="A unit that reads well, such as µm.")
    factor: float = Field(description="From `unit` to `shown_unit`.")


class Overview(BaseModel):
    images: int = Field(description="Those that were measured.")
    failed: int
    specimens: int
    length_unit: Literal["m", "px"]
    quantities: list[Quantity]


class Surveyed(BaseModel):
    """Of all images or samples together. An estimate is null where it is not measurable."""

    particles: ParticleFindings | None = None
    grains: GrainFindings | None = None
    arm_spacing: Estimate | None = None
    estimates: Estimates = Field(default={}, description="All of them, by name.")
    survey: Overview | None = Field(default=None, description="survey.json has each image and specimen.")


class ImageRow(BaseModel):
    key: str
    name: str
    image_id: str | None
    specimen: str
    error: str | None
    notes: list[str]
    counts: dict[str, int]
    estimates: Estimates
    overlays: dict[str, str]
    marks: str | None


class SpecimenRow(BaseModel):
    name: str
    images: int
    counts: dict[str, int]
    estimates: Estimates


class SurveyTable(BaseModel):
    """survey.json"""

    format: int = 1
    images: list[ImageRow]
    specimens: list[SpecimenRow]
