"""How much each steered statistic weighs, and when it is near enough."""

import numpy as np

from models.reconstruction.multiscale.statistics import Layout, families
from models.reconstruction.multiscale.steering.targets import Aim

# Each pull is set against the smoothing net's logits, which are a few nats. A stronger one meets its
# statistic sooner, and leaves more of the flips that the net dislikes, which show as ragged outlines.
_FRACTION_PULL = 2000  # an error of 0.1% is worth 4 nats: users set fractions, and expect them exactly
_CONTACT_PULL = 100  # an error of 1% is worth 2 nats; more rounds corners off to shorten the interface
_CLUSTER_PULL = 15  # more would make the count up with specks
_PATTERN_PULL = {2: 1, 3: 3}  # nets that see one plane each need more help with local shape
_UNSEEN_PATTERN = 3  # times that, for patterns that the reference never shows
_SPREAD_PULL = 3  # less leaves small particles out of round, and more needs more sweeps to settle
_CUBE_PULL = 20  # holds a volume's Euler number, at the cost of a little roughness
_CURVE_PULL = 3  # on covariance and lineal path; more turns blobs stringy
_DIAGONAL_SHARE = 0.5  # of that, since diagonal lines mostly repeat what those along the axes say

_STIFFEST = 0.15  # the most for a count that every flip changes: more would freeze a small lattice
_SETTLED_CELLS = 2**14  # fewer cells give curves too noisy to pull on in full
# A rare count weighs as if it were this much greater, or its noise would steer the whole sample.
_FEW = 3
_RARE_CONTACTS, _RARE_PATTERNS, _RARE_CUBES = 0.01, 0.002, 0.0002  # as shares of the interface

# Extra sweeps go on beyond these errors. They are under half of those between two slices of one rock,
# and tighter ones would cost sweeps and shape. A few cells are added, which no small sample can beat.
_FRACTION_TOLERANCE = 0.0004
_CONTACT_TOLERANCE = 0.012
_CLUSTER_TOLERANCE = 0.2
_PATTERN_TOLERANCE = 0.015  # as a chi-squared divergence
_LINE_TOLERANCE = 0.02
_PAIR_TOLERANCE = 0.07


def weights(target: np.ndarray, layout: Layout, cells: float, aim: Aim, ndim: int) -> np.ndarray:
    """The energy, in nats, of a unit of squared excess in a block of `cells` cells.

    Each weight falls as 1 / cells, so a relative error pushes a flip as hard in a sample of any size.
    """
    result = np.zeros_like(target)
    wanted, weight = families(target, layout), families(result, layout)
    interface = wanted.contacts.sum() / 2 * cells
    gentle = min(1.0, cells / _SETTLED_CELLS) ** 0.5 / cells
    weight.fractions[:] = min(_FRACTION_PULL / cells, _STIFFEST)
    contacts = wanted.contacts * cells + 1 + _RARE_CONTACTS * interface
    weight.contacts[:] = np.minimum(_CONTACT_PULL / contacts, _STIFFEST)
    weight.patterns[:] = _PATTERN_PULL[ndim] / (wanted.patterns * cells + _FEW + _RARE_PATTERNS * interface)
    weight.patterns[wanted.patterns == 0] *= _UNSEEN_PATTERN
    outlines = (wanted.contacts.sum((0, 1)) + wanted.contacts.sum((0, 2)))[: layout.tracked, None] / 2 * cells
    weight.spread[:] = _SPREAD_PULL / (wanted.spread * cells + _FEW + _RARE_PATTERNS * outlines)
    if wanted.cubes.any():
        weight.cubes[:] = _CUBE_PULL / (wanted.cubes * cells + _FEW + _RARE_CUBES * interface)
    weight.pairs[:] = _CURVE_PULL * gentle / ((wanted.pairs**2).sum((1, 2), keepdims=True) + 1e-5)
    weight.pairs[:, 0, : layout.pair_reach + 1] = 0  # these lags mirror the rest of their row
    if aim.fractions is None:  # nothing tells what these two become at other fractions
        weight.clusters[:] = _CLUSTER_PULL / (wanted.clusters * cells + _FEW)
        weight.lines[:] = _CURVE_PULL * gentle / ((wanted.lines**2).sum((0, 2), keepdims=True) + 1e-5)
        weight.lines[2:] *= _DIAGONAL_SHARE
    return result


def far_off(errors: np.ndarray, target: np.ndarray, layout: Layout, cells: int, aim: Aim) -> np.ndarray:
    """Which statistics belong to a group whose error per cell is above its tolerance.

    Of targets that are estimated, not measured, only the phase fractions have a tolerance.
    """
    result = np.zeros(layout.size, bool)
    error, wanted, far = (families(vector, layout) for vector in (errors.copy(), target, result))

    def beyond(tolerance: float, gaps: np.ndarray, curves: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
        return (gaps**2).sum(axes, keepdims=True) > tolerance**2 * (curves**2).sum(axes, keepdims=True)

    far.fractions[:] = np.abs(error.fractions).max() > _FRACTION_TOLERANCE + 2 / cells
    if aim.estimated:
        return result
    far.contacts[:] = np.abs(error.contacts.sum(0)) > _CONTACT_TOLERANCE * wanted.contacts.sum(0) + 8 / cells
    far.clusters[:] = np.abs(error.clusters) > _CLUSTER_TOLERANCE * (wanted.clusters + _FEW / cells)
    divergence = error.patterns**2 / (wanted.patterns + np.abs(error.patterns) / 2 + 1 / cells)
    far.patterns[:] = divergence.sum(1, keepdims=True) > _PATTERN_TOLERANCE + 200 / cells
    far.lines[:2] = beyond(_LINE_TOLERANCE, error.lines[:2], wanted.lines[:2], (0, 2))
    error.pairs[:, 0, : layout.pair_reach + 1] = 0
    far.pairs[:] = beyond(_PAIR_TOLERANCE, error.pairs, wanted.pairs, (1, 2))
    return result
