"""Checks a request against its images' headers and resolves its defaults, in the API and the worker."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from models import requests
from models.errors import InputError, LimitError
from models.handover.checks import check_export
from models.io.limits import describe_shape
from models.labels import axis_names
from models.requests import Conduction, Exporting, Header, Physics
from store.resources import Resource
from workers.schemas import reconstruction as limits
from workers.schemas.description import DescriptionOptions
from workers.schemas.export import Export
from workers.schemas.properties import Solving
from workers.schemas.reconstruction import PaperOptions, Sampling

SMALLEST_DESCRIBED_SIDE = 8
MAX_VOLUME_LAG = 128
_PHYSICS, _EXPORTING = TypeAdapter(Physics), TypeAdapter(Exporting)

Headers = Callable[[str], Header]
"""Gives the header of the image with this id."""


@dataclass(frozen=True)
class Source:
    """An image, the masks of what to leave out of it, and the axis that it is cut across."""

    image_id: str
    mask_ids: Sequence[str | None] = ()
    normal: int | None = None

    def header(self, headers: Headers) -> Header:
        header = replace(headers(self.image_id), normal=self.normal)
        for mask_id in filter(None, self.mask_ids):
            header = header.under(headers(mask_id))
        return header


@dataclass(frozen=True)
class Plan:
    """What each sample of a reconstruction is to be."""

    method: str
    shape: tuple[int, ...]
    phase_fractions: list[float] | None
    through_thickness: int | None
    offset: tuple[int, ...] = ()
    """Where the first kept pixel lies."""


def physics_of(options: Solving) -> Physics:
    return _PHYSICS.validate_python(options.model_dump(include=set(Solving.model_fields)))


def exporting_of(export: Export, stiffness: object = None) -> Exporting:
    """`stiffness` is that of the samples' own job."""
    return _EXPORTING.validate_python(
        {"stiffness": to_jsonable_python(stiffness)} | export.model_dump(exclude_none=True)
    )


def physics_of_export(exporting: Exporting, phase_count: int) -> Physics:
    """What writing it solves, at most."""
    return Physics(Conduction([1.0] * phase_count) if "pybamm" in exporting.formats else None)


def reference_sources(options: Sampling) -> list[Source]:
    """The references to train on. What a condition replaces in one of them is not learnt from."""
    sources = []
    for image in options.reference_images:
        mask_ids = [image.ignore_mask_id]
        if options.condition and image.image_id == (options.condition.image_id or options.image_id):
            mask_ids.append(options.condition.fill_mask_id)
        normal = axis_names(3).index(image.normal) if image.normal else None
        sources.append(Source(image.image_id, mask_ids, normal))
    return sources


def kept_source(options: Sampling) -> Source | None:
    if not (condition := options.condition):
        return None
    image_id = condition.image_id or options.image_id or ""
    own_mask_id = options.ignore_mask_id if image_id == options.image_id else None
    return Source(image_id, [condition.fill_mask_id, own_mask_id])


def check_learnable(references: Sequence[Header]) -> None:
    side = limits.SMALLEST_REFERENCE_SIDE
    requests.check_references(references, side)
    if round(sum(image.size * image.in_view for image in references)) < side**2:
        raise InputError(f"The mask leaves too little to learn from: the smallest size is {side} x {side}.")


def plan_reconstruction(
    options: Sampling,
    references: Sequence[Header],
    kept: Header | None,
    generator: Resource | None,
) -> Plan:
    method = generator.meta["method"] if generator else options.method or "multiscale"
    if options.method not in (None, method):
        raise InputError(f"The generator was trained with the method `{method}`, not `{options.method}`.")
    shape = tuple(options.shape or (kept.shape if kept else requests.spanned_shape(references)))
    _check_shape(shape)
    phase_count = requests.count_phases(references)
    if method == "paper":
        paper = PaperOptions.model_validate(generator.meta["settings"] if generator else options.paper or {})
        _check_paper(options, references, shape, paper)
    requests.check_physics(physics_of(options), phase_count, len(shape))
    if options.export:
        sample = replace(references[0], shape=shape)
        check_export(sample, exporting_of(options.export, options.stiffness), phase_count)
    if fractions := options.phase_fractions:
        requests.check_per_phase(fractions, "phase_fractions", phase_count)
        fractions = [fraction / sum(fractions) for fraction in fractions]
    plan = Plan(method, shape, fractions, _through_thickness(options, references[0], shape))
    if not (kept and options.condition):
        return plan
    requests.common_size([references[0].pixel_size_m, kept.pixel_size_m], "pixel size")
    return replace(plan, offset=requests.place_kept(kept, shape, options.condition.offset))


