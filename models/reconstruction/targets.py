"""The statistics that a sample is steered to, and how much each one weighs."""

import itertools
from dataclasses import dataclass

import numpy as np

from models.reconstruction.plan import Plan
from models.reconstruction.statistics import Layout, families, make_layout, measure
from models.reconstruction.tune import T

BLOCKS_PER_SIDE = 4
_MOST_CELLS = 1 << 22


@dataclass(frozen=True)
class Aim:
    """How one sample should differ from the reference.

    `fractions` replaces the reference's phase fractions. `scatter` holds a normal deviate for each
    block of the reference: the blocks' departures from their mean, so weighted, vary all statistics
    together the way that real windows of the sample's size do.
    """

    fractions: np.ndarray | None = None
    scatter: np.ndarray | None = None


def layout_for(plan: Plan, level: int, shape: tuple[int, ...], aim: Aim) -> Layout:
    """Lags reach 24 pixels or more on each level. Volumes leave the longer ones to their coarser levels."""
    sides = [min(image.shape) >> level for section in plan.sections for image in section.slices]
    room = max(2, min(min(sides), sorted(shape)[-2]) // 3)
    coarsest = level == plan.generator.levels - 1
    reach = min(max(24 >> level, T.get('minreach',8)) if plan.ndim == 2 else T.get('reach3',8) if coarsest else 4, room)
    steer_pairs = aim.fractions is None and aim.scatter is None
    return make_layout(plan.generator.phase_count, max(reach, min(24 >> level, room)), reach * steer_pairs)


def _subsampled(image: np.ndarray, level: int) -> list[np.ndarray]:
    spacing = 1 << level
    shifts = sorted({0, spacing // 2})
    return [image[y::spacing, x::spacing] for y, x in itertools.product(shifts, repeat=2)]


def _measured(plan: Plan, level: int, layout: Layout, in_blocks: bool) -> np.ndarray:
    """Sums and places of the reference, with shape (sections, blocks, 2, statistics)."""
    key = (level, layout, in_blocks)
    if key not in plan.measured:
        parts = BLOCKS_PER_SIDE if in_blocks else 1
        result = np.zeros((len(plan.sections), parts**2, 2, layout.size))
        for section, sums in zip(plan.sections, result, strict=True):
            for image in (lattice for whole in section.slices for lattice in _subsampled(whole, level)):
                blocks = [block for band in np.array_split(image, parts) for block in np.array_split(band, parts, 1)]
                sums += [measure(block, layout, plan.generator.fractions) for block in blocks]
        plan.measured[key] = result
    return plan.measured[key]


def density(measured: np.ndarray) -> np.ndarray:
    return measured[..., 0, :] / np.maximum(measured[..., 1, :], 1)


def target_densities(plan: Plan, level: int, layout: Layout, aim: Aim) -> np.ndarray:
    """Each statistic per place, with shape (sections, statistics)."""
    whole = _measured(plan, level, layout, False)[:, 0]
    targets = density(whole)
    for target, (sums, places) in zip(targets, whole, strict=True):
        view, total, room = families(target, layout), families(sums, layout), families(places, layout)
        view.fractions[:] = plan.generator.fractions
        # A cluster on the rim lies half inside, on average.
        view.clusters[:] += total.rim / 2 / np.maximum(room.clusters, 1)
    if aim.scatter is not None:
        targets = np.maximum(targets + _departure(plan, layout, level, aim.scatter), 0.2 * targets)
    if aim.fractions is not None:
        targets[:, : layout.phases] += aim.fractions - plan.generator.fractions
    shares = np.maximum(targets[:, : layout.phases].mean(0), 0)
    targets[:, : layout.phases] = shares / shares.sum()
    return targets


def _departure(plan: Plan, layout: Layout, level: int, scatter: np.ndarray) -> np.ndarray:
    blocks = _measured(plan, level, layout, True)
    mean = density(blocks.sum(1, keepdims=True))
    departures = (blocks[:, :, 0] - mean * blocks[:, :, 1]) / np.maximum(blocks[:, :, 1].mean(1, keepdims=True), 1)
    return np.einsum("b,sbn->sn", scatter, departures)


def draw_scatter(plan: Plan, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Block weights for a natural sample. Variance falls with the number of blocks that the sample spans."""
    blocks = BLOCKS_PER_SIDE**2
    block_area = sum(image.size for image in plan.sections[0].slices[:1]) / blocks
    area = np.prod(shape) / (1 if len(shape) == 2 else min(2 * plan.generator.correlation_length, min(shape)))
    return rng.normal(size=blocks) * np.sqrt(min(block_area / area, 1) / (blocks - 1))


def weights(target: np.ndarray, layout: Layout, cells: float, free_fractions: bool) -> np.ndarray:
    """The energy of a unit of squared excess, for a block of `cells` cells.

    Each weight falls as 1 / cells, so a relative error pushes a flip as hard in a sample of any size.
    """
    result = np.zeros_like(target)
    aim, weight = families(target, layout), families(result, layout)
    # On a small lattice, one flip is a large step, and full weights would forbid them all.
    gentle = min(1.0, cells / T.get('n0',16384)) ** T.get('gexp',.5)
    interface = aim.contacts.sum() / 2 * cells
    weight.fractions[:] = min(T['frac'] / cells, T['cap'] / 2)
    weight.clusters[:] = T['cluster'] / (aim.clusters * cells + 3)
    weight.patterns[:] = T['pattern'] / (aim.patterns * cells + 3 + 0.002 * interface)
    if free_fractions:
        weight.patterns[:, [0, -1]] = 0
        return result
    weight.contacts[:] = np.minimum(T['contact'] / (aim.contacts * cells + 1 + 0.01 * interface), T['cap'] / 2)
    weight.lines[:] = T['line'] * gentle / cells / ((aim.lines**2).sum((0, 2), keepdims=True) + 1e-5)
    weight.lines[2:] *= T.get('diag',.5)
    if layout.pair_reach:
        weight.pairs[:] = T['pair'] * gentle / cells / ((aim.pairs**2).sum((1, 2), keepdims=True) + 1e-5)
        weight.pairs[:, 0, : layout.pair_reach + 1] = 0  # these lags mirror the rest of their row
    return result
