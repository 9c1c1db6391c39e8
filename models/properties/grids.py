"""The cells of a grid that take part in a flow, and the differences between neighbours."""

import numpy as np
from scipy import ndimage, sparse

from models.descriptors.clusters import touched_faces


def spanning(conducts: np.ndarray, axis: int) -> np.ndarray:
    """The clusters that join both faces. Others carry no flux, and would make the system singular."""
    numbers, total = ndimage.label(conducts)
    return touched_faces(numbers, total)[axis].all(axis=0).take(numbers)


def endless(conducts: np.ndarray) -> np.ndarray:
    """(axis, *shape): the clusters that go on for ever along each axis, once the grid is tiled."""
    numbers, total = ndimage.label(conducts)
    steps = np.eye(conducts.ndim, dtype=int)
    joins: dict[int, list[tuple[int, np.ndarray]]] = {}
    for axis, step in enumerate(steps):
        facing = np.moveaxis(numbers, axis, 0)[[-1, 0]].reshape(2, -1)
        for last, first in np.unique(facing[:, facing.all(axis=0)], axis=1).T.tolist():
            joins.setdefault(last, []).append((first, step))
            joins.setdefault(first, []).append((last, -step))
    winds, tiles = np.zeros((conducts.ndim, total + 1), bool), {}
    for start in joins:
        if start in tiles:
            continue
        tiles[start], reached, axes = 0 * steps[0], [start], np.zeros(conducts.ndim, bool)
        for piece in reached:  # a piece that is met again in another tile has been walked round
            for other, step in joins[piece]:
                if other not in tiles:
                    tiles[other] = tiles[piece] + step
                    reached.append(other)
                axes |= tiles[other] != tiles[piece] + step
        winds[:, reached] = axes[:, None]
    return winds[:, numbers]


def numbered(active: np.ndarray) -> np.ndarray:
    """From 0 in raster order, and -1 where not active."""
    numbers = np.full(active.shape, -1, np.int32)
    numbers[active] = np.arange(np.count_nonzero(active), dtype=np.int32)
    return numbers


def following(values: np.ndarray, axis: int) -> np.ndarray:
    """Each cell's next neighbour, round the wrap."""
    return np.roll(values, -1, axis)


def differences(numbers: np.ndarray, axis: int, links: np.ndarray) -> sparse.csr_array:
    """(link, cell): the next cell less the cell itself, at each of `links`. A cell without a number is 0."""
    ends = np.column_stack([numbers[links], following(numbers, axis)[links]])
    present = ends >= 0
    starts = np.concatenate([[0], np.add(*present.T, dtype=np.int32).cumsum()], dtype=np.int32)
    signs = np.broadcast_to([-1.0, 1.0], ends.shape)[present]
    return sparse.csr_array((signs, ends[present], starts), shape=(len(ends), int(numbers.max()) + 1))


def stiffness_of(steps: sparse.csr_array, weights: np.ndarray) -> sparse.csr_array:
    """The matrix of the energy that is the weighted sum of the squared `steps`."""
    return steps.T.tocsr() @ (sparse.diags_array(weights, format="csr") @ steps)
