"""The least energy of a field, by conjugate gradients.

They approach it from above, with an error that is quadratic in the field's. So the energy, which is the
property, settles long before the residual is small.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from models.errors import InputError
from models.kernels import kernel
from models.progress import Progress

MOST_ITERATIONS = 5000
SETTLING_ITERATIONS = 3
RESTART_FACTOR = 1e3
"""A descent that lowers the energy by more than this has lost digits, and is repeated from its end."""

Operator = Callable[[np.ndarray], np.ndarray]


class Energy(NamedTuple):
    """A constant - 2 f·u + u·Ku, of flat arrays."""

    stage: str
    state: Callable[[np.ndarray], tuple[float, np.ndarray]]
    """A field's energy, and its residual f - Ku."""
    apply: Operator
    """K."""
    precondition: Operator
    """It and `apply` may return one and the same buffer each time."""
    least_eigenvalue: float = 0.0
    """Of the two together. Where they are balanced about 1, it bounds the error and ends an easy descent."""
    negligible: float = 0.0
    """An energy below this counts as none."""


def minimise(energy: Energy, field: np.ndarray, tolerance: float, progress: Progress) -> float:
    """Improve `field` in place, and return its energy. `tolerance` is the relative error aimed at."""
    history: list[float] = []
    before = np.inf
    while True:
        value, residual = energy.state(field)
        if value <= energy.negligible:
            return 0.0
        if before < RESTART_FACTOR * value:
            return value
        history.append(before := value)
        _descend(energy, field, residual, history, tolerance, progress)


def is_settled(history: list[float], least_span: int, tolerance: float) -> bool:
    """The slower a descent was, the longer a pause it needs."""
    span = max(least_span, len(history) // 4)
    return len(history) > span and float(np.ptp(history[-span - 1 :])) <= tolerance * history[-1]


def not_converged(stage: str) -> InputError:
    return InputError(
        f"No result was reached in {MOST_ITERATIONS:,} iterations of {stage}. "
        "Reduce the contrast between the phases, or coarsen the image."
    )


def _descend(
    energy: Energy,
    field: np.ndarray,
    residual: np.ndarray,
    history: list[float],
    tolerance: float,
    progress: Progress,
) -> None:
    direction, slope = np.zeros_like(field), np.inf
    spent = max(energy.negligible, history[-1] / RESTART_FACTOR**1.5)
    slowest = ((1 - energy.least_eigenvalue) / (1 + energy.least_eigenvalue)) ** 2 / 2
    while len(history) <= MOST_ITERATIONS:
        progress(energy.stage, len(history) / (len(history) + 30))
        guess = energy.precondition(residual)
        slope, previous = dot(residual, guess), slope
        if slope <= 1e-14 * history[-1]:  # rounding noise, on which further steps would only stray
            return
        _scale_and_add(direction, field.dtype.type(slope / previous), guess)
        image = energy.apply(direction)
        length = slope / dot(direction, image)
        _advance(field, direction, residual, image, field.dtype.type(length))
        history.append(history[-1] - length * slope)
        # The next slope bounds the error, and is foretold, since finding it takes half an iteration.
        foretold = slope * max(slope / previous, slowest)
        is_near = foretold < energy.least_eigenvalue * tolerance * history[-1]
        if is_near or history[-1] < spent or is_settled(history, SETTLING_ITERATIONS, tolerance):
            return
    raise not_converged(energy.stage)


@kernel
def dot(first: np.ndarray, second: np.ndarray) -> float:
    """Summed in double precision, whatever the arrays have."""
    total = 0.0
    for n in range(len(first)):
        total += np.float64(first[n]) * second[n]
    return total


@kernel
def _scale_and_add(direction: np.ndarray, factor: float, guess: np.ndarray) -> None:
    for n in range(len(direction)):
        direction[n] = factor * direction[n] + guess[n]


@kernel
def _advance(
    field: np.ndarray, direction: np.ndarray, residual: np.ndarray, image: np.ndarray, length: float
) -> None:
    for n in range(len(field)):
        field[n] += length * direction[n]
        residual[n] -= length * image[n]
