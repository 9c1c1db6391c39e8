"""Pore sizes as local thickness: the largest ball within the phase that covers each pixel.

A ball's centre lies in the image, but it may reach past the edge. Centres are placed to a part of a pixel,
and each ball takes the rim that the grid leaves around it, so a disc or a slab measures what it is.
"""

import numpy as np

from models.kernels import compiled
from models.labels import IGNORED
from models.material import Material

DIAMETERS = np.r_[1:38, np.rint(38 * 1.04 ** np.arange(67))].astype(int)
"""Size classes in pixel widths. Finer steps than 4% would cost time, and coarser ones accuracy."""
_CLASS_OF = np.abs(np.arange(2**10)[:, None] + 0.1 - DIAMETERS).argmin(axis=1).astype(np.uint8) + 1
_RIM = 0.5  # in pixels: less leaves the edge of a disc to smaller balls, and more inflates necks and corners
_FAR = 255**2


def count_pore_sizes(material: Material, phase: int) -> np.ndarray:
    """Pixels of `phase` in each size class of `DIAMETERS`."""
    covered = covering_classes(ball_classes(material, phase), material, phase)
    return _tally(_as_volume(covered), _as_volume(material.labels), phase)[1 : len(DIAMETERS) + 1]


def ball_classes(material: Material, phase: int) -> np.ndarray:
    """The size class, from 1, of the largest ball centred in each pixel of the phase; 0 elsewhere."""
    volume = _as_volume(material.labels)
    gaps = np.empty(volume.shape, np.uint8)
    _find_gaps(((volume != phase) & (volume != IGNORED)).view(np.uint8), 1, gaps)
    distances = _squared_distances(gaps, material.spacing[0])
    return _ball_classes(distances, volume, phase, _CLASS_OF).reshape(material.shape)


def covering_classes(centres: np.ndarray, material: Material, phase: int) -> np.ndarray:
    """In each pixel of the phase, the largest class among these balls that covers it."""
    centres, stretch = _as_volume(centres), material.spacing[0]
    covered, gaps = centres.copy(), np.empty_like(centres)
    for size_class in np.flatnonzero(_tally(centres, _as_volume(material.labels), phase)[2:]) + 2:
        _find_gaps(centres, size_class, gaps)
        _cover(gaps, DIAMETERS[size_class - 1] / 2 + _RIM, stretch, size_class, covered)
    return covered.reshape(material.shape)


def _as_volume(array: np.ndarray) -> np.ndarray:
    """An image gets a middle axis of one."""
    return np.ascontiguousarray(array).reshape(len(array), -1, array.shape[-1])


@compiled
def _tally(classes: np.ndarray, volume: np.ndarray, phase: int) -> np.ndarray:
    counts, flat, labels = np.zeros(256, np.int64), classes.ravel(), volume.ravel()
    for i in range(len(flat)):
        if labels[i] == phase:
            counts[flat[i]] += 1
    return counts


@compiled
def _find_gaps(marks: np.ndarray, mark: int, gaps: np.ndarray) -> None:
    """Steps along the first axis to the nearest pixel with the mark, or 255 if there is none so near."""
    flat, found, wanted = marks.reshape(len(marks), -1), gaps.reshape(len(marks), -1), np.uint8(mark)
    before = np.full(flat.shape[1], 255, np.uint8)
    for z in range(len(flat)):
        row, source = found[z], flat[z]
        for i in range(len(row)):
            further = np.uint8(min(before[i], np.uint8(254)) + np.uint8(1))
            row[i] = np.uint8(0) if source[i] == wanted else further
        before = row
    for z in range(len(flat) - 2, -1, -1):
        row, after = found[z], found[z + 1]
        for i in range(len(row)):
            row[i] = min(row[i], np.uint8(min(after[i], np.uint8(254)) + np.uint8(1)))


@compiled
def _squared_distances(gaps: np.ndarray, stretch: float) -> np.ndarray:
    """To the marks whose gaps are given, up to `_FAR`."""
    distances = np.empty(gaps.shape, np.uint16)
    for z in range(len(gaps)):
        slack = _spread(gaps[z], _FAR, stretch, True).ravel()
        plane = distances[z].ravel()
        for i in range(len(plane)):
            plane[i] = _FAR - slack[i]
    return distances


