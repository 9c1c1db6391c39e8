"""Whether a reference is large and even enough to stand for its material."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from models.comparison.scatter import blocks_of
from models.cutting import grid, split
from models.descriptors.counts import Counts, ratio
from models.descriptors.summary import number
from models.labels import IGNORED
from models.material import Material
from models.references import fraction_doubt

FEWEST_LENGTHS = {2: 40, 3: 12}
"""Correlation lengths that the side of a square or cube of the reference's size should span."""
UNEVEN_CHANCE = 1e-4
UNEVEN_RELATIVE_SPREAD = 0.1


@dataclass(frozen=True)
class Representativeness:
    """The findings, with a sentence for each problem."""

    too_small: bool
    uneven: bool
    correlation_length: float | None
    """Where the slowest phase's rescaled S2 falls to 1/e, in metres or else in pixels."""
    correlation_lengths_across: float | None
    fraction_standard_errors: list[float | None]
    """From the scatter between regions and the doubt of the segmentation, together."""
    length_scale_error: float | None
    """The relative standard error of the mean chord of the rarest phase."""
    messages: list[str]


def check_representativeness(images: Sequence[Material], counts: Counts) -> Representativeness:
    """Judge `images`, whose pooled counts are `counts`."""
    length = correlation_length(counts)
    across = counts.pixels ** (1 / counts.ndim) / length
    too_small = bool(across < FEWEST_LENGTHS[counts.ndim])
    messages = []
    if too_small:
        messages.append(
            f"The reference is too small to stand for the material: it spans {across:.0f} correlation "
            f"lengths, and {FEWEST_LENGTHS[counts.ndim]} are advised. Use a wider view or more images."
        )
    if varying := _uneven_quantities(images, len(counts.fractions)):
        messages.append(
            f"The reference is too uneven to stand for one material: {' and '.join(varying)} varies between "
            "its regions more than its features explain. Check for gradients, shading or defects, and crop "
            "or mask them."
        )
    errors = np.hypot(
        fraction_errors(images, counts.fractions), fraction_doubt(images) / special.ndtri(0.975)
    )
    return Representativeness(
        too_small=too_small,
        uneven=bool(varying),
        correlation_length=number(length * (images[0].pixel_size_m or 1)),
        correlation_lengths_across=number(across),
        fraction_standard_errors=[number(error) for error in errors],
        length_scale_error=number(_length_scale_error(images, counts.fractions)),
        messages=messages,
    )


def correlation_length(counts: Counts) -> float:
    """The distance in pixels at which the slowest rescaled radial S2 first falls to 1/e."""
    level = np.exp(-1)
    lengths = [1 - level]
    for curve in counts.radial_correlation[(counts.fractions > 0) & (counts.fractions < 1)]:
        below = np.flatnonzero(curve < level)
        if len(below):
            lag = below[0]
            lengths.append(lag - (level - curve[lag]) / (curve[lag - 1] - curve[lag]))
        else:
            lengths.append(len(curve) - 1)
    return float(max(lengths))


def fraction_errors(images: Sequence[Material], fractions: np.ndarray) -> np.ndarray:
    """The standard error of a ratio of sums over blocks."""
    pixels = np.array([block.phase_pixels for block in blocks_of(images)])
    sizes = pixels.sum(axis=1, keepdims=True)
    blocks = int(np.count_nonzero(sizes))
    return np.sqrt(ratio(((pixels - sizes * fractions) ** 2).sum(axis=0) * blocks, blocks - 1)) / sizes.sum()


def _length_scale_error(images: Sequence[Material], fractions: np.ndarray) -> float:
    phase = np.where(fractions > 0, fractions, 2).argmin()
    masks = [block.labels == phase for block in blocks_of(images)]
    sums = np.array(
        [[own.sum(), sum(np.count_nonzero(np.diff(own, axis=n)) for n in range(own.ndim))] for own in masks]
    )
    departures = np.diff(ratio(sums, sums.sum(axis=0)))
    return float(np.sqrt((departures**2).sum() * len(sums) / max(len(sums) - 1, 1)))


def _uneven_quantities(images: Sequence[Material], phase_count: int) -> list[str]:
    """A nested analysis of variance: do regions differ more than the cells within each region do?"""
    regions = [part for image in images for part in split(image.labels, grid(image.shape, 3**image.ndim))]
    cells = [
        [found for cell in split(region, grid(region.shape, 9)) if (found := _densities(cell, phase_count))]
        for region in regions
    ]
    groups = [np.array(group) for group in cells if len(group) > 1]
    if len(groups) < 2:
        return []
    means, sizes = np.array([group.mean(axis=0) for group in groups]), np.array([len(g) for g in groups])
    overall = np.average(means, axis=0, weights=sizes)
    freedom = len(groups) - 1, sizes.sum() - len(groups)
    between = sizes @ (means - overall) ** 2 / freedom[0]
    within = sum(group.var(axis=0) * len(group) for group in groups) / freedom[1]
    # Neighbouring cells share features, so even a uniform material has some excess between regions.
    uneven = between > 1.5 * special.fdtri(*freedom, 1 - UNEVEN_CHANCE) * within
    uneven &= means.std(axis=0) > UNEVEN_RELATIVE_SPREAD * overall
    findings = {"the phase fraction": uneven[:-1].any(), "the interface density": uneven[-1]}
    return [name for name, found in findings.items() if found]


def _densities(cell: np.ndarray, phase_count: int) -> list[float]:
    """Phase fractions and then interface density, or nothing if much of the cell is ignored."""
    in_view = cell != IGNORED
    pixels = np.count_nonzero(in_view)
    if pixels <= cell.size / 2:
        return []
    crossings = 0
    for axis in range(cell.ndim):
        line, seen = np.moveaxis(cell, axis, 0), np.moveaxis(in_view, axis, 0)
        crossings += int(np.count_nonzero((line[1:] != line[:-1]) & seen[1:] & seen[:-1]))
    return [*(np.count_nonzero(cell == phase) / pixels for phase in range(phase_count)), crossings / pixels]
