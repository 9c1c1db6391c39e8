"""Options for making new samples, and the saved generator that a job leaves."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue, model_validator

from workers.schemas.base import JobOptions, Options
from workers.schemas.export import Export
from workers.schemas.findings import Findings, Reporting
from workers.schemas.images import Phase, Segmentation
from workers.schemas.properties import Axis, Solving
from workers.schemas.survey import Measuring, Surveyed

MODEL_FILE = "model"
MATERIAL_FILE = "material.npz"

SMALLEST_REFERENCE_SIDE = 32
SMALLEST_SIDE = 16
MAX_SIDE = 16_384
MAX_JOB_PIXELS = 2**34
MAX_COUNT = 1000

Method = Literal["multiscale", "paper"]
Pooling = Literal["max", "average"]


def _adding_up(fractions: list[float]) -> list[float]:
    if abs(sum(fractions) - 1) > 0.011:
        raise ValueError(f"phase_fractions add up to {sum(fractions):.4g}, not to 1")
    return fractions


Shape = Annotated[
    list[Annotated[int, Field(ge=SMALLEST_SIDE, le=MAX_SIDE)]], Field(min_length=2, max_length=3)
]
Fractions = Annotated[
    list[Annotated[float, Field(gt=0, lt=1)]], Field(min_length=2, max_length=8), AfterValidator(_adding_up)
]


class ReferenceImage(Options):
    image_id: str
    ignore_mask_id: str | None = Field(None, description="An image that is white where this one is left out.")
    normal: Axis | None = Field(
        None,
        description="The volume's axis that this slice is cut across. Its rows and columns then run along "
        "y and x (across z), z and x (across y), or z and y (across x).",
    )


class Condition(Options):
    """Pixels to keep. Those under the mask, and those around the image, are generated."""

    image_id: str | None = Field(None, description="By default, the job's `image_id`.")
    fill_mask_id: str | None = Field(None, description="An image that is white where pixels are replaced.")
    offset: list[Annotated[int, Field(ge=0, le=MAX_SIDE)]] | None = Field(
        None,
        min_length=2,
        max_length=3,
        description="Where its first pixel lies in the sample. By default, centred.",
    )


class PaperOptions(Options):
    """The parameters of Latka, Doškář and Zeman, and the choices that they leave open."""

    radius: int = Field(15, ge=1, le=32, description="h^r: the causal neighbourhood's radius.")
    pool_size: int = Field(3, ge=1, le=8, description="n_p^r: the side of the causal net's pooling window.")
    pooling: Pooling = "max"
    layers: int = Field(2, ge=1, le=8, description="n_l^r: the causal net's hidden dense layers.")
    neurons: int = Field(16, ge=1, le=256, description="n_n^r: neurons in each of them.")
    smoothing_radius: int = Field(7, ge=1, le=16, description="h^s: the non-causal neighbourhood's radius.")
    smoothing_pool_size: int = Field(3, ge=1, le=8)
    smoothing_pooling: Pooling = "average"
    smoothing_neurons: int = Field(16, ge=1, le=256, description="In each of its two hidden layers.")
    noise: float = Field(
        0.1, ge=0, le=1, description="ξ: the share of its training inputs that are randomised."
    )
    smoothing_passes: int = Field(1, ge=1, le=20)
    epochs: int = Field(6, ge=1, le=500, description="Passes of each net over 65,536 windows.")
    learning_rate: float = Field(0.01, gt=0, le=1)
    temperature: float = Field(
        1.5, ge=0, le=4, description="The scale of the noise added to the logit; 0 thresholds it."
    )
    coherence: float = Field(
        1.5,
        ge=0,
        le=8,
        description="Pixels over which the random draws are correlated; 0 makes them independent.",
    )
    calibrate: bool = Field(True, description="Shift each net's output bias to keep the phase fraction.")
    keep_margin: bool = Field(True, description="False cuts off the seed margin, which is copied.")

    @model_validator(mode="after")
    def _pools_fit(self) -> Self:
        if self.pool_size > self.radius + 1 or self.smoothing_pool_size > 2 * self.smoothing_radius + 1:
            raise ValueError("a pooling window is larger than its neighbourhood")
        return self


class Sampling(Solving, Reporting, JobOptions):
    """What reconstructions and studies share."""

    image_id: str | None = Field(None, description="A segmented image or volume to learn from.")
    ignore_mask_id: str | None = Field(
        None, description="An image that is white where `image_id` is left out."
    )
    references: list[ReferenceImage] | None = Field(
        None,
        min_length=1,
        max_length=64,
        description="Several images of one material, in place of `image_id`.",
    )
    generator_id: str | None = Field(None, description="A saved generator, which needs no training.")
    method: Method | None = Field(None, description="By default `multiscale`, or the generator's own.")
    shape: Shape | None = Field(
        None, description="Rows and columns, or slices, rows and columns. By default, the reference's."
    )
    count: int = Field(1, ge=1, le=MAX_COUNT)
    seed: int | None = Field(None, ge=0, lt=2**63, description="By default, a random one, which is recorded.")
    periodic: bool = Field(
        False,
        description="Make samples that tile with no seam. It defaults to true where a solver tiles them.",
    )
    scatter: Literal["matched", "natural"] = Field(
        "matched", description="Steer each sample to the reference's statistics, or let them vary."
    )
    phase_fractions: Fractions | None = Field(
        None, description="A target per phase, darkest first, adding up to 1."
    )
    through_thickness: Literal["y", "x"] | None = Field(
        None, description="For a volume from a slice: the slice's axis that becomes z. By default, isotropic."
    )
    condition: Condition | None = None
    paper: PaperOptions | None = Field(None, description="For `method` `paper`.")
    export: Export | None = Field(None, description="Also write each sample in these formats.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if [self.image_id, self.references, self.generator_id].count(None) != 2:
            raise ValueError("give exactly one of image_id, references and generator_id")
        if self.ignore_mask_id is not None and self.image_id is None:
            raise ValueError("ignore_mask_id goes with image_id; each of references has its own")
        if self.condition and self.condition.image_id is None and self.image_id is None:
            raise ValueError("condition needs an image_id of its own here")
        if self.paper and self.generator_id is not None:
            raise ValueError("paper options are fixed when a generator is trained")
        if self.paper and self.method != "paper":
            raise ValueError('paper options need "method": "paper"')
        return self

    @property
    def reference_images(self) -> list[ReferenceImage]:
        """What to learn from; nothing with a saved generator."""
        if self.image_id is None:
            return self.references or []
        return [ReferenceImage(image_id=self.image_id, ignore_mask_id=self.ignore_mask_id, normal=None)]

    @property
    def image_ids(self) -> list[str]:
        """Every image and mask that the job reads."""
        ids = [each for image in self.reference_images for each in (image.image_id, image.ignore_mask_id)]
        if self.condition:
            ids += [self.condition.image_id, self.condition.fill_mask_id]
        return [each for each in dict.fromkeys(ids) if each is not None]


class ReconstructionOptions(Measuring, Sampling):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"image_id": "IMAGE_ID", "shape": [128, 128], "count": 2, "seed": 1}]}
    )


class Start(BaseModel):
    """What the samples were drawn from, before they were smoothed."""

    kind: str = Field(description="Such as `spheres`, `fibres` or `closed cells`.")
    summary: str
    count: int | None = Field(description="Of objects in one sample. Null where it is not made of objects.")
    sizes: dict[str, float | None] = Field(
        description="Such as `width` and `length`: in metres, or in pixels where their size is unknown."
    )
    size_spread: float | None = Field(description="Of the sizes, relative to their middle.")


class ReconstructionResult(Surveyed, Findings):
    generator_id: str = Field(description="With it, later jobs make more samples without training.")
    method: Method
    shape: list[int]
    count: int
    samples: list[str] = Field(description="The names of the samples' artifacts.")
    phases: list[Phase] = Field(description="Of the references together, darkest first.")
    segmentation: Segmentation | None = Field(description="How the first reference was segmented.")
    settings: dict[str, JsonValue] = Field(description="What the method used or chose.")
    start: Start | None = Field(description="What was fitted to the reference.")
    slice_spacing_m: float | None


class GeneratorDocument(BaseModel):
    id: str
    created_at: datetime
    method: Method
    phases: list[Phase] = Field(description="Of the references together, darkest first.")
    reference_shapes: list[list[int]]
    image_ids: list[str] = Field(description="What it learnt from. It keeps a copy, so they may be deleted.")
    pixel_size_m: float | None
    slice_spacing_m: float | None
    segmentation: Segmentation | None = Field(description="How the first reference was segmented.")
    warnings: list[str]
    settings: dict[str, JsonValue] = Field(description="What training used or chose.")
