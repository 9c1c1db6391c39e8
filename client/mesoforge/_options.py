"""The keyword options of the client's methods. They have the API's own names and meanings."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict

Axis = Literal["z", "y", "x"]
Format = Literal["tif", "npy", "vti", "inp"]
Unit = Literal["m", "mm", "um", "nm"]


class PlaneOptions(TypedDict, total=False):
    page: int | None
    channel: int | None
    crop: Sequence[int] | None
    info_bar_rows: int | None


class ImageOptions(PlaneOptions, total=False):
    volume: bool | None
    pixel_size_m: float | None
    slice_spacing_m: float | None
    segment: bool
    phase_count: int | None
    thresholds: Sequence[float] | None
    denoise: bool | None
    flatten: bool | None
    deblur: bool | None


class Stroke(TypedDict):
    phase: int
    points: Sequence[Sequence[float]]
    radius: NotRequired[float]


class Transport(TypedDict):
    conductivities: Sequence[float]
    axes: NotRequired[Sequence[Axis]]


class Export(TypedDict):
    formats: Sequence[Format]
    coarsen: NotRequired[int]
    unit: NotRequired[Unit]


class JobOptions(TypedDict, total=False):
    wait: bool
    """False returns the queued job at once."""
    idempotency_key: str
    webhook_url: str


class ReconstructionOptions(JobOptions, total=False):
    method: Literal["multiscale", "paper"]
    shape: Sequence[int]
    count: int
    seed: int
    periodic: bool
    scatter: Literal["matched", "natural"]
    phase_fractions: Sequence[float]
    through_thickness: Literal["y", "x"]
    paper: Mapping[str, Any]
    transport: Transport
    export: Export


class DescriptionOptions(JobOptions, total=False):
    transport: Transport
    max_lag: int


class ExportOptions(JobOptions, total=False):
    sample: int
    coarsen: int
    unit: Unit


class BatchOptions(JobOptions, total=False):
    threshold: float


class FeatureOptions(JobOptions, total=False):
    seed: int
    folds: int
    preset: Literal["default", "paper"]
    backbone: Literal["dinov2-small", "dinov2-base", "inception-v3", "vgg16"]
    colour: bool
    augment: bool
    bottom_crop: float
    rotations: Sequence[float]


class TrainingOptions(FeatureOptions, total=False):
    name: str
    positive_class: str
    selector: Mapping[str, Any]
    head: Literal["logistic", "kernel", "random-forest", "mlp"]
    transfer: Mapping[str, Any]


class ComparisonOptions(FeatureOptions, total=False):
    selectors: Sequence[Mapping[str, Any]]
    heads: Sequence[str]
