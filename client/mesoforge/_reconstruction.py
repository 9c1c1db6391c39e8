"""Make new samples, and write them for solvers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict, Unpack

from mesoforge._connection import JobOptions, ResourceFilters
from mesoforge._descriptions import Measuring
from mesoforge._documents import Axis, Resource, given, id_of
from mesoforge._images import ImageLike, ImageMethods
from mesoforge._jobs import Job
from mesoforge._properties import Solving, Stiffness

Format = Literal["tif", "npy", "vti", "inp", "damask", "abaqus", "pybamm"]
Unit = Literal["m", "mm", "um", "nm"]
type Reference = ImageLike | Mapping[str, Any]


class Electrode(TypedDict, total=False):
    side: Literal["positive", "negative"]
    pore_phase: int
    active_phase: int
    axis: Axis


class Writing(TypedDict, total=False):
    coarsen: int
    unit: Unit
    stiffness: Stiffness
    boundary_phase: int
    electrode: Electrode


class Export(Writing):
    formats: Sequence[Format]


class Vary(TypedDict, total=False):
    """One of these."""

    shape: Sequence[Sequence[int]]
    coarsen: Sequence[int]
    phase_fractions: Sequence[Sequence[float]]


class SamplingOptions(JobOptions, Solving, total=False):
    method: Literal["multiscale", "paper"]
    shape: Sequence[int]
    count: int
    seed: int
    periodic: bool
    scatter: Literal["matched", "natural"]
    phase_fractions: Sequence[float]
    through_thickness: Literal["y", "x"]
    paper: Mapping[str, Any]
    export: Export
    report_formats: Sequence[Literal["png", "svg", "pdf"]]


class ReconstructionOptions(SamplingOptions, Measuring, total=False):
    pass


class StudyOptions(SamplingOptions, total=False):
    tolerance: float


class ExportOptions(JobOptions, Writing, total=False):
    sample: int


@dataclass(frozen=True)
class Generator(Resource):
    path = "generators"

    method: str
    reference_shapes: list[list[int]]
    pixel_size_m: float | None
    settings: dict[str, Any] = field(repr=False)


class ReconstructionMethods(ImageMethods):
    def reconstruct(
        self,
        image: ImageLike | None = None,
        *,
        references: Sequence[Reference] | None = None,
        generator: Generator | str | None = None,
        ignore: ImageLike | None = None,
        keep: ImageLike | None = None,
        fill: ImageLike | None = None,
        offset: Sequence[int] | None = None,
        **choices: Unpack[ReconstructionOptions],
    ) -> Job:
        """Make new samples from one `image`, several `references` or a saved `generator`.

        A reference is an image, or a dict of `image` and optional `ignore` and `normal`. The pixels of `keep`
        (by default `image`, if `fill` or `offset` is given) stay as they are, except under the mask `fill`.
        """
        body = self._sources(image, references, generator, ignore)
        condition = {
            "image_id": body["image_id"] if keep is image and keep is not None else self._image_id(keep),
            "fill_mask_id": self._image_id(fill),
            "offset": offset,
        }
        return self._run("/v1/reconstructions", {**body, "condition": given(condition) or None, **choices})

    def study(
        self,
        image: ImageLike | None = None,
        *,
        vary: Vary,
        references: Sequence[Reference] | None = None,
        generator: Generator | str | None = None,
        ignore: ImageLike | None = None,
        **choices: Unpack[StudyOptions],
    ) -> Job:
        """Follow a property of samples over their size, their resolution or their phase fractions."""
        return self._run(
            "/v1/studies", {**self._sources(image, references, generator, ignore), "vary": vary, **choices}
        )

    def export(
        self,
        source: Job | ImageLike,
        formats: Sequence[Format],
        **choices: Unpack[ExportOptions],
    ) -> Job:
        """Write a reconstruction's sample, or an image's phases, for a solver."""
        origin = {"job_id": source.id} if isinstance(source, Job) else {"image_id": self._image_id(source)}
        return self._run("/v1/exports", {**origin, "formats": formats, **choices})

    def generator(self, generator_id: str) -> Generator:
        return self._get(Generator, generator_id)

    def generators(self, **filters: Unpack[ResourceFilters]) -> Iterator[Generator]:
        return self._list(Generator, filters)

    def _sources(
        self,
        image: ImageLike | None,
        references: Sequence[Reference] | None,
        generator: Generator | str | None,
        ignore: ImageLike | None,
    ) -> dict[str, Any]:
        return {
            "image_id": self._image_id(image),
            "ignore_mask_id": self._image_id(ignore),
            "references": references and [self._reference(reference) for reference in references],
            "generator_id": generator and id_of(generator),
        }

    def _reference(self, reference: Reference) -> dict[str, Any]:
        parts = dict(reference) if isinstance(reference, Mapping) else {"image": reference}
        ids = {
            "image_id": self._image_id(parts.pop("image")),
            "ignore_mask_id": self._image_id(parts.pop("ignore", None)),
        }
        return given(ids | parts)
