"""Checks what is asked of images against their headers, so that a refusal needs no pixels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from models.errors import InputError
from models.io.limits import describe_shape
from models.labels import axis_names
from models.material import Material, align_phases

SIZE_TOLERANCE = 0.01
PAPER_ROOM = 16
"""Pixels that must remain between the `paper` method's margins."""


@dataclass(frozen=True)
class Conduction:
    conductivities: Sequence[float]
    """One per phase."""
    axes: Sequence[str] | None = None
    """By default, all."""
    periodic: bool = False


@dataclass(frozen=True)
class Elasticity:
    youngs_moduli: Sequence[float]
    poisson_ratios: Sequence[float]

    @property
    def lame(self) -> np.ndarray:
        """(phase, 2): λ and the shear modulus."""
        moduli, ratios = np.array(self.youngs_moduli, float), np.array(self.poisson_ratios, float)
        shear = moduli / (2 * (1 + ratios))
        return np.column_stack([2 * shear * ratios / (1 - 2 * ratios), shear])


@dataclass(frozen=True)
class Flow:
    phase: int = 0
    axes: Sequence[str] | None = None
    periodic: bool = False


@dataclass(frozen=True)
class Invasion:
    phase: int = 0
    axis: str | None = None
    """The fluid enters at its first face. By default, the array's first."""
    surface_tension: float = 0.072
    contact_angle: float = 0.0

    @property
    def axes(self) -> Sequence[str] | None:
        return [self.axis] if self.axis else None


@dataclass(frozen=True)
class TripleLines:
    phases: Sequence[int] = (0, 1, 2)


@dataclass(frozen=True)
class Physics:
    """The properties to solve for."""

    transport: Conduction | None = None
    stiffness: Elasticity | None = None
    permeability: Flow | None = None
    drainage: Invasion | None = None
    triple_phase_boundary: TripleLines | None = None

    @property
    def asked(self) -> dict[str, Any]:
        return {name: request for name, request in vars(self).items() if request}

    @property
    def is_empty(self) -> bool:
        return not self.asked

    def suiting(self, ndim: int) -> Self:
        """Without what is asked only along an axis that is lacking."""
        asked = self.asked.items()
        return type(self)(**{name: each for name, each in asked if chosen_axes(_axes_of(each), ndim)})


NO_PHYSICS = Physics()


@dataclass(frozen=True)
class Electrode:
    side: str = "positive"
    pore_phase: int = 0
    active_phase: int | None = None
    """By default, the commonest of the others."""
    axis: str = "z"


@dataclass(frozen=True)
class Exporting:
    formats: Sequence[str]
    coarsen: int = 1
    unit: str = "m"
    stiffness: Elasticity | None = None
    boundary_phase: int | None = None
    electrode: Electrode | None = None


@dataclass(frozen=True)
class Header:
    """What is known of a segmented image without its pixels."""

    name: str
    shape: tuple[int, ...]
    values: Sequence[float]
    fractions: Sequence[float]
    pixel_size_m: float | None = None
    slice_spacing_m: float | None = None
    exact: bool = True
    normal: int | None = None
    in_view: float = 1.0
    """At most this share of the pixels is left by its masks."""
    may_lose_phases: bool = False
    """A mask is still to be applied, and may hide a whole phase."""

    @classmethod
    def of(cls, name: str, image: Material) -> Self:
        return cls(
            name,
            image.shape,
            image.values.tolist(),
            image.fractions.tolist(),
            image.pixel_size_m,
            image.slice_spacing_m,
            image.exact,
            image.normal,
            in_view=image.phase_pixels.sum() / image.labels.size,
        )

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def under(self, mask: Header) -> Self:
        """The same, with what the mask marks left out. See `Material.marked`."""
        check_mask_shape(mask.shape, self.shape)
        unmarked = mask.fractions[0] if len(mask.values) > 1 else float(mask.values[0] == 0)
        if not unmarked:
            raise InputError(f"The mask covers all of image {self.name}. White marks what is left out.")
        return replace(self, in_view=min(self.in_view, unmarked), may_lose_phases=True)


def check_references(references: Sequence[Header], smallest_side: int) -> None:
    """Refuse references that are too small, have one phase or do not belong together."""
    for image in references:
        check_side(image, smallest_side)
        if image.ndim != references[0].ndim:
            raise InputError("The references mix images and volumes. Give only one kind.")
        if image.ndim == 3 and image.normal is not None:
            raise InputError(f"Image {image.name} is a volume, and `normal` is for slices.")
    if len({image.normal is None for image in references}) > 1:
        raise InputError("Give `normal` for all of the references or for none.")
    check_scales(references)
    if count_phases(references) == 1:
        where = " outside its mask" if any(image.in_view < 1 for image in references) else ""
        raise InputError(f"The image has one phase only{where}. Check its segmentation.")


