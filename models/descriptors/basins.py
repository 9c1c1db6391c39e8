"""Cuts a region into pieces at its necks: a watershed of the distance map, in time linear in the pixels.

Each pixel climbs to a summit of the map, and two summits are one piece unless a deep saddle parts them.
"""

import itertools

import numpy as np

from models.kernels import compiled
from models.union_find import root_of

OUTSIDE = np.float32(-np.inf)
"""The height of a pixel that belongs to no piece."""
_FAR = 1e15


def distance_map(walls: np.ndarray, spacing: tuple[float, ...], *, periodic: bool = False) -> np.ndarray:
    """float32: the exact distance from each pixel to the nearest of `walls`. The image's edge is no wall."""
    squares = np.where(walls, np.float32(0), np.float32(_FAR))
    for axis in reversed(range(walls.ndim)):
        lines = squares.reshape(int(np.prod(walls.shape[:axis])), walls.shape[axis], -1)
        _lower_envelopes(lines, float(spacing[axis]) ** 2, periodic)
    return np.sqrt(squares, out=squares)


def split_at_necks(
    heights: np.ndarray, *, least_depth: float, least_share: float, periodic: bool = False
) -> np.ndarray:
    """int32: pieces numbered from 1, in the order of the pixels, and 0 where the height is `OUTSIDE`.

    A saddle parts two summits if it lies more than `least_depth` below the lower one, and also more than
    `least_share` of that one's height. Pixels connect through faces, edges and corners.
    """
    volume = as_volume(heights)
    steps = np.array([step for step in itertools.product((-1, 0, 1), repeat=3) if any(step)])
    steps = steps if heights.ndim == 3 else steps[steps[:, 0] == 0]
    beside = _neighbour_table(volume.shape, periodic)
    pieces = _climb(volume, steps, beside)
    summits = _number_summits(pieces.reshape(-1), volume.reshape(-1))
    floors = summits - np.maximum(least_depth, least_share * summits).astype(np.float32)
    first, second, saddles = _shallow_saddles(volume, pieces, floors, steps[len(steps) // 2 :], beside)
    _join(pieces.reshape(-1), first, second, saddles, np.argsort(-saddles, kind="stable"), floors)
    return pieces.reshape(heights.shape)


def as_volume(array: np.ndarray) -> np.ndarray:
    """An image becomes a volume of one slice."""
    return np.ascontiguousarray(array).reshape(-1, *array.shape[-2:])


def _neighbour_table(shape: tuple[int, ...], periodic: bool) -> np.ndarray:
    """(axis, index + 1): where an index from -1 to the side leads. Past an edge, it stays on the edge."""
    indices = np.arange(-1, max(shape) + 1)
    return np.array([indices % side if periodic else indices.clip(0, side - 1) for side in shape])


@compiled
def _lower_envelopes(lines: np.ndarray, scale: float, periodic: bool) -> None:
    """Felzenszwalb and Huttenlocher's pass along the middle axis, in place."""
    side = lines.shape[1]
    margin = side // 2 + 1 if periodic else 0
    places, bases, starts = np.empty((3, side + 2 * margin + 1))
    for outer in range(lines.shape[0]):
        for inner in range(lines.shape[2]):
            line, top = lines[outer, :, inner], -1
            for place in range(-margin, side + margin):
                square = line[place % side if periodic else place]
                if square >= _FAR / 2:
                    continue
                base, start = square / scale + place * place, -np.inf
                while top >= 0:
                    start = (base - bases[top]) / (2 * (place - places[top]))
                    if start > starts[top]:
                        break
                    top -= 1
                top += 1
                places[top], bases[top], starts[top] = place, base, start
            if top < 0:
                continue
            starts[top + 1], at = np.inf, 0
            for place in range(side):
                while starts[at + 1] < place:
                    at += 1
                line[place] = scale * (bases[at] + place * (place - 2 * places[at]))


@compiled
def _climb(heights: np.ndarray, steps: np.ndarray, beside: np.ndarray) -> np.ndarray:
    """1 + the flat index of each pixel's steepest higher neighbour, or its own. 0 outside."""
    depth, rows, columns = heights.shape
    uphill = np.zeros(heights.shape, np.int32)
    runs = 1 / np.sqrt((steps * steps).sum(axis=1))
    for z in range(depth):
        for y in range(rows):
            for x in range(columns):
                own = heights[z, y, x]
                if own == OUTSIDE:
                    continue
                best, steepest = (z * rows + y) * columns + x, 0.0
                for step in range(len(steps)):
                    k, j = beside[0, z + steps[step, 0] + 1], beside[1, y + steps[step, 1] + 1]
                    i = beside[2, x + steps[step, 2] + 1]
                    slope = (heights[k, j, i] - own) * runs[step]
                    if slope > steepest:
                        best, steepest = (k * rows + j) * columns + i, slope
                uphill[z, y, x] = best + 1
    return uphill


@compiled
def _number_summits(uphill: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Replaces each link by the number of its summit. Returns the summits' heights, by number."""
    summits = [np.float32(0)]
    for pixel in range(len(uphill)):
        at = pixel
        while uphill[at] > 0 and uphill[at] != at + 1:
            at = uphill[at] - 1
        if uphill[at] > 0:
            uphill[at] = -len(summits)  # negative, to tell a number from a link
            summits.append(heights[at])
        number, at = uphill[at], pixel
        while uphill[at] > 0:
            following = uphill[at] - 1
            uphill[at], at = number, following
    for pixel in range(len(uphill)):
        uphill[pixel] = -uphill[pixel]
    return np.array(summits)


@compiled
def _shallow_saddles(
    heights: np.ndarray, pieces: np.ndarray, floors: np.ndarray, steps: np.ndarray, beside: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The contacts that might join two pieces: both numbers, and the height."""
    first, second, saddles = [np.int32(0)], [np.int32(0)], [OUTSIDE]
    for z in range(heights.shape[0]):
        for y in range(heights.shape[1]):
            for x in range(heights.shape[2]):
                own = pieces[z, y, x]
                if own == 0:
                    continue
                for step in range(len(steps)):
                    k, j = beside[0, z + steps[step, 0] + 1], beside[1, y + steps[step, 1] + 1]
                    i = beside[2, x + steps[step, 2] + 1]
                    other = pieces[k, j, i]
                    if other == own or other == 0:
                        continue
                    saddle = min(heights[z, y, x], heights[k, j, i])
                    if saddle >= min(floors[own], floors[other]):
                        first.append(own)
                        second.append(other)
                        saddles.append(saddle)
    return np.array(first), np.array(second), np.array(saddles)


@compiled
def _join(
    pieces: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    saddles: np.ndarray,
    order: np.ndarray,
    floors: np.ndarray,
) -> None:
    """Joins pieces from the highest saddle down, and numbers them afresh, in place."""
    parents = np.arange(len(floors))
    for contact in order:
        low, high = root_of(parents, first[contact]), root_of(parents, second[contact])
        if floors[low] > floors[high]:
            low, high = high, low
        if saddles[contact] >= floors[low]:
            parents[low] = high
    numbers, count = np.zeros(len(floors), np.int32), 0
    for piece in range(1, len(floors)):
        root = root_of(parents, piece)
        if numbers[root] == 0:
            count += 1
            numbers[root] = count
        numbers[piece] = numbers[root]
    for pixel in range(len(pieces)):
        pieces[pixel] = numbers[pieces[pixel]]
