"""Closed cells, such as grains or a foam's bubbles, in references that have them.

A net with a finite window leaves some walls unfinished, and no single flip can mend that. So the
drawn walls are read as hints: a watershed of the distance from them divides the sample into cells,
walls are completed between cells, and walls inside a cell are removed.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from models.kernels import kernel
from models.union_find import root_of

_TILE = {2: 1024, 3: 160}
_HALO = {2: 64, 3: 24}
_RELAX_REACH = 3
_RELAXATIONS = 4


class Walls(NamedTuple):
    """A phase that forms thin, closed walls. `density` is the share of neighbours in different cells."""

    phase: int
    thickness: float
    density: float
    sealed: bool  # whether cells stay apart at their corners too
    widest: float  # the distance from a wall that next to no pixel exceeds


def find_walls(images: Sequence[np.ndarray], blank: int) -> Walls | None:
    """The walls of a two-phase reference, if nearly all of its lesser phase divides cells."""
    if blank != 2:
        return None
    phase = int(sum(np.count_nonzero(image == 1) - np.count_nonzero(image == 0) for image in images) < 0)
    wall_area = sum(np.count_nonzero(image == phase) for image in images)
    area = sum(np.count_nonzero(image != blank) for image in images)
    if wall_area > 0.3 * area:
        return None
    faces = dividing = cell_count = sealed_count = largest = 0
    distances = []
    for image in images:
        cells, count = ndimage.label(image == 1 - phase)
        largest += int(np.bincount(cells.ravel())[1:].max(initial=0))
        sealed_count += ndimage.label(cells, np.ones((3, 3)))[1]
        distances.append(ndimage.distance_transform_edt(cells)[cells > 0])
        nearest = ndimage.distance_transform_edt(cells == 0, return_distances=False, return_indices=True)
        cells, present, wall = cells[tuple(nearest)], image != blank, image == phase
        border = borders(cells, False, diagonal=False) & present
        crossings = sum(
            np.count_nonzero((a[1:] != a[:-1]) & b[1:]) for a, b in ((cells, present), (cells.T, present.T))
        )
        reach = int(np.ceil(0.6 * wall.sum() / max(border.sum(), 1)))
        if reach > 12:
            return None
        dividing += int(np.count_nonzero(wall & ndimage.maximum_filter(border, 2 * reach + 1)))
        faces, cell_count = faces + int(crossings), cell_count + count
    if cell_count < 8 or dividing < 0.9 * wall_area:
        return None
    if largest > (area - wall_area) / 2:
        return None  # one cell is a matrix, and the walls are rings in it
    # A line of unit length crosses 4 / pi faces, averaged over its directions.
    thickness = wall_area / faces * 4 / np.pi
    return Walls(
        phase,
        float(thickness),
        float(faces / area / 2),
        bool(sealed_count > cell_count / 2),
        float(np.quantile(np.concatenate(distances), 0.998)),
    )


def close_cells(
    labels: np.ndarray, walls: Walls, spacing: int, periodic: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The labels with closed cells of the reference's mean size, and the zone that smoothing may change."""
    wall = labels == walls.phase
    height = _height(wall, periodic)
    for _ in range(2):
        # A hint in the middle of an oversized cell makes the watershed divide it.
        if not (oversized := height > walls.widest / spacing).any():
            break
        wall |= oversized & (height == ndimage.maximum_filter(height, 5))
        height = _height(wall, periodic)
    basins = np.empty(labels.shape, np.int32)
    _climb(height.reshape(_three(labels.shape)), periodic, basins.reshape(-1))
    peaks = np.flatnonzero(basins.ravel() == np.arange(basins.size, dtype=np.int32))
    for part in np.array_split(basins, 8):  # in parts, as the search returns 8 bytes a cell
        part[:] = np.searchsorted(peaks, part)
    faces = walls.density * spacing * labels.size * labels.ndim
    cells = _merged(height.ravel()[peaks], *_passes(basins, height, periodic), faces)[basins]
    del basins, height
    for _ in range(_RELAXATIONS):
        before = np.pad(cells, _RELAX_REACH, mode="wrap" if periodic else "edge")
        _relax(before.reshape(_three(before.shape)), cells.reshape(_three(cells.shape)))
        del before

    def near(mask: np.ndarray, reach: int) -> np.ndarray:
        return ndimage.maximum_filter(mask, 2 * reach + 1, mode="wrap" if periodic else "constant")

    thickness = walls.thickness / spacing
    reach = round(0.6 * thickness) if thickness > 1.2 else 0
    border = borders(cells, periodic, diagonal=False)
    wall &= near(border, reach)
    cells[wall] = -1
    wall |= borders(cells, periodic, diagonal=walls.sealed and spacing == 1)
    zone = near(border, max(reach, 1) + (labels.ndim == 2))
    if labels.ndim == 3:  # flips are checked slice by slice, which cannot tell that a wall is pierced
        wall |= border
        zone &= ~border
    return np.where(wall, np.uint8(walls.phase), np.uint8(1 - walls.phase)), zone