def check_side(image: Header, smallest_side: int) -> None:
    if min(image.shape[-2:]) < smallest_side:
        raise InputError(
            f"Image {image.name} is too small: it is {describe_shape(image.shape)}, and the smallest size is "
            f"{smallest_side} x {smallest_side}."
        )


def check_mask_shape(mask: tuple[int, ...], image: tuple[int, ...]) -> None:
    if mask not in (image, image[-2:]):
        raise InputError(
            f"The mask is {describe_shape(mask)}, and its image is {describe_shape(image)}. "
            "They must have the same shape."
        )


def check_scales(images: Sequence[Header]) -> None:
    common_size([image.pixel_size_m for image in images], "pixel size")
    common_size([image.slice_spacing_m for image in images if image.ndim == 3], "slice spacing")


def common_size(sizes: Sequence[float | None], name: str) -> float | None:
    """The first of the known sizes, which must agree."""
    known = [size for size in sizes if size is not None]
    if known and not math.isclose(min(known), max(known), rel_tol=SIZE_TOLERANCE):
        raise InputError(
            f"The images differ in {name}: {min(known):.4g} m and {max(known):.4g} m. "
            "Resample them to one size."
        )
    return known[0] if known else None


def count_phases(images: Sequence[Header]) -> int | None:
    """The phases that the images have between them, or None if only their pixels can tell."""
    if any(image.may_lose_phases and len(image.values) > 2 for image in images):
        return None
    swatches = [Material(np.zeros((1, 1), np.uint8), np.array(i.values), exact=i.exact) for i in images]
    return align_phases(swatches)[0].phase_count


def check_per_phase(values: Sequence[float], name: str, phase_count: int | None) -> None:
    if phase_count not in (None, len(values)):
        raise InputError(
            f"There are {len(values)} {name} for {phase_count} phases. Give one per phase, darkest first."
        )


def chosen_axes(names: Sequence[str] | None, ndim: int) -> list[int]:
    """Of those named, the ones that an array has. By default, all."""
    return [axis for axis, name in enumerate(axis_names(ndim)) if not names or name in names]


def _axes_of(request: object) -> Sequence[str] | None:
    return getattr(request, "axes", None)


def check_physics(physics: Physics, phase_count: int | None, ndim: int) -> None:
    if physics.transport:
        check_per_phase(physics.transport.conductivities, "conductivities", phase_count)
    if physics.stiffness:
        check_per_phase(physics.stiffness.youngs_moduli, "youngs_moduli", phase_count)
    for name, request in physics.asked.items():
        if not set(_axes_of(request) or ()) <= set(axis_names(ndim)):
            raise InputError(f"An image has no z axis to solve {name} along.")
        for phase in getattr(request, "phases", [getattr(request, "phase", 0)]):
            check_phase(phase, name, phase_count)


def check_phase(phase: int, option: str, phase_count: int | None) -> None:
    if phase_count is not None and phase >= phase_count:
        raise InputError(
            f"`{option}` needs phase {phase}, and there are only the phases 0 to {phase_count - 1}."
        )


def spanned_shape(references: Sequence[Header]) -> tuple[int, ...]:
    """The first reference's shape or, from slices across several axes, the volume that they span."""
    if len({image.normal for image in references}) == 1:
        return references[0].shape
    sides: list[list[int]] = [[], [], []]
    for image in references:
        for axis, side in zip((axis for axis in range(3) if axis != image.normal), image.shape, strict=True):
            sides[axis].append(side)
    return tuple(map(min, sides))


def place_kept(kept: Header, shape: tuple[int, ...], offset: Sequence[int] | None) -> tuple[int, ...]:
    """Where the first kept pixel lies in a sample of `shape`. In a volume, an image is one slice."""
    sides = (1, *kept.shape) if kept.ndim < len(shape) else kept.shape
    if len(sides) != len(shape) or len(offset or shape) != len(shape):
        raise InputError(f"The condition and its offset must suit a sample of {describe_shape(shape)}.")
    room = np.subtract(shape, sides)
    position = room // 2 if offset is None else np.array(offset)
    if (position > room).any() or (room < 0).any():
        where = f" at offset {offset}" if offset else ""
        raise InputError(
            f"The condition, {describe_shape(sides)}, does not fit into {describe_shape(shape)}{where}."
        )
    if not room.any() and kept.in_view == 1:
        raise InputError("The condition leaves nothing to generate. Give a fill mask or a larger shape.")
    return tuple(position.tolist())


def check_paper_room(name: str, shape: tuple[int, ...], radius: int) -> None:
    if min(shape) < (smallest := 2 * radius + PAPER_ROOM):
        raise InputError(
            f"The {name} is too small for these radii: it is {describe_shape(shape)}, and the smallest "
            f"size is {smallest} x {smallest}."
        )
