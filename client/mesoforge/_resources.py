"""The server's answers as typed objects. `raw` holds each whole answer."""

from dataclasses import dataclass, field, fields
from typing import Any, Self


@dataclass(frozen=True)
class Document:
    raw: dict[str, Any] = field(repr=False)

    @classmethod
    def of(cls, raw: dict[str, Any], **typed: Any) -> Self:
        values: dict[str, Any] = {item.name: raw.get(item.name) for item in fields(cls)}
        return cls(**values | {"raw": raw} | typed)


@dataclass(frozen=True)
class Phase:
    value: float
    fraction: float


@dataclass(frozen=True)
class Image(Document):
    id: str
    filename: str
    shape: tuple[int, ...]
    phases: list[Phase] | None
    pixel_size_m: float | None
    slice_spacing_m: float | None
    info_bar_rows: int
    reading: dict[str, Any] = field(repr=False)
    segmentation: dict[str, Any] | None = field(repr=False)

    @classmethod
    def of(cls, raw: dict[str, Any], **typed: Any) -> Self:
        phases = raw["phases"] and [Phase(phase["value"], phase["fraction"]) for phase in raw["phases"]]
        return super().of(raw, shape=tuple(raw["shape"]), phases=phases)

    @property
    def warnings(self) -> list[str]:
        return self.segmentation["warnings"] if self.segmentation else []


@dataclass(frozen=True)
class Generator(Document):
    id: str
    method: str
    reference_shapes: list[list[int]]
    pixel_size_m: float | None
    settings: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Dataset(Document):
    id: str
    name: str | None
    counts: dict[str, int]
    warnings: list[str]
    audit: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Classifier(Document):
    id: str
    name: str | None
    classes: list[str]
    metrics: dict[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Classification(Document):
    label: str
    probabilities: dict[str, float]
    uncertain: bool
    reasons: list[str]
    job_id: str = field(repr=False)
    heat_map: bytes | None = field(repr=False)
    """A PNG file, if one was asked for."""
