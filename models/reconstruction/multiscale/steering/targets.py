"""The statistics that a sample is steered to."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.cutting import split
from models.reconstruction.multiscale.plan import Plan, once_per_plan
from models.reconstruction.multiscale.statistics import (
    PATTERNS,
    SPACINGS,
    Families,
    Layout,
    families,
    make_layout,
    measure,
)

_WINDOWS_PER_SIDE = 4
_REACH = 24
_SPREAD_LEVELS = 2  # a coarser level has too few cells to count so many patterns in


class NaturalScatter(NamedTuple):
    """Normal deviates for windows of the reference, which have at most `side` pixels a side.

    The windows' departures from their mean, so weighted, vary all statistics together in the way that
    real windows of the sample's size do.
    """

    side: int
    deviates: np.ndarray


@dataclass(frozen=True)
class Aim:
    """How one sample should differ from the reference: by other phase fractions, or by natural scatter."""

    fractions: np.ndarray | None = None
    scatter: NaturalScatter | None = None

    @property
    def estimated(self) -> bool:
        return self.fractions is not None or self.scatter is not None


def layout_for(plan: Plan, level: int, shape: tuple[int, ...], aim: Aim) -> Layout:
    """Lags reach 24 pixels or more on each level. Volumes leave long covariances to their coarser levels."""
    sides = [min(image.shape) >> level for section in plan.sections for image in section.slices]
    room = max(2, min(*sides, *shape) // 3)
    coarsest = level == plan.learnt.levels - 1
    pair_reach = max(_REACH >> level, 8) if plan.ndim == 2 else 8 if coarsest else 4
    line_reach = max(_REACH >> level, pair_reach)
    # The noise in a window's covariance is part of its natural scatter, so that is left alone.
    pair_reach *= aim.scatter is None
    # The spread patterns of a stretched slice are no real plane's, and steering to them closes throats.
    spacings = len(SPACINGS) * (level < _SPREAD_LEVELS and room >= SPACINGS[-1] and not plan.has_unseen_plane)
    return make_layout(plan.learnt.phase_count, min(line_reach, room), min(pair_reach, room), spacings)


def draw_scatter(plan: Plan, shape: tuple[int, ...], rng: np.random.Generator) -> NaturalScatter:
    """Variance falls with the number of windows that the sample spans."""
    area = np.prod(shape) / (1 if len(shape) == 2 else min(2 * plan.learnt.feature_radius, *shape))
    side = round(area**0.5)
    windows = _windows(plan.sections[0].slices, side)
    variance = np.mean([window.size for window in windows]) / area
    return NaturalScatter(side, rng.normal(size=len(windows)) * np.sqrt(variance / (len(windows) - 1)))


def target_densities(plan: Plan, level: int, layout: Layout, aim: Aim) -> np.ndarray:
    """Each statistic per place, with shape (sections, statistics)."""
    whole = _measured(plan, level, layout, None).sum(1)
    targets = _density(whole)
    for target, (sums, places) in zip(targets, whole, strict=True):
        view, total, room = families(target, layout), families(sums, layout), families(places, layout)
        view.fractions[:] = plan.learnt.fractions
        # A cluster on the rim lies half inside, on average.
        view.clusters[:] += total.rim / 2 / np.maximum(room.clusters, 1)
    if plan.from_volume and not aim.estimated:
        families(targets[0], layout).cubes[:] = plan.learnt.cubes[level]
    if aim.scatter is not None:
        targets = np.maximum(targets + _departure(plan, level, layout, aim.scatter), 0.2 * targets)
    if aim.fractions is not None:
        for target in targets:
            _move_fractions(families(target, layout), plan.learnt.fractions, aim.fractions)
    shares = np.maximum(targets[:, : layout.phases].mean(0), 0)
    targets[:, : layout.phases] = shares / shares.sum()
    return targets


def _density(measured: np.ndarray) -> np.ndarray:
    return measured[..., 0, :] / np.maximum(measured[..., 1, :], 1)


@once_per_plan
def _measured(plan: Plan, level: int, layout: Layout, window_side: int | None) -> np.ndarray:
    """Sums and places in each slice or window of the reference: shape (sections, pieces, 2, statistics)."""
    spacing, result = 1 << level, []
    shifts = list(itertools.product({0, spacing // 2}, repeat=2))
    for section in plan.sections:
        pieces = section.slices if window_side is None else _windows(section.slices, window_side)
        sums = np.array(
            [
                sum(measure(piece[y::spacing, x::spacing], layout, plan.learnt.fractions) for y, x in shifts)
                for piece in pieces
            ]
        )
        result.append(sums.sum(0, keepdims=True) if window_side is None else sums)
    return np.array(result)


def _windows(slices: list[np.ndarray], side: int) -> list[np.ndarray]:
    """One window from each cell of a 4 x 4 grid, taken from the slices in turn."""
    count = _WINDOWS_PER_SIDE**2
    return [
        split(slices[n * len(slices) // count], [_WINDOWS_PER_SIDE] * 2)[n][:side, :side]
        for n in range(count)
    ]


def _departure(plan: Plan, level: int, layout: Layout, scatter: NaturalScatter) -> np.ndarray:
    windows = _measured(plan, level, layout, max(scatter.side, 1 << level))
    sums, places = windows[:, :, 0], windows[:, :, 1]
    expected = _density(windows.sum(1, keepdims=True)) * places
    return np.einsum("w,swn->sn", scatter.deviates, sums - expected) / np.maximum(places.mean(1), 1)


def _move_fractions(target: Families, old: np.ndarray, new: np.ndarray) -> None:
    """Change the fractions and keep the length scale, as cutting a random field at another level does."""
    growth = new / np.maximum(old, 1e-6)
    variance = (growth * (1 - new) / np.maximum(1 - old, 1e-6))[: len(target.patterns)]
    target.fractions[:] += new - old
    before = target.contacts.sum((0, 1)) + target.contacts.sum((0, 2))
    target.contacts[:] *= np.outer(growth, growth) ** (0.8 if len(old) == 2 else 0.6)
    interface = (target.contacts.sum((0, 1)) + target.contacts.sum((0, 2))) / np.maximum(before, 1e-9)
    target.pairs[:] *= variance[:, None, None]
    for patterns in (target.patterns, *target.spread):
        mixed = patterns[:, 1:-1]
        mixed *= interface[: len(mixed), None]
        # What the mixed patterns leave is uniform, shared so as to give the new fraction.
        inside = mixed @ np.bitwise_count(np.arange(1, PATTERNS - 1)) / 9
        patterns[:, -1] = np.maximum(target.fractions[: len(mixed)] - inside, 1e-3)
        patterns[:, 0] = np.maximum(1 - patterns[:, 1:].sum(1), 1e-3)
