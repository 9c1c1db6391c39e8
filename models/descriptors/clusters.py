"""Connected clusters. Pixels connect through faces only, as they do in transport."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, sparse

from models.material import Material


@dataclass(frozen=True)
class Clusters:
    """The clusters of all phases."""

    numbers: np.ndarray
    """int32, of the image's shape: a number that no other cluster has, or 0 where ignored."""
    count: np.ndarray
    """(phase,)"""
    enclosed: np.ndarray
    """(phase,): clusters that touch no edge of the image."""
    wrapped: np.ndarray
    """(phase,): the count once pieces are joined across the edges of a periodic material."""
    spans: np.ndarray
    """(phase, axis): whether one cluster touches both faces across the axis."""


def find_clusters(material: Material) -> Clusters:
    """Label the clusters of every phase, without wrapping around the edges."""
    labels, phase_count = material.labels, material.phase_count
    numbers, own = np.zeros(labels.shape, np.int32), np.empty(labels.shape, np.int32)
    count, enclosed, wrapped = np.zeros((3, phase_count), np.int64)
    spans = np.zeros((phase_count, labels.ndim), bool)
    for phase in range(phase_count):
        mask = labels == phase
        total = ndimage.label(mask, output=own)
        touches = touched_faces(own, total)
        spans[phase] = (touches[:, 0] & touches[:, 1]).any(axis=1)
        enclosed[phase] = total - np.count_nonzero(touches.any(axis=(0, 1)))
        wrapped[phase] = wrapped_numbers(own, total).max() if material.periodic else total
        own += int(count.sum())
        own *= mask
        numbers += own
        count[phase] = total
    return Clusters(numbers, count, enclosed, wrapped, spans)


def wrapped_numbers(numbers: np.ndarray, total: int) -> np.ndarray:
    """For each number, from 0 on, its new one once clusters are joined across the edges. 0 stays 0."""
    facing = np.hstack(
        [np.moveaxis(numbers, axis, 0)[[0, -1]].reshape(2, -1) for axis in range(numbers.ndim)]
    )
    first, last = facing[:, facing.all(axis=0)]
    joins = sparse.coo_array((np.ones(len(first), bool), (first, last)), shape=(total + 1, total + 1))
    return sparse.csgraph.connected_components(joins, directed=False)[1]


def touched_faces(numbers: np.ndarray, total: int) -> np.ndarray:
    """(axis, first or last face, cluster number): whether the cluster lies on that face."""
    touches = np.zeros((numbers.ndim, 2, total + 1), bool)
    for axis in range(numbers.ndim):
        for face in (0, -1):
            touches[axis, face, numbers[(slice(None),) * axis + (face,)]] = True
    touches[..., 0] = False
    return touches