def _three(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (1, *shape)[-3:]


def _neighbours(step: Sequence[int], periodic: bool) -> Iterator[tuple[tuple[slice, ...], ...]]:
    """Pairs of boxes that hold each cell and its neighbour at `step`. Unlike a roll, they copy nothing."""
    onward = [(slice(-1), slice(1, None)), (slice(-1, None), slice(1))][: 1 + periodic]
    spans = {1: onward, 0: [(slice(None), slice(None))], -1: [(there, here) for here, there in onward]}
    return (tuple(zip(*box, strict=True)) for box in itertools.product(*(spans[move] for move in step)))


def borders(cells: np.ndarray, periodic: bool, diagonal: bool) -> np.ndarray:
    """One cell of each neighbouring pair with different numbers. Negative numbers do not count."""
    border = np.zeros(cells.shape, bool)
    for step in itertools.product((-1, 0, 1), repeat=cells.ndim):
        if step > (0,) * cells.ndim and np.count_nonzero(step) <= 1 + diagonal:
            for here, there in _neighbours(step, periodic):
                border[here] |= (cells[here] != cells[there]) & (cells[here] >= 0) & (cells[there] >= 0)
    return border


def _height(wall: np.ndarray, periodic: bool) -> np.ndarray:
    """Distance from the walls, negative inside them, smoothed. Tiles bound the memory."""
    tile, halo = _TILE[wall.ndim], min(_HALO[wall.ndim], min(wall.shape) // 2)
    height = np.empty(wall.shape, np.float32)
    for corner in itertools.product(*(range(0, side, tile) for side in wall.shape)):
        target = tuple(
            slice(low, min(low + tile, side)) for low, side in zip(corner, wall.shape, strict=True)
        )
        spans = [np.arange(part.start - halo, part.stop + halo) for part in target]
        if not periodic:
            spans = [span[(span >= 0) & (span < side)] for span, side in zip(spans, wall.shape, strict=True)]
        piece = wall[np.ix_(*(span % side for span, side in zip(spans, wall.shape, strict=True)))]
        distance = ndimage.distance_transform_edt(~piece).astype(np.float32) - piece
        inner = tuple(
            slice(t.start - span[0], t.stop - span[0]) for t, span in zip(target, spans, strict=True)
        )
        height[target] = ndimage.gaussian_filter(distance, 0.7, truncate=3)[inner]
    return height


@kernel
def _climb(height: np.ndarray, periodic: bool, peak: np.ndarray) -> None:
    """The flat index of the peak that steepest ascent reaches from each cell."""
    depth, rows, columns = height.shape
    layers = int(depth > 1)
    for z in range(depth):
        for y in range(rows):
            for x in range(columns):
                site = best = (z * rows + y) * columns + x
                steepest = 0.0
                for dz in range(-layers, layers + 1):
                    for dy in range(-1, 2):
                        for dx in range(-1, 2):
                            k, j, i = z + dz, y + dy, x + dx
                            if not (0 <= k < depth and 0 <= j < rows and 0 <= i < columns):
                                if not periodic:
                                    continue
                                k, j, i = k % depth, j % rows, i % columns
                            rise = height[k, j, i] - height[z, y, x]
                            if rise > 0 and rise * rise > steepest * (dz * dz + dy * dy + dx * dx):
                                steepest = rise * rise / (dz * dz + dy * dy + dx * dx)
                                best = (k * rows + j) * columns + i
                peak[site] = best
    for site in range(len(peak)):
        root_of(peak, site)


@kernel
def _relax(padded: np.ndarray, cells: np.ndarray) -> None:
    """Give each cell on a border to the side that surrounds it more, as surface tension would."""
    reach = _RELAX_REACH
    layers = reach * (len(padded) > 1)
    for z in range(cells.shape[0]):
        for y in range(cells.shape[1]):
            for x in range(cells.shape[2]):
                k, j, i = z + layers, y + reach, x + reach
                own, most, up = padded[k, j, i], 0, int(layers > 0)
                for dz, dy, dx in ((0, 0, 1), (0, 0, -1), (0, 1, 0), (0, -1, 0), (up, 0, 0), (-up, 0, 0)):
                    other = padded[k + dz, j + dy, i + dx]
                    if other == own:
                        continue
                    lead = 0
                    for c in range(-layers, layers + 1):
                        for b in range(-reach, reach + 1):
                            for a in range(-reach, reach + 1):
                                cell = padded[k + c, j + b, i + a]
                                closeness = max(reach * (reach + 2) - a * a - b * b - c * c, 0)
                                lead += closeness * ((cell == other) - (cell == own))
                    if lead > most:
                        most, cells[z, y, x] = lead, other


def _passes(
    basins: np.ndarray, height: np.ndarray, periodic: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of touching basins, the highest pass between them, and their shared faces. Highest first."""
    count, found = int(basins.max()) + 1, []
    for step in np.eye(basins.ndim, dtype=int).tolist():
        for here, there in _neighbours(step, periodic):
            border = basins[here] != basins[there]
            a, b = basins[here][border].astype(np.int64), basins[there][border]
            level = np.minimum(height[here][border], height[there][border])
            found.append(_highest(np.minimum(a, b) * count + np.maximum(a, b), level, np.ones(len(a))))
    keys, levels, faces = _highest(*map(np.concatenate, zip(*found, strict=True)))
    order = np.argsort(-levels, kind="stable")
    return np.stack(np.divmod(keys[order], count), axis=1), levels[order], faces[order]


def _highest(
    keys: np.ndarray, levels: np.ndarray, faces: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    unique, index = np.unique(keys, return_inverse=True)
    highest = np.full(len(unique), -np.inf, np.float32)
    np.maximum.at(highest, index, levels)
    return unique, highest, np.bincount(index, faces, len(unique))


def _merged(
    peaks: np.ndarray, pairs: np.ndarray, levels: np.ndarray, faces: np.ndarray, wanted: float
) -> np.ndarray:
    """A cell number for each basin, after merging the least distinct until `wanted` faces are left."""
    cells = np.empty(len(peaks), np.int32)
    low, high = 0.0, 2 * float(np.sqrt(max(peaks.max(), 1)))
    for _ in range(12):
        _merge(peaks, pairs, levels, (low + high) / 2, cells)
        too_many = faces[cells[pairs[:, 0]] != cells[pairs[:, 1]]].sum() > wanted
        low, high = ((low + high) / 2, high) if too_many else (low, (low + high) / 2)
    _merge(peaks, pairs, levels, max(low, 0.15), cells)
    return cells


@kernel
def _merge(
    peaks: np.ndarray, pairs: np.ndarray, levels: np.ndarray, threshold: float, cells: np.ndarray
) -> None:
    for basin in range(len(cells)):
        cells[basin] = basin
    for n in range(len(pairs)):
        lower, higher = root_of(cells, pairs[n, 0]), root_of(cells, pairs[n, 1])
        if peaks[lower] > peaks[higher]:
            lower, higher = higher, lower
        # The root of the height keeps small closed cells before large ones with a wide neck.
        if peaks[lower] - max(levels[n], 0) < threshold * np.sqrt(max(peaks[lower], 1)):
            cells[lower] = higher
    for basin in range(len(cells)):
        root_of(cells, basin)
