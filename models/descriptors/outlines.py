"""Walking along the outlines of a phase in a section, and telling walks apart."""

from typing import Any, NamedTuple

import numpy as np
from contourpy import LineType, contour_generator
from scipy import ndimage

_BLUR = 0.8  # in pixels: less leaves the staircase in an outline, and more rounds its corners
_SHORTEST_LOOP = 10  # in pixels: a speck has no shape


class Outlines(NamedTuple):
    """Points x + iy along all outlines, one after another, with the distance travelled to each."""

    points: np.ndarray
    travelled: np.ndarray
    begins: np.ndarray
    lengths: np.ndarray
    closed: np.ndarray

    def walks(self, stride: float, strides: int, every: float) -> np.ndarray:
        """The points of a walk from each so many pixels, with shape (walks, strides + 1). Loops go round."""
        room = np.where(
            self.closed, self.lengths * (self.lengths > 3 * stride), self.lengths - stride * strides
        )
        # Counted on from one outline to the next, or sparse walks would favour short loops and their starts.
        ends = np.append(0, room.clip(0) * (self.lengths > _SHORTEST_LOOP)).cumsum()
        sets_out = np.arange(every / 2, ends[-1], every)[:, None]
        line = np.searchsorted(ends, sets_out, "right") - 1
        along = (sets_out - ends[line] + stride * np.arange(strides + 1)) % self.lengths[line]
        return np.interp(self.begins[line] + along, self.travelled, self.points)


def trace(labels: np.ndarray, phase: int, blank: int) -> Outlines:
    """Outlines end where they come near the edge, or cells that are `blank`."""
    smooth = ndimage.gaussian_filter((labels == phase).astype(np.float32), _BLUR, truncate=3)
    if (unknown := labels == blank).any():
        smooth = np.ma.array(smooth, mask=ndimage.maximum_filter(unknown, 5))
    lines: Any = contour_generator(z=smooth, line_type=LineType.ChunkCombinedOffset).lines(0.5)
    (found,), (starts,) = lines
    if found is None:
        found, starts = np.zeros((1, 2)), np.array([0, 1])
    points, first, last = found @ [1, 1j], starts[:-1], starts[1:] - 1
    travelled = np.concatenate([[0], np.abs(np.diff(points)).cumsum()])
    lengths = travelled[last] - travelled[first]
    return Outlines(points, travelled, travelled[first], lengths, points[first] == points[last])


def turns_along(walks: np.ndarray) -> np.ndarray:
    """In radians, positive round the phase."""
    steps = np.diff(walks).astype(np.complex64)
    return np.angle(steps[:, 1:] * steps[:, :-1].conj())


def discriminant_auc(
    a: np.ndarray, b: np.ndarray, gap: np.ndarray, scatter: np.ndarray, shrinkage: float
) -> float:
    """How well a linear discriminant tells two sets of walks, as (walk, feature), apart.

    `gap` between their means and their summed `scatter` come from other walks than these.
    """
    direction = np.linalg.solve(scatter + np.diag(shrinkage * scatter.diagonal() + 1e-9), gap)
    ours, theirs = (a @ direction).round(9), np.sort((b @ direction).round(9))
    below = np.searchsorted(theirs, ours, "left") + np.searchsorted(theirs, ours, "right")
    return float(below.mean() / (2 * len(b)))