@compiled
def _cover(gaps: np.ndarray, radius: float, stretch: float, size_class: int, covered: np.ndarray) -> None:
    """Raise to `size_class` the pixels nearer than `radius` to the marks whose gaps are given."""
    limit, mark = min(int(np.ceil(radius * radius)), _FAR), np.uint8(size_class)
    for z in range(len(gaps)):
        slack, plane = _spread(gaps[z], limit, stretch, False).ravel(), covered[z].ravel()
        for i in range(len(plane)):
            plane[i] = max(plane[i], mark if slack[i] else np.uint8(0))


@compiled
def _spread(gaps: np.ndarray, budget: int, stretch: float, exact: bool) -> np.ndarray:
    """In one plane: `budget` less the squared distance to the nearest mark. Unless `exact`, only its sign."""
    height, width = gaps.shape
    limit, scale, plane = np.uint16(budget), np.float32(stretch * stretch), gaps.ravel()
    slack = np.empty(height * width, np.uint16)
    for i in range(len(slack)):
        squared = min(np.float32(plane[i]) * np.float32(plane[i]) * scale, np.float32(limit))
        slack[i] = np.uint16(0) if plane[i] == 255 else np.uint16(limit - np.uint16(squared))
    wider, most = slack.copy(), _largest(slack)
    for dy in range(1, height):
        if dy * dy >= most - (_least(wider) if exact else 0):
            break
        _spend(slack[dy * width :], wider[: -dy * width], np.uint16(dy * dy))
        _spend(slack[: -dy * width], wider[dy * width :], np.uint16(dy * dy))
    padded = np.zeros(width + 512, np.uint16)
    middle = padded[256 : 256 + width]
    for y in range(height if most else 0):
        row = wider[y * width : (y + 1) * width]
        for x in range(width):
            middle[x] = row[x]
        row_most = _largest(row)
        for dx in range(1, min(width, 256)):
            cost = np.uint16(dx * dx)
            if cost >= row_most - (_least(row) if exact else 0):
                break
            left, right = padded[256 - dx :], padded[256 + dx :]
            for x in range(width):
                row[x] = max(row[x], np.uint16(max(left[x], right[x], cost) - cost))
    return wider.reshape(height, width)


@compiled(inline="always")
def _spend(source: np.ndarray, target: np.ndarray, cost: np.uint16) -> None:
    for i in range(len(target)):
        target[i] = max(target[i], np.uint16(max(source[i], cost) - cost))


@compiled(inline="always")
def _largest(values: np.ndarray) -> int:
    most = np.uint16(0)
    for i in range(len(values)):
        most = max(most, values[i])
    return int(most)


@compiled(inline="always")
def _least(values: np.ndarray) -> int:
    least = np.uint16(_FAR)
    for i in range(len(values)):
        least = min(least, values[i])
    return int(least)


@compiled
def _ball_classes(distances: np.ndarray, volume: np.ndarray, phase: int, class_of: np.ndarray) -> np.ndarray:
    depth, height, width = distances.shape
    classes = np.zeros(distances.shape, np.uint8)
    for z in range(depth):
        for y in range(height):
            row, labels, found = distances[z, y], volume[z, y], classes[z, y]
            front, back = distances[max(z - 1, 0), y], distances[min(z + 1, depth - 1), y]
            above, below = distances[z, max(y - 1, 0)], distances[z, min(y + 1, height - 1)]
            for x in range(width):
                if labels[x] != phase:
                    continue
                own, shift = row[x], np.float32(0)
                if 0 < z < depth - 1:
                    shift += _off_ridge(front[x], own, back[x])
                if 0 < y < height - 1:
                    shift += _off_ridge(above[x], own, below[x])
                if 0 < x < width - 1:
                    shift += _off_ridge(row[x - 1], own, row[x + 1])
                # Walls are half a pixel nearer than the centres of their pixels.
                diameter = 2 * (np.sqrt(np.float32(own)) + np.sqrt(shift)) - 1
                found[x] = class_of[min(max(int(diameter + 0.999), 1), len(class_of) - 1)]
    return classes


@compiled(inline="always")
def _off_ridge(before: int, own: int, after: int) -> np.float32:
    """Where squared distances peak along a line: the squared way from the pixel to the true peak."""
    if before > own or after > own:
        return np.float32(0)
    return np.float32(0.25) * (np.sqrt(np.float32(before)) - np.sqrt(np.float32(after))) ** np.float32(2)
