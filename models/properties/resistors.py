"""The conducting pixels as a network of resistors.

Cells are coloured like a chessboard, so that every link joins a black cell to a white one. They are
also gathered into groups: the well-connected parts of small blocks.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from models.kernels import compiled
from models.material import Material
from models.union_find import root_of

GROUP_SIDE = 4
GROUP_CONTRAST = 4.0
"""Neighbours share a group only if their conductivities are within this factor."""


@dataclass(frozen=True)
class Network:
    """Arrays over cells list the black ones first."""

    numbers: np.ndarray
    """(z, y, x): each cell's place in those arrays, or -1."""
    links: sparse.csr_array
    """(black, white): conductances."""
    inlet: np.ndarray
    """Each cell's conductance to the face held at 1."""
    outlet: np.ndarray
    """Each cell's conductance to the face held at 0."""
    depth: np.ndarray
    """Each cell's position between those faces, from 0 to 1."""
    groups: np.ndarray
    group_links: sparse.coo_array
    """The links between different groups, each listed once."""


def build_network(material: Material, active: np.ndarray, table: np.ndarray, axis: int) -> Network:
    """Link the `active` cells. `table` holds each label's conductivity; a step along `axis` has length 1."""
    labels = material.labels
    shape, steps = (1, *labels.shape)[-3:], np.array((1.0, *material.spacing)[-3:])
    axis += 3 - labels.ndim
    sides = np.rint(GROUP_SIDE * steps.min() / steps).clip(1).astype(np.int64)
    phases, active = np.ascontiguousarray(labels).reshape(shape), active.reshape(shape)
    numbers, blacks, groups, group_count = _number_cells(phases, active, table, sides)
    links, ends, between = _link_cells(
        phases, numbers, blacks, groups, table, (steps[axis] / steps) ** 2, axis
    )
    return Network(
        numbers,
        sparse.csr_array(links, shape=(blacks, len(groups) - blacks)),
        ends[0],
        ends[1],
        ends[2],
        groups,
        sparse.coo_array((between[0], between[1:]), shape=(group_count, group_count)),
    )


@compiled
def _number_cells(
    phases: np.ndarray, active: np.ndarray, table: np.ndarray, sides: np.ndarray
) -> tuple[np.ndarray, int, np.ndarray, int]:
    """Each cell's number (-1 if inactive), the count of black cells, each cell's group, and their count."""
    depth, height, width = phases.shape
    blacks = total = 0
    for z, y in np.ndindex(depth, height):
        for x in range(width):
            total += active[z, y, x]
            blacks += active[z, y, x] & ((z + y + x) & 1 == 0)
    numbers, parents = np.full(phases.shape, -1, np.int32), np.arange(total, dtype=np.int32)
    following = np.array([0, blacks], np.int32)
    inner_x = np.arange(width) % sides[2] > 0
    for z, y in np.ndindex(depth, height):
        inner_z, inner_y = z % sides[0] > 0, y % sides[1] > 0
        for x in range(width):
            if not active[z, y, x]:
                continue
            cell = numbers[z, y, x] = following[(z + y + x) & 1]
            following[(z + y + x) & 1] += 1
            own = table[phases[z, y, x]]
            for inner, before in (
                (inner_x[x], (z, y, x - 1)),
                (inner_y, (z, y - 1, x)),
                (inner_z, (z - 1, y, x)),
            ):
                if inner and active[before]:
                    theirs = table[phases[before]]
                    if max(own, theirs) <= GROUP_CONTRAST * min(own, theirs):
                        first, second = root_of(parents, cell), root_of(parents, numbers[before])
                        parents[max(first, second)] = min(first, second)
    group_count = 0
    for cell in range(total):  # a parent comes before its children, and so already holds its group
        is_root = parents[cell] == cell
        parents[cell] = group_count if is_root else parents[parents[cell]]
        group_count += is_root
    return numbers, blacks, parents, group_count


@compiled
def _link_cells(
    phases: np.ndarray,
    numbers: np.ndarray,
    blacks: int,
    groups: np.ndarray,
    table: np.ndarray,
    weights: np.ndarray,
    axis: int,
) -> tuple[tuple[np.ndarray, ...], np.ndarray, tuple[np.ndarray, ...]]:
    shape, labels, cells = phases.shape, phases.ravel(), numbers.ravel()
    strides = (shape[1] * shape[2], shape[2], 1)
    values, columns = np.empty(6 * blacks), np.empty(6 * blacks, np.int32)
    crossing, sources, targets = np.empty_like(values), np.empty_like(columns), np.empty_like(columns)
    starts, ends = np.zeros(blacks + 1, np.int32), np.zeros((3, len(groups)))
    used = crossed = 0
    for position in np.ndindex(shape):
        at = position[0] * strides[0] + position[1] * strides[1] + position[2]
        cell = cells[at]
        if cell < 0:
            continue
        own, along = table[labels[at]], position[axis]
        if along == 0:
            ends[0, cell] = 2 * own
        if along == shape[axis] - 1:
            ends[1, cell] = 2 * own
        ends[2, cell] = (along + 0.5) / shape[axis]
        if cell >= blacks:
            continue
        for direction, sign in ((0, -1), (1, -1), (2, -1), (2, 1), (1, 1), (0, 1)):
            beside = at + sign * strides[direction]
            if not 0 <= position[direction] + sign < shape[direction] or cells[beside] < 0:
                continue
            theirs = table[labels[beside]]
            link = weights[direction] * 2 * own * theirs / (own + theirs)
            values[used], columns[used] = link, cells[beside] - blacks
            used += 1
            crossing[crossed], sources[crossed], targets[crossed] = link, groups[cell], groups[cells[beside]]
            crossed += sources[crossed] != targets[crossed]
        starts[cell + 1] = used
    return (
        (values[:used], columns[:used], starts),
        ends,
        (crossing[:crossed], sources[:crossed], targets[:crossed]),
    )
