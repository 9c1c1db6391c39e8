"""The effect of one flip on the steered statistics of one plane.

The energy is sum(weight * excess**2), where `excess` is a running sum less its target. Each function
returns the change of energy, and with `commit` also updates `excess`.
"""

from typing import NamedTuple

import numpy as np

from models.kernels import inlined
from models.reconstruction.multiscale.cubes import CUBES, block_bits, cube
from models.reconstruction.multiscale.lattice import Lattice
from models.reconstruction.multiscale.statistics import PATTERNS, SPACINGS, Layout


class Plane(NamedTuple):
    """The statistics of one orientation, and the flat steps along its two axes."""

    down: int
    across: int
    excess: np.ndarray
    weight: np.ndarray


class Flip(NamedTuple):
    site: int
    old: int
    new: int


@inlined
def shift(plane: Plane, entry: int, change: float, commit: bool) -> np.float32:
    """Change one statistic."""
    index, step = np.uint64(entry), np.float32(change)
    cost = plane.weight[index] * step * (np.float32(2) * plane.excess[index] + step)
    if commit:
        plane.excess[index] += step
    return cost


@inlined
def surroundings(cells: np.ndarray, plane: Plane, flip: Flip, blank: int) -> tuple[int, int, int]:
    """The 5 x 5 cells round a flip as bit masks of its old phase, its new phase and blanks."""
    old = new = blanks = 0
    for row in range(5):
        for column in range(5):
            state = cells[np.uint64(flip.site + (row - 2) * plane.down + (column - 2) * plane.across)]
            old |= (state == flip.old) << 5 * row + column
            new |= (state == flip.new) << 5 * row + column
            blanks |= (state == blank) << 5 * row + column
    return old, new, blanks


@inlined
def pattern(bits: int, row: int, column: int) -> int:
    """The 3 x 3 pattern whose first cell is at (row, column) of a 5 x 5 bit mask."""
    bits >>= 5 * row + column
    return bits & 0b111 | bits >> 2 & 0b111000 | bits >> 4 & 0b111000000


@inlined
def local_cost(
    cells: np.ndarray, layout: Layout, plane: Plane, flip: Flip, masks: tuple[int, int, int], commit: bool
) -> np.float32:
    """Phase fractions, contacts and patterns."""
    cost = shift(plane, flip.old, -1, commit) + shift(plane, flip.new, 1, commit)
    phases = layout.phases
    for axis in range(2):
        step = plane.down if axis else plane.across
        table = layout.contacts + axis * phases * phases
        before, after = cells[flip.site - step], cells[flip.site + step]
        for other in range(phases):
            count = (before == other) + (after == other)
            if phases == 2:
                count -= (before == 1 - other) + (after == 1 - other)
                if other == flip.old:
                    cost += shift(plane, table + 1, count, commit)
            elif count:
                for phase, sign in ((flip.old, -1), (flip.new, 1)):
                    if phase != other:
                        entry = table + min(phase, other) * phases + max(phase, other)
                        cost += shift(plane, entry, sign * count, commit)
    return cost + _pattern_cost(layout, plane, flip, layout.patterns, masks, commit)


@inlined
def spread_cost(cells: np.ndarray, layout: Layout, plane: Plane, flip: Flip, commit: bool) -> np.float32:
    """Patterns of cells that lie further apart."""
    cost = np.float32(0)
    for n in range(layout.spacings):
        wider = Plane(plane.down * SPACINGS[n], plane.across * SPACINGS[n], plane.excess, plane.weight)
        masks = surroundings(cells, wider, flip, layout.phases)
        cost += _pattern_cost(
            layout, plane, flip, layout.spread + n * layout.tracked * PATTERNS, masks, commit
        )
    return cost


@inlined
def _pattern_cost(
    layout: Layout, plane: Plane, flip: Flip, start: int, masks: tuple[int, int, int], commit: bool
) -> np.float32:
    cost = np.float32(0)
    for phase, bits in ((flip.old, masks[0]), (flip.new, masks[1])):
        if phase < layout.tracked:
            table = start + phase * PATTERNS
            for row in range(3):
                for column in range(3):
                    if pattern(masks[2], row, column) == 0:
                        cost += shift(plane, table + pattern(bits, row, column), -1, commit)
                        cost += shift(plane, table + pattern(bits ^ 1 << 12, row, column), 1, commit)
    return cost


