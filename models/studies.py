"""How a property changes with the size of samples, their resolution or their fractions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from models.descriptors.tallies import Estimate
from models.estimates import MEANS, ROWS, Values

_DEVIATES = 1.96
_LEAST_SAMPLES = 3  # a size with fewer tells nothing of its scatter
_FURTHEST = 100.0  # times the largest side: beyond it, a law that was fitted to a few sizes says nothing


@dataclass(frozen=True)
class Step:
    """One of the values that a study tries."""

    shape: tuple[int, ...]
    """As drawn, before any coarsening."""
    coarsen: int
    phase_fractions: list[float]
    samples: list[Values]
    estimates: dict[str, Estimate]

    @property
    def side(self) -> float:
        """Of a square or cube of its size."""
        return math.prod(self.shape) ** (1 / len(self.shape))


def representative_sides(steps: Sequence[Step], tolerance: float) -> dict[str, int | None]:
    """For each property, the least side at which 19 samples in 20 are within `tolerance` of a large one.

    The variance falls with the volume (Kanit et al. 2003), and the bias from the faces with the side.
    """
    shared = [name for name in MEANS if all(name in step.estimates for step in steps)]
    return {name: _least_side(steps, name, tolerance) for name in shared}


def _least_side(steps: Sequence[Step], name: str, tolerance: float) -> int | None:
    values = np.array([[sample[name] for sample in step.samples] for step in steps])
    sides, ndim = np.array([step.side for step in steps]), len(steps[0].shape)
    if values.shape[1] < _LEAST_SAMPLES or not (means := values.mean(axis=1))[sides.argmax()] > 0:
        return None
    values, means = values / means[sides.argmax()], means / means[sides.argmax()]
    variance = np.mean(values.var(axis=1, ddof=1) * sides**ndim)
    bias = _bias(sides, means, np.sqrt(variance / sides**ndim / values.shape[1]))
    tried = np.arange(math.ceil(sides.min()), _FURTHEST * sides.max())
    meets = bias / tried + _DEVIATES * np.sqrt(variance / tried**ndim) <= tolerance
    return int(tried[meets.argmax()]) if meets.any() else None


def _bias(sides: np.ndarray, means: np.ndarray, errors: np.ndarray) -> float:
    """The size of b in mean = a + b / side, less what chance would give."""
    if np.ptp(sides) == 0:
        return 0.0
    weights = 1 / np.maximum(errors, 1e-6) ** 2
    offsets = 1 / sides - np.average(1 / sides, weights=weights)
    precision = weights @ offsets**2
    return math.sqrt(max((weights @ (offsets * means) / precision) ** 2 - 1 / precision, 0))


def in_drawn_pixels(values: Values, coarsen: int) -> Values:
    """Of a coarsened sample whose pixel size is unknown."""
    return {name: value * coarsen ** ROWS[name].power for name, value in values.items()}


def is_extrapolated(side: int, steps: Sequence[Step]) -> bool:
    return side > max(step.side for step in steps) + 0.5


def size_sentence(sides: Mapping[str, int | None], steps: Sequence[Step], tolerance: float) -> str:
    if not sides or None in sides.values():
        return (
            f"No size can be called representative to {100 * tolerance:.3g}%. That takes "
            f"{_LEAST_SAMPLES} samples of each size, with natural scatter, and a property above 0."
        )
    name = max(sides, key=lambda each: sides[each] or 0)
    side = sides[name] or 0
    beyond = " That is beyond the sizes that were tried, so it is extrapolated." * is_extrapolated(
        side, steps
    )
    return (
        f"Samples of {side} pixels a side are representative: 19 in 20 are within {100 * tolerance:.3g}% "
        f"in {ROWS[name].title}.{beyond}"
    )
