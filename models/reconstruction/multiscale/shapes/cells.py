"""Laguerre cells, as in a polycrystal or a foam: their walls, their struts, or some of them whole."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from models.kernels import inlined, kernel
from models.reconstruction.multiscale.shapes.model import (
    Model,
    Span,
    log_normal_sizes,
    periodic_box,
    stretch_along,
)
from models.reconstruction.multiscale.shapes.packing import pushed_apart

_NEAREST = 3
_REACH = 1.5  # in mean spacings: all but one point in 10,000 has its three nearest seeds within it
_BLOCK_CELLS = 1 << 21  # the nearest seeds take 24 bytes a cell, so a large sample is drawn in blocks


@dataclass(frozen=True, kw_only=True)
class Cells(Model):
    SPANS: ClassVar[Mapping[str, Span]] = {
        "spread": Span(0, 0.7, 0.1),
        "crowding": Span(0.02, 0.66, 0.1),
        "struts": Span(0.3, 1, 0.1),
        "taper": Span(0, 1, 0.3),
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

    def free(self) -> list[str]:
        fixed = {"struts": not self.struts, "taper": self.filled}
        return [name for name in super().free() if not fixed.get(name)]

    @property
    def encloses(self) -> bool:
        return not (self.struts or self.filled)

    @property
    def _spacing(self) -> float:
        """The side of a cube with the mean volume of a cell."""
        if self.filled:
            return 1.5 * self.size * (1 - self.fraction)
        return 1.5 * self.size / self.fraction ** (1 - self.struts / 2) / (1 + self.struts / 2)

    def depth(self, shape: tuple[int, int, int], periodic: bool, rng: np.random.Generator) -> np.ndarray:
        box = periodic_box(shape, periodic, 3 * self._spacing * np.exp(self.spread))
        count = max(_NEAREST, round(box.prod() / self._spacing**3))
        radii = log_normal_sizes(count, self.spread, rng) * np.cbrt(self.crowding / 4.19) * self._spacing
        stretch = stretch_along(self.axis, 1 / self.texture)
        centres = pushed_apart(rng.random((count, 3)) * box, stretch * radii[:, None, None], box)
        extents = np.hypot(radii, _REACH * self._spacing)[:, None] * np.linalg.norm(stretch, axis=0)
        seeds = (centres, radii, extents, np.linalg.inv(stretch), box)
        field = np.empty(shape, np.float32)
        filled = rng.permutation(count * self.filled) < self.fraction * count
        rows = max(1, _BLOCK_CELLS // (shape[0] * shape[2]))
        for top in range(0, shape[1], rows):
            block = (shape[0], min(rows, shape[1] - top), shape[2], _NEAREST)
            powers, nearest = np.full(block, 1e30, np.float32), np.zeros(block, np.int32)
            _rank_seeds(seeds, (_REACH * self._spacing) ** 2, top, powers, nearest)
            _measure_depth(seeds, top, powers, nearest, float(self.struts), float(self.taper), filled, field)
        return field

    def described(self, shape: tuple[int, ...]) -> dict[str, object]:
        kind = "grains of two phases" if self.filled else "open cells" if self.struts else "closed cells"
        diameter = self._spacing * np.cbrt(6 / np.pi)
        number = np.prod(shape) / self._spacing**3 * (1 if len(shape) == 3 else diameter * 1.15)
        return {
            "kind": kind,
            "summary": f"About {number:.0f} {kind}, {diameter:.3g} px wide at the mean volume, "
            f"grown from seeds whose sizes spread by {self.spread:.0%}",
            "count": round(float(number)),
            "width_px": round(float(diameter), 2),
            "size_spread": round(self.spread, 3),
        }


@inlined
def _square(metric: np.ndarray, z: float, y: float, x: float) -> float:
    return (
        (metric[0, 0] * z + metric[0, 1] * y + metric[0, 2] * x) ** 2
        + (metric[1, 0] * z + metric[1, 1] * y + metric[1, 2] * x) ** 2
        + (metric[2, 0] * z + metric[2, 1] * y + metric[2, 2] * x) ** 2
    )


@kernel
def _rank_seeds(seeds: tuple, most: float, top: int, powers: np.ndarray, nearest: np.ndarray) -> None:
    """For each cell from row `top` on, the seeds of least power: squared distance less squared radius."""
    centres, radii, extents, metric, box = seeds
    bend = _square(metric, 0.0, 0.0, 1.0)
    for n in range(len(centres)):
        centre, extent = centres[n], extents[n]
        for z in range(int(np.ceil(centre[0] - extent[0])), int(np.floor(centre[0] + extent[0])) + 1):
            if z % box[0] >= powers.shape[0]:
                continue
            for y in range(int(np.ceil(centre[1] - extent[1])), int(np.floor(centre[1] + extent[1])) + 1):
                if not 0 <= y % box[1] - top < powers.shape[1]:
                    continue
                # Along a row the power is a parabola, which stays below `most` between two roots.
                dz, dy = z - centre[0], y - centre[1]
                middle = _square(metric, dz, dy, 0.0) - radii[n] ** 2
                slope = (_square(metric, dz, dy, 1.0) - _square(metric, dz, dy, -1.0)) / 2
                room = slope * slope - 4 * bend * (middle - most)
                if room <= 0:
                    continue
                power, seed = powers[z % box[0], y % box[1] - top], nearest[z % box[0], y % box[1] - top]
                left = int(np.ceil(centre[2] - (slope + np.sqrt(room)) / (2 * bend)))
                column = left % box[2]
                for x in range(left, int(np.floor(centre[2] - (slope - np.sqrt(room)) / (2 * bend))) + 1):
                    if column < len(power):
                        own = middle + (x - centre[2]) * (slope + bend * (x - centre[2]))
                        rank = _NEAREST
                        while rank and own < power[column, rank - 1]:
                            rank -= 1
                            if rank + 1 < _NEAREST:
                                power[column, rank + 1] = power[column, rank]
                                seed[column, rank + 1] = seed[column, rank]
                        if rank < _NEAREST:
                            power[column, rank], seed[column, rank] = own, n
                    column = column + 1 if column + 1 < box[2] else 0


@inlined
def _to_wall(seeds: tuple, power: np.ndarray, seed: np.ndarray, rank: int, taper: float) -> float:
    """The distance to the plane between the nearest seed and another."""
    centres, radii, _, metric, box = seeds
    if power[rank] > 1e29:
        return 1e6
    a, b = seed[0], seed[rank]
    z, y, x = centres[a, 0] - centres[b, 0], centres[a, 1] - centres[b, 1], centres[a, 2] - centres[b, 2]
    z, y = z - box[0] * np.rint(z / box[0]), y - box[1] * np.rint(y / box[1])
    between = np.sqrt(_square(metric, z, y, x - box[2] * np.rint(x / box[2])))
    by_way_of_here = np.sqrt(abs(power[0] + radii[a] ** 2)) + np.sqrt(abs(power[rank] + radii[b] ** 2))
    if a == b:  # the sample is so small that a cell meets itself
        between = by_way_of_here
    return (power[rank] - power[0]) / (2 * ((1 - taper) * between + taper * by_way_of_here))


@kernel
def _measure_depth(
    seeds: tuple,
    top: int,
    powers: np.ndarray,
    nearest: np.ndarray,
    struts: float,
    taper: float,
    filled: np.ndarray,
    field: np.ndarray,
) -> None:
    for z in range(powers.shape[0]):
        for y in range(powers.shape[1]):
            for x in range(powers.shape[2]):
                second = _to_wall(seeds, powers[z, y, x], nearest[z, y, x], 1, taper)
                third = _to_wall(seeds, powers[z, y, x], nearest[z, y, x], 2, taper)
                if len(filled):  # only walls between the phases count, and the inside is negative
                    own = filled[nearest[z, y, x, 0]]
                    second += 1e3 * (filled[nearest[z, y, x, 1]] == own)
                    third += 1e3 * (filled[nearest[z, y, x, 2]] == own)
                    field[z, top + y, x] = min(second, third) * (1 - 2 * own)
                else:
                    field[z, top + y, x] = (1 - struts) * min(second, third) + struts * max(second, third)
