"""The density of the lines along which three phases meet, where a fuel cell's reactions take place."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import ndimage

from models.descriptors.clusters import touched_faces
from models.descriptors.summary import number
from models.material import Material
from models.progress import Progress, no_progress
from models.requests import TripleLines


@dataclass(frozen=True)
class TriplePhaseBoundary:
    """Lengths per volume."""

    phases: list[int]
    total: float | None
    """Twice the points per area of a section, which holds where lines have no preferred direction."""
    connected: float | None
    """The part at which each phase belongs to a cluster that joins two opposite faces. A volume's only."""
    voxel_edge_length: float | None
    """The staircase of a voxel mesh: 1.5 times `total`, where the voxels are cubes."""


def solve_triple_lines(
    material: Material, lines: TripleLines, progress: Progress = no_progress
) -> tuple[TriplePhaseBoundary, None]:
    bits = np.zeros(material.shape, np.uint8)
    joined, is_volume = np.zeros_like(bits), material.ndim == 3
    for bit, phase in enumerate(lines.phases):
        progress("tracing triple lines", bit / 4)
        own = material.labels == phase
        bits |= own.view(np.uint8) << bit
        if is_volume:
            numbers, total = ndimage.label(own)
            joined |= touched_faces(numbers, total).all(axis=1).any(axis=0).view(np.uint8)[numbers] << bit
    area = (material.pixel_size_m or 1) ** 2
    points = _points_per_area(bits, material.spacing) / area
    connected = number(2 * _points_per_area(joined, material.spacing).mean() / area) if is_volume else None
    edges = number(points.sum()) if is_volume else None
    return TriplePhaseBoundary(list(lines.phases), number(2 * points.mean()), connected, edges), None


def _points_per_area(bits: np.ndarray, spacing: tuple[float, ...]) -> np.ndarray:
    """In the planes across each axis. A corner counts if each of the three phases shares a face with each."""
    found = []
    for first, second in combinations(range(bits.ndim), 2):
        planes = np.moveaxis(bits, (first, second), (0, 1))
        a, b, c, d = planes[:-1, :-1], planes[:-1, 1:], planes[1:, :-1], planes[1:, 1:]
        if a.size:
            meets = ((a | b | c | d) == 0b111) & (a != d) & (b != c)
            found.append(np.count_nonzero(meets) / (a.size * spacing[first] * spacing[second]))
    return np.array(found)
