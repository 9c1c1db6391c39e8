"""The statistics that smoothing steers, measured on one slice and packed into one vector.

These are running sums that a flip can update exactly. The descriptors that users read are computed
apart from them, in `models.descriptors`.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from models.kernels import kernel
from models.reconstruction.multiscale.cubes import CUBES

DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
PATTERNS = 512
SPACINGS = (2, 3, 4)
"""Patterns of cells this far apart hold curves, corners and small particles. Each one slows a flip."""
_EIGHT_NEIGHBOURS = np.ones((3, 3), bool)


class Layout(NamedTuple):
    """Where each family of statistics starts in the vector. Phase fractions come first.

    contacts   (2 axes, phases, phases)   neighbouring cells of two phases, lower index first
    clusters   (phases)                   8-connected clusters that touch no edge
    rim        (phases)                   the clusters that do, less one
    patterns   (tracked, 512)             3 x 3 patterns of a phase
    spread     (spacings, tracked, 512)   the same, of cells that lie `SPACINGS` apart
    cubes      (tracked, 256)             2 x 2 x 2 patterns; a slice has none
    lines      (4 directions, phases, line_reach)   segments that lie wholly in a phase
    pairs      (tracked, pair_reach + 1, 2 * pair_reach + 1)   autocovariance

    With two phases, the patterns and pairs of one give those of the other, so only one is tracked.
    """

    phases: int
    tracked: int
    line_reach: int
    pair_reach: int
    spacings: int
    contacts: int
    clusters: int
    rim: int
    patterns: int
    spread: int
    cubes: int
    lines: int
    pairs: int
    size: int


class Families(NamedTuple):
    """Shaped views of a vector of statistics."""

    fractions: np.ndarray
    contacts: np.ndarray
    clusters: np.ndarray
    rim: np.ndarray
    patterns: np.ndarray
    spread: np.ndarray
    cubes: np.ndarray
    lines: np.ndarray
    pairs: np.ndarray


def _shapes(
    phases: int, tracked: int, line_reach: int, pair_reach: int, spacings: int
) -> list[tuple[int, ...]]:
    return [
        (phases,),
        (2, phases, phases),
        (phases,),
        (phases,),
        (tracked, PATTERNS),
        (spacings, tracked, PATTERNS),
        (tracked, CUBES),
        (len(DIRECTIONS), phases, line_reach),
        (tracked, pair_reach + 1, 2 * pair_reach + 1),
    ]


def tracked_phases(phases: int) -> int:
    return 1 if phases == 2 else phases


def make_layout(phases: int, line_reach: int, pair_reach: int, spacings: int = 0) -> Layout:
    sizes = (phases, tracked_phases(phases), line_reach, pair_reach, spacings)
    return Layout(*sizes, *np.cumsum([np.prod(shape) for shape in _shapes(*sizes)]).tolist())


def families(vector: np.ndarray, layout: Layout) -> Families:
    starts = (0, *layout[5:])
    return Families(
        *(vector[starts[n] : starts[n + 1]].reshape(s) for n, s in enumerate(_shapes(*layout[:5])))
    )


def lag_sums(field: np.ndarray, reach: int, periodic: bool = False) -> np.ndarray:
    """Sums of field(x) field(x + lag), for lags 0..reach down and -reach..reach across."""
    size = field.shape if periodic else [fft.next_fast_len(n + reach, real=True) for n in field.shape]
    spectrum = fft.rfft2(field.astype(np.float32, copy=False), size)
    rows = fft.ifft(spectrum.real**2 + spectrum.imag**2, axis=0)[np.arange(reach + 1) % size[0]]
    return fft.irfft(rows, size[1], axis=1)[:, np.arange(-reach, reach + 1) % size[1]]


@lru_cache(maxsize=32)
def _rectangle_pairs(shape: tuple[int, ...], reach: int, periodic: bool) -> np.ndarray:
    down, across = np.arange(reach + 1), np.abs(np.arange(-reach, reach + 1))
    rows, columns = (
        np.maximum(n - lags * (not periodic), 0) for n, lags in zip(shape, (down, across), strict=True)
    )
    return np.outer(rows, columns)


@kernel
def _count_patterns(padded: np.ndarray, margin: int, step: int, blank: int, histograms: np.ndarray) -> None:
    for phase in range(len(histograms)):
        for y in range(margin, padded.shape[0] - margin):
            above, row, below = padded[y - step], padded[y], padded[y + step]
            for first in range(margin - step, margin):
                code = blanks = 0
                for x in range(first, padded.shape[1] - margin + step, step):
                    a, b, c = above[np.uint64(x)], row[np.uint64(x)], below[np.uint64(x)]
                    code = code >> 1 & 0b011011011 | (a == phase) << 2 | (b == phase) << 5 | (c == phase) << 8
                    blanks = blanks >> 1 | (max(a, b, c) == blank) << 2
                    histograms[phase, np.uint64(code)] += x >= margin + step and blanks == 0


@kernel
def _count_runs(
    padded: np.ndarray, margin: int, step: tuple[int, int], runs: np.ndarray, histogram: np.ndarray
) -> None:
    """Count cells by state and by the length of the run that starts at them. `runs` holds two rows."""
    dy, dx = step
    height, width = padded.shape
    longest = histogram.shape[1] - 1
    for y in range(height - 2, margin - 1, -1):
        row, onward = padded[y], padded[y + dy]
        lengths, onward_lengths = runs[y % 2], runs[(y + dy) % 2]
        for x in range(width - 2, 0, -1):
            ahead = np.uint64(x + dx)
            lengths[x] = min(onward_lengths[ahead] * (row[np.uint64(x)] == onward[ahead]) + 1, longest)
        if y < height - margin:
            for x in range(margin, width - margin):
                histogram[row[np.uint64(x)], lengths[np.uint64(x)]] += 1


def _segments(padded: np.ndarray, margin: int, states: int, reach: int) -> np.ndarray:
    histograms = np.zeros((len(DIRECTIONS), states, reach + 1), np.int64)
    for step, histogram in zip(DIRECTIONS, histograms, strict=True):
        _count_runs(padded, margin, step, np.zeros((2, padded.shape[1]), np.uint8), histogram)
    return histograms[..., :0:-1].cumsum(-1)[..., ::-1]


def count_clusters(image: np.ndarray, blank: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Enclosed clusters and clusters on the rim for each phase, and the length of the rim."""
    outside = np.pad(image == blank, 1, constant_values=True)
    rows = outside[:-2] | outside[1:-1] | outside[2:]
    rim = np.flatnonzero((rows[:, :-2] | rows[:, 1:-1] | rows[:, 2:]) & (image != blank))
    enclosed, on_rim = np.zeros((2, blank))
    for phase in range(blank):
        clusters, count = ndimage.label(image == phase, _EIGHT_NEIGHBOURS)
        on_rim[phase] = np.count_nonzero(np.unique(clusters.ravel()[rim]))
        enclosed[phase] = count - on_rim[phase]
    return enclosed, on_rim, len(rim)


