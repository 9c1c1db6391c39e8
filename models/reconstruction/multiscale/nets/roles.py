"""Which neighbours each net sees.

A level's cells fall into classes by the parity of their coordinates, read as a binary number. Class 0
is the coarser level. The others are drawn one class after another, each in raster order.
"""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np

REACH = 9


class Role(NamedTuple):
    """The task of one net.

    `start` draws the coarsest level, and `close` stands in for it where cells ahead are already known
    (a periodic edge, or kept pixels). `refine` draws one parity class. `smooth` sees all round a cell.
    """

    task: Literal["start", "close", "refine", "smooth"]
    level: int
    parity: int = 0


def roles(levels: int, ndim: int) -> list[Role]:
    """Every net of a generator, the slowest to train first."""
    top = levels - 1
    return [
        Role("start", top),
        *(Role("smooth", level) for level in range(levels)),
        Role("close", top),
        *(Role("refine", level, parity) for level in range(top) for parity in range(1, 2**ndim)),
    ]


def parity_bits(parity: int, ndim: int) -> np.ndarray:
    """The coordinates, modulo two, of a parity class."""
    return parity >> np.arange(ndim)[::-1] & 1


def is_ahead(offsets: np.ndarray) -> np.ndarray:
    """Whether each offset comes later in raster order."""
    return offsets @ (4 * REACH) ** np.arange(offsets.shape[1])[::-1] > 0


@cache
def window(role: Role, ndim: int, inputs: int) -> np.ndarray:
    """The offsets that a net sees, nearest first, in cells of its level. Shape (inputs, ndim)."""
    offsets = np.indices((2 * REACH + 1,) * ndim).reshape(ndim, -1).T - REACH
    offsets = offsets[np.argsort((offsets**2).sum(1), kind="stable")][1:]
    if role.task == "start":
        offsets = offsets[~is_ahead(offsets)]
    elif role.task == "refine":
        classes = (offsets + parity_bits(role.parity, ndim)) % 2 @ 2 ** np.arange(ndim)[::-1]
        offsets = offsets[(classes < role.parity) | (classes == role.parity) & ~is_ahead(offsets)]
    return offsets[:inputs]


def hidden_inputs(role: Role, offsets: np.ndarray, rng: np.random.Generator, count: int = 1024) -> np.ndarray:
    """Random sets of inputs to blank in training, like those that edges and seams blank in sampling."""
    ndim = offsets.shape[1]
    ahead = is_ahead(offsets)
    same_row = ~offsets[:, :-1].any(1)
    reach = np.abs(offsets).max()

    def sometimes(share: float) -> np.ndarray:
        return rng.random((count, 1)) < share

    def beyond(normals: np.ndarray) -> np.ndarray:
        distance = np.floor(reach * rng.random((count, 1)) ** 1.5)
        return normals @ offsets.T > distance

    def along(axis: int, sign: int = 1) -> np.ndarray:
        return beyond(sign * np.eye(ndim)[[axis]])

    hidden = np.zeros((count, len(offsets)), bool)
    for axis in range(ndim):
        for sign in (-1, 1):
            hidden |= sometimes(0.03) & along(axis, sign)
    if role.task in ("start", "close"):
        hidden |= sometimes(0.04) & same_row & along(ndim - 1, -1)
    if role.task == "close":
        tilted = rng.normal(size=(count, ndim))
        edges = [along(axis) & ~offsets[:, :axis].any(1) for axis in range(ndim)]
        edges += [along(axis, sign) for axis in range(1, ndim) for sign in (1, -1)]
        edges.append(beyond(tilted / np.linalg.norm(tilted, axis=1, keepdims=True)))
        choice = rng.integers(len(edges), size=(count, 1))
        seen = np.any([edge & ((choice == n) | sometimes(0.1)) for n, edge in enumerate(edges)], axis=0)
        hidden |= ahead & ~seen
    return hidden