@inlined
def cube_cost(lattice: Lattice, layout: Layout, plane: Plane, flip: Flip, commit: bool) -> np.float32:
    """2 x 2 x 2 patterns, which are kept with the first plane's statistics."""
    cost, blanks = np.float32(0), block_bits(lattice.cells, flip.site, lattice.strides, lattice.blank)
    for phase in (flip.old, flip.new):
        if phase < layout.tracked:
            bits, table = (
                block_bits(lattice.cells, flip.site, lattice.strides, phase),
                layout.cubes + phase * CUBES,
            )
            for corner in range(8):
                if cube(blanks, corner) == 0:
                    cost += shift(plane, table + cube(bits, corner), -1, commit)
                    cost += shift(plane, table + cube(bits ^ 1 << 13, corner), 1, commit)
    return cost


@inlined
def _run(cells: np.ndarray, site: int, step: int, phase: int, longest: int) -> int:
    length = 0
    while length < longest and cells[np.uint64(site + (length + 1) * step)] == phase:
        length += 1
    return length


@inlined
def line_cost(cells: np.ndarray, layout: Layout, plane: Plane, flip: Flip, commit: bool) -> np.float32:
    """Lineal paths along the axes and diagonals."""
    cost, reach = np.float32(0), layout.line_reach
    steps = (plane.across, plane.down, plane.down + plane.across, plane.down - plane.across)
    for direction in range(4):
        for phase, sign in ((flip.old, -1), (flip.new, 1)):
            behind = _run(cells, flip.site, -steps[direction], phase, reach - 1)
            ahead = _run(cells, flip.site, steps[direction], phase, reach - 1)
            table = layout.lines + (direction * layout.phases + phase) * reach
            for extra in range(min(behind + ahead + 1, reach)):
                segments = min(behind, extra) + min(ahead, extra) + 1 - extra
                cost += shift(plane, table + extra, sign * segments, commit)
    return cost


@inlined
def read_partners(cells: np.ndarray, reach: int, plane: Plane, site: int, partners: np.ndarray) -> None:
    """Copy the cells at each lag from `site` into row 0 of `partners`, and at minus that lag into row 1."""
    width = 2 * reach + 1
    ahead, behind = partners[0], partners[1]
    for row in range(reach + 1):
        offset = row * plane.down - reach * plane.across
        if plane.across == 1:  # the same copy, in a form that vectorizes
            for column in range(width):
                ahead[np.uint64(row * width + column)] = cells[np.uint64(site + offset + column)]
            for column in range(width):
                behind[np.uint64(row * width + column)] = cells[np.uint64(site - offset - column)]
        else:
            for column in range(width):
                ahead[np.uint64(row * width + column)] = cells[
                    np.uint64(site + offset + column * plane.across)
                ]
                behind[np.uint64(row * width + column)] = cells[
                    np.uint64(site - offset - column * plane.across)
                ]


@inlined
def pair_cost(
    partners: np.ndarray, layout: Layout, plane: Plane, flip: Flip, centre: np.ndarray, commit: bool
) -> np.float32:
    """Autocovariance at every lag, from the cells that `read_partners` copied."""
    cost, lags = np.float32(0), partners.shape[1]
    ahead, behind, blank = partners[0], partners[1], np.uint8(layout.phases)
    for phase, sign in ((flip.old, np.float32(-1)), (flip.new, np.float32(1))):
        if phase < layout.tracked:
            start, state = layout.pairs + phase * lags, np.uint8(phase)
            excess, weight = plane.excess[start : start + lags], plane.weight[start : start + lags]
            inside, outside, zero = (
                sign * (np.float32(1) - centre[phase]),
                -sign * centre[phase],
                np.float32(0),
            )
            for lag in range(lags):
                a, b = ahead[lag], behind[lag]
                step = (inside if a == state else zero if a == blank else outside) + (
                    inside if b == state else zero if b == blank else outside
                )
                if commit:
                    excess[lag] += step
                else:
                    cost += weight[lag] * step * (excess[lag] + excess[lag] + step)
    return cost