def tiled_if_solved_so[T: Sampling](options: T, method: str) -> T:
    """Under periodic conditions, faces that do not match would cut a sparse phase."""
    is_tiled = options.stiffness or any(
        each and each.periodic for each in (options.transport, options.permeability)
    )
    is_open = "periodic" not in options.model_fields_set and method != "paper" and options.condition is None
    return options.model_copy(update={"periodic": True}) if is_tiled and is_open else options


def check_job_size(shape: tuple[int, ...], count: int) -> None:
    if count > (most := limits.MAX_JOB_PIXELS // math.prod(shape)):
        raise LimitError(
            f"{count} samples of {describe_shape(shape)} exceed the limit of {limits.MAX_JOB_PIXELS:,} "
            f"pixels a job. Ask for at most {most}."
        )


def check_description(options: DescriptionOptions, reference: Header, other: Header | None) -> None:
    requests.check_references([reference], SMALLEST_DESCRIBED_SIDE)
    images = [reference, other] if other else [reference]
    requests.check_side(images[-1], SMALLEST_DESCRIBED_SIDE)
    requests.check_scales(images)
    ndim = max(image.ndim for image in images)
    requests.check_physics(physics_of(options), requests.count_phases(images), ndim)
    if (asked := physics_of(options).asked) and all(image.in_view < 1 for image in images):
        raise InputError(
            f"{next(iter(asked)).replace('_', ' ').capitalize()} cannot be solved through ignored pixels, "
            "such as a mask or the surroundings of a specimen. Crop the image or repair it."
        )
    if ndim == 3 and (options.max_lag or 0) > MAX_VOLUME_LAG:
        raise LimitError(f"In a volume, max_lag is at most {MAX_VOLUME_LAG}.")


def _check_shape(shape: tuple[int, ...]) -> None:
    if min(shape) < limits.SMALLEST_SIDE or max(shape) > limits.MAX_SIDE:
        raise InputError(
            f"A sample cannot be {describe_shape(shape)}. Give a `shape` with sides of "
            f"{limits.SMALLEST_SIDE} to {limits.MAX_SIDE}."
        )


def _check_paper(
    options: Sampling, references: Sequence[Header], shape: tuple[int, ...], paper: PaperOptions
) -> None:
    reference, phase_count = references[0], requests.count_phases(references)
    unsupported = {
        f"{phase_count} phases (it takes two)": phase_count not in (None, 2),
        "`periodic`": options.periodic,
        "volumes": len(shape) == 3 or reference.ndim == 3,
        "several references": len(references) > 1,
        "`condition`": options.condition is not None,
        "masks": reference.in_view < 1,
        "`phase_fractions`": options.phase_fractions is not None,
    }
    if found := [name for name, applies in unsupported.items() if applies]:
        raise InputError(f"The method `paper` does not support {found[0]}. Use `multiscale`.")
    radius = max(paper.radius, paper.smoothing_radius)
    requests.check_paper_room("reference", reference.shape, radius)
    if paper.keep_margin:
        requests.check_paper_room("sample", shape, radius)


def _through_thickness(options: Sampling, first: Header, shape: tuple[int, ...]) -> int | None:
    if options.through_thickness is None:
        return None
    if len(shape) != 3 or first.ndim != 2 or first.normal is not None:
        raise InputError("through_thickness is for a volume made from slices that have no `normal`.")
    return "yx".index(options.through_thickness)
