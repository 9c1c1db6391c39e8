"""Convex bodies, from plates to fibres, that overlap freely or are packed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from models.reconstruction.multiscale.shapes.chains import bent, frames_along, unit
from models.reconstruction.multiscale.shapes.forms import SOLIDS, Form, Solid
from models.reconstruction.multiscale.shapes.model import (
    UNREACHED,
    Model,
    Span,
    log_normal_sizes,
    periodic_box,
    stretch_along,
)
from models.reconstruction.multiscale.shapes.packing import JAMMED, pushed_apart
from models.reconstruction.multiscale.shapes.stamping import BALL, stamp

_REACH = 1.15  # how far bodies may swell to meet the fraction; the time to draw goes with its cube
# Shares of the bodies that are still missing: larger ones overshoot, and smaller ones take longer.
_HELPINGS = (0.75, 0.7, 0.8, 0.9, 1, 1)
_NEAR_FULL = 0.015  # the cut makes up this share of the volume, which is half a percent in size
_RODS = ("capsule", "cylinder")
_FIBRE_ASPECT = 5  # a longer rod may bend
_SHORTEST_FIBRE = 12  # a section hardly shows a fibre's length, and one that is too short conducts too little
_WIDEST_PLATE = 4  # in a blend, over the width of the spheres
_MOST_FILLED = 0.9  # of space, by hollow bodies with their insides
_DENSE, _RESTING = 0.7, 0.6  # a section hardly shows crowding, and a loose dense packing has closed throats
_COMPACTED = 0.7  # past jamming, cores are pressed evenly into each other, which keeps throats open
# Beyond these, bodies would have to turn to make room. They stay overlapped instead, and close the pores.
_MOST_PACKED_ASPECT, _MOST_JAMMED_ASPECT = 4, 1.25


@dataclass(frozen=True, kw_only=True)
class Bodies(Model):
    SPANS: ClassVar[Mapping[str, Span]] = {
        "aspect": Span(1 / 40, 60, 0.3, logarithmic=True),
        "spread": Span(0, 0.7, 0.1),
        "crowding": Span(0.02, JAMMED, 0.06),
        "necks": Span(0, 0.6, 0.07),
        "bend": Span(0, 0.25, 0.03),
        "hollow": Span(0.2, 0.93, 0.05),
        "fines": Span(0.03, 0.85, 0.1),
        "fineness": Span(1 / 6, 0.7, 0.2, logarithmic=True),
        "fine_aspect": Span(1 / 20, 40, 0.3, logarithmic=True),
        "clump": Span(3, 300, 0.4, logarithmic=True),
        "clump_width": Span(0.8, 10, 0.2, logarithmic=True),
        "texture": Span(1 / 40, 40, 0.4, logarithmic=True),
    }

    form: Form
    aspect: float = 1.0
    """A body's length along its own axis, over its width."""
    spread: float = 0.0
    """The standard deviation of the logarithm of the size."""
    crowding: float = 0.0
    """The share of space in equal bodies' cores, which never overlap. With 0, bodies lie anywhere."""
    necks: float = 0.0
    """How far the crease between two bodies is filled in, in radii."""
    bend: float = 0.0
    """How far a fibre turns along one radius, in radians."""
    hollow: float = 0.0
    """The size of a body's empty inside, over its own."""
    fines: float = 0.0
    """The share of the bodies' volume that is in a second, smaller kind."""
    fineness: float = 0.35
    """The width of that kind, over the width of the others."""
    fine_aspect: float = 0.0
    """The aspect of that kind, as in a blend of fibres and spheres. With 0, it is the others'."""
    clump: float = 0.0
    """The mean number of bodies in a clump. With 0, they do not gather."""
    clump_width: float = 2.0
    """The standard deviation of their places in it, in radii."""
    upright: bool = False
    """All bodies have their centres in the section, as fibres that are cut across do."""

    def free(self) -> list[str]:
        fixed = {
            "crowding": self.crowding == 0,
            "bend": not self._is_fibre,
            "necks": self._solid.norm != BALL,
            "aspect": self.form == "beads" or self.fine_aspect > 0,  # a section shows too little to tell
            "clump": not self.clump,
            "clump_width": not self.clump,
            "hollow": not self.hollow,
            "fines": not self.fines,
            "fineness": not self.fines,
            "fine_aspect": not self.fine_aspect,
        }
        return [name for name in super().free() if not fixed.get(name)]

    def span(self, name: str) -> Span:
        span = self.SPANS[name]
        if name == "fineness" and 0 < self.fine_aspect < 1:
            return span._replace(high=_WIDEST_PLATE)
        if name == "fine_aspect":
            return span._replace(low=_SHORTEST_FIBRE) if self.form == "capsule" else span._replace(high=1)
        if name == "aspect" and self._is_fibre:
            return span._replace(low=_SHORTEST_FIBRE)
        if name == "aspect" and self.form in _RODS and not self.crowding:
            return span._replace(low=1 if self.form == "capsule" else span.low, high=_FIBRE_ASPECT)
        if name != "aspect" or not self.crowding:
            return span
        most = _MOST_JAMMED_ASPECT if self._filled > _DENSE and self.texture == 1 else _MOST_PACKED_ASPECT
        return Span(1 / most, most, min(span.step, np.log(most) / 2), logarithmic=True)

    @property
    def is_rare(self) -> bool:
        """Grains that fill most of space are packed. Corners or fines would mimic any rock's cement."""
        if self.form == "ellipsoid" and self.aspect > _FIBRE_ASPECT and not self.crowding:
            return True  # its sections are nearly those of a fibre
        if self.fine_aspect or self.clump:
            return True
        return self.fraction > _DENSE and (not self.crowding or self.fines > 0 or self.form != "ellipsoid")

    @property
    def encloses(self) -> bool:
        return self.hollow > 0

    def loosely_fitted(self) -> Self:
        """Dense grains that no ideal packing fits are taken for a compacted rock's."""
        return replace(self, crowding=_COMPACTED) if self.fraction > _DENSE and self.crowding else self

    @property
    def _solid(self) -> Solid:
        return SOLIDS[self.form]

    @property
    def _fine_scale(self) -> np.ndarray:
        """The semi-axes of the second kind, over those of the first."""
        return self.fineness * np.array([(self.fine_aspect or self.aspect) / self.aspect, 1, 1])

    @property
    def _fines_per_body(self) -> float:
        """How many of the second kind there are, for each body that there would be without it."""
        coarse, fine = (self._solid.volume(each) for each in (self.aspect, self.fine_aspect or self.aspect))
        return self.fines * coarse / fine / self.fineness**3

    @property
    def _is_fibre(self) -> bool:
        return self.form == "beads" or (
            self.form in _RODS and self.aspect > _FIBRE_ASPECT and not self.crowding
        )

    @property
    def _filled(self) -> float:
        """The share of space in the bodies, with their insides."""
        return min(self.fraction / (1 - self.hollow**3), max(self.fraction, _MOST_FILLED))

    @property
    def _semi_axes(self) -> np.ndarray:
        """Of a coarse body of mean volume, were they to overlap freely. Four volumes over area is `size`."""
        aspect = float(np.clip(self.aspect, *self.span("aspect")[:2])) if self.crowding else self.aspect
        radius = self.size * (1 + 2 * aspect) / (4 * aspect) * np.exp(-(self.spread**2))
        return radius * np.array([aspect, 1, 1])

    @property
    def _density(self) -> float:
        length, radius, _ = self._semi_axes
        clump_volume = (4 * np.pi * (self.clump_width**2 + 0.2)) ** 1.5
        clumpmates = self.clump * SOLIDS["ellipsoid"].bulk / clump_volume  # at one place
        covering = -np.log1p(-self._filled) * (1 + clumpmates / 2)
        return float(covering / (self._solid.volume(length / radius) * radius**3))

    def _resized(self, moved: Self) -> Self:
        """Bodies keep their size and change in number. Once they are jammed, they swell or shrink."""
        if not self.crowding:
            return moved
        jammed = self.crowding > 0.85 * JAMMED
        more = 1.0 if jammed else min(moved.fraction / self.fraction, JAMMED / self.crowding)
        size = self.size * np.cbrt(np.log1p(-moved.fraction) / np.log1p(-self.fraction) / more)
        return replace(moved, size=float(size), crowding=self.crowding * more)

    def depth(self, shape: tuple[int, int, int], periodic: bool, rng: np.random.Generator) -> np.ndarray:
        longest = (self._semi_axes * np.maximum(self._fine_scale, 1)).max() * np.exp(self.spread)
        box = periodic_box(
            shape, periodic, (4 if self.crowding else 2.5 + 3 * self.clump_width * bool(self.clump)) * longest
        )
        field = np.full(shape, UNREACHED)
        if self.crowding:
            self._add(field, box, 1.0, rng)
        else:
            self._fill(field, box, rng)
        if self.hollow:
            field -= np.float32((1 + self.hollow) / 2 * self._shrinkage)
            np.abs(field, out=field)
        return field

    def _fill(self, field: np.ndarray, box: np.ndarray, rng: np.random.Generator) -> None:
        """Meet the fraction by number. Chance puts more or fewer in view, which a cut would resize."""
        missing = 1.0
        for share in _HELPINGS:
            self._add(field, box, share * missing, rng)
            empty = max(int(np.count_nonzero(field >= 1)), 1) / field.size
            if (missing := 1 - np.log(empty) / np.log1p(-self._filled)) < _NEAR_FULL:
                break

    def _add(self, field: np.ndarray, box: np.ndarray, share: float, rng: np.random.Generator) -> None:
        """A share of the bodies that the fraction calls for."""
        centres, axes = self._placed(box, share, rng)
        if self._is_fibre and (self.bend or self.form == "beads"):
            centres, axes = bent(centres, axes, self.bend, self.form, rng)
        cuts = unit(rng.normal(size=(len(centres), self._solid.cuts, 3)))
        frames, reach = axes / (axes**2).sum(2, keepdims=True), _REACH + self.necks
        extents = reach * np.abs(axes).sum(1)
        stamp(field, box, centres, frames, extents, cuts, self._solid.norm, reach, float(self.necks))

    @property
    def _shrinkage(self) -> float:
        """The size of packed bodies over that of free ones, which lose volume where they overlap."""
        filled = self._filled
        apart = min(1.0, self.crowding / min(filled, JAMMED)) * (1 - 0.4 * filled**3)
        lost = -np.log1p(-filled) / filled
        # Upright bodies are as many as a section would cut of free ones, but all are cut at their widest.
        return float((np.sqrt(1.125 * lost) if self.upright else np.cbrt(lost)) ** -apart)

    def _placed(
        self, box: np.ndarray, share: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Centres, and for each a matrix whose rows are the semi-axes, the body's own axis first."""
        semi_axes, density = self._semi_axes, self._density
        expected = (
            share
            * density
            * (1.5 * semi_axes.prod() ** (1 / 3) * box[1:].prod() if self.upright else box.prod())
        )
        coarse = max(1, int(expected * (1 - self.fines) + rng.random()))
        fine = round(expected * self._fines_per_body)
        count = coarse + fine
        centres = rng.random((count, 3)) * box * [not self.upright, 1, 1]
        if self.clump:
            clumps = rng.integers(max(1, round(count / self.clump)), size=count)
            centres = centres[clumps] + rng.normal(0, self.clump_width * semi_axes[1], (count, 3))
        own = unit(rng.normal(size=(count, 3)) @ stretch_along(self.axis, self.texture))
        if self.upright:
            own = unit(own * [0, 1, 1])
        sizes = np.outer(log_normal_sizes(coarse, self.spread, rng), semi_axes)
        if fine:
            fines = np.outer(log_normal_sizes(fine, self.spread, rng), semi_axes * self._fine_scale)
            sizes = np.concatenate([sizes, fines])
        axes = frames_along(own, rng, self.upright) * sizes[..., None]
        if self.crowding and count > 1:
            # Bodies that fill most of space rest on each other, and the small ones fit between the large.
            crowding = max(self.crowding, _RESTING * (self._filled > _DENSE)) * (1 + 0.3 * self.spread)
            core = crowding / (density * SOLIDS["ellipsoid"].bulk * semi_axes.prod())
            # Discs jam at 0.84 of a plane, where spheres jam at 0.64 of space.
            scale = np.sqrt(1.15 * core) if self.upright else np.cbrt(core)
            centres = pushed_apart(centres, scale * axes, box)
        return centres, axes

    def _name(self, aspect: float) -> str:
        if self.form in _RODS and aspect > _FIBRE_ASPECT:
            return "fibres"
        return self._solid.names[int(np.searchsorted([0.85, 1.18], aspect))]

    def described(self, shape: tuple[int, ...]) -> dict[str, object]:
        length, width = 2 * self._semi_axes[:2] * np.exp(-1.5 * self.spread**2) * self._shrinkage
        kind = "hollow " * bool(self.hollow) + self._name(length / width)
        arrangement = "packed" if self.crowding else "clumped" if self.clump else "overlapping"
        if len(shape) == 3:
            number = self._density * np.prod(shape)
        else:
            number = (
                self._density * np.prod(shape) * (0.75 * width if self.upright else (length + 2 * width) / 3)
            )
        extent = "thick" if length < width else "long"
        fines = number * self._fines_per_body * (1 if len(shape) == 3 else self._fine_scale.mean())
        number *= 1 - self.fines
        others = self._name(self.fine_aspect) + " " if self.fine_aspect else ""
        beside = f", and about {fines:.0f} {others}that are {self.fineness * width:.3g} px wide" * bool(
            self.fines
        )
        return {
            "kind": kind,
            "summary": f"About {number:.0f} {arrangement} {kind}, {width:.3g} px wide and {length:.3g} px "
            f"{extent} at the median, whose sizes spread by {self.spread:.0%}{beside}",
            "count": round(float(number + fines)),
            "width_px": round(float(width), 2),
            "length_px": round(float(length), 2),
            "size_spread": round(self.spread, 3),
            "arrangement": arrangement,
        }
