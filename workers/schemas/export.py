"""Options for writing a sample or an image in other formats."""

from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from workers.schemas.base import JobOptions, JobResult, Options
from workers.schemas.images import Phase
from workers.schemas.properties import Axis, PhaseIndex, Stiffness

SAMPLE_FILE = "sample.tif"
SAMPLE_RESULT_FILE = "reconstruction.json"


def sample_stem(index: int) -> str:
    return f"sample-{index:03d}"


class Electrode(Options):
    side: Literal["positive", "negative"] = "positive"
    pore_phase: PhaseIndex = 0
    active_phase: PhaseIndex | None = Field(None, description="By default, the commonest of the others.")
    axis: Axis = Field("z", description="The direction through the electrode.")

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if self.pore_phase == self.active_phase:
            raise ValueError("pore_phase and active_phase are the same")
        return self


class Export(Options):
    formats: list[Literal["tif", "npy", "vti", "inp", "damask", "abaqus", "pybamm"]] = Field(
        min_length=1,
        max_length=7,
        description="ImageJ TIFF, NumPy, VTK image data or an Abaqus mesh; grains and their material file "
        "for DAMASK, a whole periodic Abaqus deck, or parameters for PyBaMM.",
    )
    coarsen: int = Field(1, ge=1, le=64, description="Merge blocks of this side. It must divide the shape.")
    unit: Literal["m", "mm", "um", "nm"] = Field("m", description="The length unit of grids and meshes.")
    stiffness: Stiffness | None = Field(
        None, description="The materials of `abaqus` and `damask`. By default, the reconstruction's."
    )
    boundary_phase: PhaseIndex | None = Field(
        None, description="For `damask`: a phase of grain boundaries, which is shared out among the grains."
    )
    electrode: Electrode | None = Field(None, description="For `pybamm`.")


class ExportOptions(Export, JobOptions):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"image_id": "IMAGE_ID", "formats": ["vti", "inp"]}]}
    )

    image_id: str | None = Field(None, description="A segmented image or volume.")
    job_id: str | None = Field(None, description="A reconstruction that has succeeded.")
    sample: int = Field(0, ge=0, description="Which of the job's samples, counting from 0.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.image_id is None) == (self.job_id is None):
            raise ValueError("give either image_id or job_id")
        if self.image_id is not None and self.sample:
            raise ValueError("sample goes with job_id, not with image_id")
        return self


class ExportResult(JobResult):
    files: list[str] = Field(description="The names of the artifacts.")
    shape: list[int]
    phases: list[Phase] = Field(description="As written, after any coarsening.")
    pixel_size_m: float | None
    slice_spacing_m: float | None
