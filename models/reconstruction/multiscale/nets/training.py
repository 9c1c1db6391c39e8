"""Fitting one net.

Hidden layers take orthogonalized momentum steps (Muon, Jordan et al. 2024), which reach Adam's loss in
about a third of the steps here, because neighbouring inputs are strongly correlated. The other
weights take Adam steps. The nets are so small that a framework's start and overhead would be most of the
time, so a chunk of steps is one compiled call of matrix products.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from models.kernels import compiled
from models.reconstruction.multiscale.nets.dense import Net, NetSize
from models.reconstruction.multiscale.nets.examples import TURN_INPUTS, Examples
from models.reconstruction.multiscale.nets.roles import Role

BATCH = 256  # a larger one takes longer for the same loss on one core
CHUNK = 10  # steps in a compiled call: more hide its overhead, and their examples leave the cache
_WEIGHT_DECAY = 0.2  # less lets a net learn a small reference by heart
_PEAK_RATE = 0.02  # lower needs more steps, and higher leaves dead units

Weights = tuple[np.ndarray, ...]
"""The kernel and the bias of each of three layers. A bias is a matrix of one row."""

_single = np.float32


@compiled(fastmath=True)
def _activate(sums: np.ndarray, bias: np.ndarray, floor: float) -> np.ndarray:
    for row in range(len(sums)):
        for unit in range(sums.shape[1]):
            sums[row, unit] = max(sums[row, unit] + bias[0, unit], _single(floor))
    return sums


@compiled(fastmath=True)
def _pass_back(errors: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    """Keep the errors of the units that were on, and return their sum: the gradient of the bias."""
    total = np.zeros((1, errors.shape[1]), _single)
    for row in range(len(errors)):
        for unit in range(errors.shape[1]):
            errors[row, unit] *= _single(outputs[row, unit] > 0)
            total[0, unit] += errors[row, unit]
    return total


@compiled(fastmath=True)
def gradients_of(weights: Weights, inputs: np.ndarray, targets: np.ndarray) -> Weights:
    """Of the mean cross-entropy. The sum of a row of `targets` is its weight."""
    first = _activate(inputs @ weights[0], weights[1], 0.0)
    second = _activate(first @ weights[2], weights[3], 0.0)
    errors, last_bias = _activate(second @ weights[4], weights[5], -1e30), np.zeros_like(weights[5])
    for row in range(len(errors)):
        top, total, weight = errors[row, 0], _single(0), _single(0)
        for phase in range(errors.shape[1]):
            top, weight = max(top, errors[row, phase]), weight + targets[row, phase]
        for phase in range(errors.shape[1]):
            errors[row, phase] = np.exp(errors[row, phase] - top)
            total += errors[row, phase]
        for phase in range(errors.shape[1]):
            errors[row, phase] = (errors[row, phase] * weight / total - targets[row, phase]) / len(errors)
            last_bias[0, phase] += errors[row, phase]
    second_errors = errors @ weights[4].T
    second_bias = _pass_back(second_errors, second)
    first_errors = second_errors @ weights[2].T
    first_bias = _pass_back(first_errors, first)
    return (
        inputs.T @ first_errors,
        first_bias,
        first.T @ second_errors,
        second_bias,
        second.T @ errors,
        last_bias,
    )


@compiled(fastmath=True)
def _orthogonalized(step: np.ndarray) -> np.ndarray:
    """Bring a matrix's singular values near one, by Newton-Schulz iteration."""
    flat = step.reshape(-1)
    scale = _single(1 / (np.sqrt(flat @ flat) + 1e-12))
    for n in range(len(flat)):
        flat[n] *= scale
    for _ in range(3):
        gram = step.T @ step
        factor = gram @ gram
        for row in range(len(gram)):
            for column in range(len(gram)):
                factor[row, column] = (
                    _single(2.0315) * factor[row, column] - _single(4.775) * gram[row, column]
                )
            factor[row, row] += _single(3.4445)
        step = step @ factor
    return step


@compiled(fastmath=True, error_model="numpy")
def _train_chunk(
    weights: Weights,
    means: Weights,
    squares: Weights,
    inputs: np.ndarray,
    targets: np.ndarray,
    rates: np.ndarray,
) -> None:
    for batch, rate in enumerate(rates):
        for k, whole in enumerate(gradients_of(weights, inputs[batch], targets[batch])):
            weight, gradient = weights[k].reshape(-1), whole.reshape(-1)
            mean, square = means[k].reshape(-1), squares[k].reshape(-1)
            for n in range(len(weight)):
                mean[n] += _single(0.1) * (gradient[n] - mean[n])
            if k in (0, 2):
                for n in range(len(weight)):
                    gradient[n] = mean[n] + _single(0.1) * (gradient[n] - mean[n])
                step, length = _orthogonalized(whole).reshape(-1), _single(0.3 * len(whole) ** 0.5)
                for n in range(len(weight)):
                    weight[n] -= rate * (length * step[n] + _single(_WEIGHT_DECAY) * weight[n])
            else:
                for n in range(len(weight)):
                    square[n] += _single(0.01) * (gradient[n] * gradient[n] - square[n])
                    weight[n] -= rate * mean[n] / np.sqrt(square[n] + _single(1e-14))


def fit_net(
    examples: Examples,
    role: Role,
    size: NetSize,
    chunks: int,
    rng: np.random.Generator,
    after_chunk: Callable[[], None],
    start: Weights | None = None,
) -> Weights:
    """Train the net for one role on `chunks` x `CHUNK` batches of fresh examples, afresh or from `start`."""
    sizes = (size.inputs * (examples.blank - 1) + TURN_INPUTS, size.first, size.second, examples.blank)
    start = start or tuple(
        array
        for rows, columns in pairwise(sizes)
        for array in (rng.normal(0, 0.5 / rows**0.5, (rows, columns)), np.zeros((1, columns)))
    )
    weights = tuple(array.astype(_single) for array in start)
    means, squares = (tuple(map(np.zeros_like, weights)) for _ in range(2))
    steps = np.arange(chunks * CHUNK, dtype=_single)
    schedule = _PEAK_RATE * np.minimum((steps + 1) / 10, 1 - steps / len(steps))
    batches = examples.batches(role, size.inputs, (CHUNK, BATCH), rng)
    for rates, batch in zip(schedule.reshape(chunks, CHUNK), batches, strict=False):
        _train_chunk(weights, means, squares, *batch, rates)
        after_chunk()
    return weights


def unturned_net(weights: Weights) -> Net:
    """The net for examples as they lie in the reference."""
    first, (first_bias,), second, (second_bias,), last, (last_bias,) = weights
    return Net(first[:-TURN_INPUTS], first_bias + first[-TURN_INPUTS], second, second_bias, last, last_bias)
