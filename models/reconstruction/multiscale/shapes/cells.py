"""Laguerre cells, as in a polycrystal or a foam: their walls, struts or lamellae, or some of them whole."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from models.reconstruction.multiscale.shapes.chains import unit
from models.reconstruction.multiscale.shapes.model import (
    Model,
    Span,
    log_normal_sizes,
    periodic_box,
    stretch_along,
)
from models.reconstruction.multiscale.shapes.packing import pushed_apart
from models.reconstruction.multiscale.shapes.tessellation import (
    NEAREST,
    measure_depth,
    measure_lamellae,
    rank_seeds,
)

_REACH = 1.5  # in mean spacings: all but one point in 10,000 has its three nearest seeds within it
_BLOCK_CELLS = 1 << 21  # the nearest seeds take 24 bytes a cell, so a large sample is drawn in blocks


@dataclass(frozen=True, kw_only=True)
class Cells(Model):
    SPANS: ClassVar[Mapping[str, Span]] = {
        "spread": Span(0, 0.7, 0.1),
        "crowding": Span(0.02, 0.66, 0.1),
        "struts": Span(0.3, 1, 0.1),
        "taper": Span(0, 1, 0.3),
        "lamellae": Span(1.5, 30, 0.25, logarithmic=True),
        "texture": Span(1 / 5, 5, 0.15, logarithmic=True),
    }

    spread: float = 0.0
    """The standard deviation of the logarithm of the seeds' radii."""
    crowding: float = 0.4
    """The share of space in the seeds, which never overlap. More gives rounder, more even cells."""
    struts: float = 0.0
    """0 puts the phase in closed walls, and 1 along the edges where three cells meet."""
    taper: float = 0.0
    """0 gives walls and struts one thickness. With 1 they thicken towards their junctions."""
    filled: bool = False
    """The phase is in whole cells, chosen at random, as in a duplex alloy."""
    lamellae: float = 0.0
    """The phase is in so many parallel plates across each cell, as in the colonies of a eutectic."""

    def free(self) -> list[str]:
        fixed = {
            "struts": not self.struts,
            "taper": self.filled or self.lamellae,
            "lamellae": not self.lamellae,
        }
        return [name for name in super().free() if not fixed.get(name)]

    @property
    def encloses(self) -> bool:
        return not (self.struts or self.filled or self.lamellae)

    @property
    def _spacing(self) -> float:
        """The side of a cube with the mean volume of a cell."""
        if self.lamellae:
            return self.lamellae * self.size / (2 * self.fraction)
        if self.filled:
            return 1.5 * self.size * (1 - self.fraction)
        return 1.5 * self.size / self.fraction ** (1 - self.struts / 2) / (1 + self.struts / 2)

    def depth(self, shape: tuple[int, int, int], periodic: bool, rng: np.random.Generator) -> np.ndarray:
        box = periodic_box(shape, periodic, 3 * self._spacing * np.exp(self.spread))
        count = max(NEAREST, round(box.prod() / self._spacing**3))
        radii = log_normal_sizes(count, self.spread, rng) * np.cbrt(self.crowding / 4.19) * self._spacing
        stretch = stretch_along(self.axis, 1 / self.texture)
        centres = pushed_apart(rng.random((count, 3)) * box, stretch * radii[:, None, None], box)
        extents = np.hypot(radii, _REACH * self._spacing)[:, None] * np.linalg.norm(stretch, axis=0)
        seeds = (centres, radii, extents, np.linalg.inv(stretch), box)
        field = np.empty(shape, np.float32)
        filled = rng.permutation(count * self.filled) < self.fraction * count
        waves = self._waves(count if self.lamellae else 0, rng)
        rows = max(1, _BLOCK_CELLS // (shape[0] * shape[2]))
        for top in range(0, shape[1], rows):
            block = (shape[0], min(rows, shape[1] - top), shape[2], NEAREST)
            powers, nearest = np.full(block, 1e30, np.float32), np.zeros(block, np.int32)
            rank_seeds(seeds, (_REACH * self._spacing) ** 2, top, powers, nearest)
            if self.lamellae:
                measure_lamellae(seeds, top, nearest, waves, field)
            else:
                measure_depth(
                    seeds, top, powers, nearest, float(self.struts), float(self.taper), filled, field
                )
        return field

    def _waves(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Each colony's wave vector and shift. Lamellae lie as flat as their cells do."""
        normals = unit(rng.normal(size=(count, 3)) @ stretch_along(self.axis, self.texture**2))
        return np.column_stack([normals * self.lamellae / self._spacing, rng.random(count)])

    def described(self, shape: tuple[int, ...]) -> dict[str, object]:
        kinds = {
            "colonies of lamellae": self.lamellae,
            "grains of two phases": self.filled,
            "open cells": self.struts,
        }
        kind = next((name for name, applies in kinds.items() if applies), "closed cells")
        periods = {"period_px": round(self._spacing / self.lamellae, 2)} if self.lamellae else {}
        diameter = self._spacing * np.cbrt(6 / np.pi)
        number = np.prod(shape) / self._spacing**3 * (1 if len(shape) == 3 else diameter * 1.15)
        return {
            "kind": kind,
            "summary": f"About {number:.0f} {kind}, {diameter:.3g} px wide at the mean volume, "
            f"grown from seeds whose sizes spread by {self.spread:.0%}",
            "count": round(float(number)),
            "width_px": round(float(diameter), 2),
            "size_spread": round(self.spread, 3),
            **periods,
        }
