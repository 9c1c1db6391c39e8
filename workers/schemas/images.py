"""How an uploaded file is read and segmented, and what is said about it."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from workers.schemas.base import Options

ORIGINAL_FILE = "original"
PHASES_FILE = "phases.npz"


def _split_commas(value: Any) -> Any:
    """A form gives a list as repeated fields, or as one field such as `80,160` or `[80, 160]`."""
    parts = [value] if isinstance(value, str) else value
    if isinstance(parts, list) and all(isinstance(part, str) for part in parts):
        return [piece for part in parts for piece in part.strip("[]() ").split(",") if piece.strip()] or None
    return value


Index = Annotated[int, Field(ge=0, le=1_000_000_000)]
Length = Annotated[float, Field(ge=1e-13, le=0.1)]
Grey = Annotated[float, Field(ge=-1e30, le=1e30)]


class ReadingOptions(Options):
    page: Index | None = Field(None, description="Take this page or slice alone, counting from 0.")
    channel: Index | None = Field(
        None, description="Take this channel. In a colour image, 0 to 2 are R, G, B."
    )
    volume: bool | None = Field(
        None, description="True reads the pages as slices of a volume, whatever the file calls them."
    )
    crop: Annotated[
        Annotated[list[Index], Field(min_length=4, max_length=4)] | None, BeforeValidator(_split_commas)
    ] = Field(None, description="Left, top, width and height, in pixels of the upright file.")
    info_bar_rows: Index | None = Field(
        None, description="Rows to leave out at the bottom. By default they are found; 0 keeps them all."
    )
    pixel_size_m: Length | None = Field(
        None, description="The width of a pixel in metres (0.5 µm is 5e-7). Overrides the file's tags."
    )
    slice_spacing_m: Length | None = Field(None, description="The distance between slices, in metres.")


class ImageOptions(ReadingOptions):
    segment: bool = Field(True, description="False stores the image without phases.")
    phase_count: int | None = Field(None, ge=2, le=8, description="By default, judged from the image.")
    thresholds: Annotated[
        Annotated[list[Grey], Field(min_length=1, max_length=7)] | None, BeforeValidator(_split_commas)
    ] = Field(None, description="Rising grey values. A pixel equal to a threshold goes to the darker phase.")
    denoise: bool | None = Field(
        None, description="Smooth noise. By default where needed, unless `thresholds` is set."
    )
    flatten: bool | None = Field(
        None, description="Even out the lighting. By default where needed, unless `thresholds` is set."
    )
    deblur: bool | None = Field(
        None, description="Undo blur, where the image is a few plain greys plus noise."
    )


class Stroke(Options):
    phase: int = Field(ge=0, le=7, description="Strokes with the same number mark the same phase.")
    points: list[tuple[float, float]] = Field(
        min_length=1,
        max_length=5000,
        description="(x, y) in pixels of the image as cropped, joined by lines.",
    )
    radius: float = Field(3, ge=0.5, le=500, description="Half the brush's width, in pixels.")


class Adjustment(ImageOptions):
    """Reading options that are left out keep the image's own. Segmentation options start afresh."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"phase_count": 2, "pixel_size_m": 5e-7}]})

    strokes: list[Stroke] | None = Field(
        None,
        min_length=2,
        max_length=500,
        description="Train a pixel classifier on these, in place of thresholds.",
    )


class Phase(BaseModel):
    value: int | float = Field(description="Its grey value in the file; the median one, if it was segmented.")
    fraction: float


class Reading(BaseModel):
    format: str
    dtype: str
    colour: bool
    file_shape: list[int] = Field(description="Before the information bar and the crop were cut.")
    grey_range: tuple[float, float]
    page_count: int
    page: int | None = Field(description="Null for a volume.")
    channel_count: int
    channel: int | None
    pixel_size_source: str | None
    notes: list[str]


class Segmentation(BaseModel):
    method: Literal["mask", "multi_otsu", "thresholds", "strokes"]
    summary: str
    thresholds: list[float] | None
    smoothing_px: float
    flattened: bool
    deblurred_px: float | None
    sensitivity: float | None = Field(
        description="The largest change of a phase fraction when a threshold moves by 5% of the grey range."
    )
    stroke_phases: list[int] | None = Field(
        description="For each phase, the number that its strokes carried."
    )
    warnings: list[str]


class ImageDocument(BaseModel):
    id: str
    created_at: datetime
    filename: str
    sha256: str = Field(description="Of the uploaded file.")
    shape: list[int] = Field(description="Rows and columns, or slices, rows and columns.")
    phases: list[Phase] | None = Field(description="Darkest first. Null if the image is not segmented.")
    pixel_size_m: float | None
    slice_spacing_m: float | None
    info_bar_rows: int
    reading: Reading
    segmentation: Segmentation | None
    options: dict[str, Any] = Field(description="The options that were set, strokes apart.")