def measure(image: np.ndarray, layout: Layout, centre: np.ndarray, periodic: bool = False) -> np.ndarray:
    """Each statistic's sum (row 0) and the number of places where it was looked for (row 1).

    Cells equal to the phase count are left out. Covariance is taken about the fractions `centre`.
    """
    blank, margin = layout.phases, max(layout.line_reach + 1, SPACINGS[-1])
    image, result = np.ascontiguousarray(image), np.zeros((2, layout.size))
    sums, places = (families(row, layout) for row in result)
    padded = np.pad(image, margin, mode="wrap") if periodic else np.pad(image, margin, constant_values=blank)
    present = image != blank
    whole = present.all()

    sums.lines[:] = _segments(padded, margin, blank + 1, layout.line_reach)[:, :blank]
    sums.fractions[:] = sums.lines[0, :, 0]
    places.fractions[:] = places.clusters[:] = sums.fractions.sum()
    if whole:
        lengths = np.arange(layout.line_reach) * (not periodic)
        spans = np.array(image.shape)[:, None] - np.abs(DIRECTIONS)[..., None] * lengths
        places.lines[:] = np.maximum(spans, 0).prod(1)[:, None]
    else:
        places.lines[:] = _segments((padded == blank).view(np.uint8), margin, 2, layout.line_reach)[:, :1]

    for axis, (dy, dx) in enumerate(DIRECTIONS[:2]):
        onward = padded[margin + dy :, margin + dx :][: image.shape[0], : image.shape[1]]
        touching = (image * np.uint8(blank + 1) + onward)[image != onward]
        table = np.bincount(touching, minlength=(blank + 1) ** 2).reshape(blank + 1, -1)[:blank, :blank]
        sums.contacts[axis] = np.triu(table + table.T)
        places.contacts[axis] = places.lines[axis, 0, 1]

    sums.clusters[:], on_rim, places.rim[:] = count_clusters(image, blank)
    sums.rim[:] = np.maximum(on_rim - 1, 0)
    tables = zip(
        (1, *SPACINGS), (sums.patterns, *sums.spread), (places.patterns, *places.spread), strict=False
    )
    for spacing, counts, windows in tables:
        _count_patterns(padded, margin, spacing, blank, counts)
        windows[:] = counts[0].sum()

    if reach := layout.pair_reach:
        for phase in range(layout.tracked):
            field = (image == phase) - np.float32(centre[phase]) * present
            sums.pairs[phase] = lag_sums(field, reach, periodic)
        places.pairs[:] = (
            _rectangle_pairs(image.shape, reach, periodic)
            if whole
            else lag_sums(present, reach, periodic).round()
        )
    return result
