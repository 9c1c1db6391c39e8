"""One pass of steered smoothing over a block of cells."""

from typing import NamedTuple

import numpy as np

from models.kernels import inlined, kernel
from models.reconstruction.multiscale.lattice import Lattice, write
from models.reconstruction.multiscale.nets.dense import NetStack, Scratch, evaluate, make_scratch, pick
from models.reconstruction.multiscale.statistics import Layout
from models.reconstruction.multiscale.steering.flips import (
    Flip,
    Plane,
    cube_cost,
    line_cost,
    local_cost,
    pair_cost,
    pattern,
    read_partners,
    shift,
    spread_cost,
    surroundings,
)
from models.reconstruction.multiscale.steering.topology import CENTRE, clusters_gained, is_simple

SPECK_STRIDE = 32


class Rules(NamedTuple):
    """What decides a flip. Scores are in nats, like the smoothing net's logits."""

    stack: NetStack
    offsets: np.ndarray
    layout: Layout
    steps: np.ndarray  # (planes, 2): flat steps down and across each plane
    centre: np.ndarray
    apart: np.ndarray  # (states, states): phases that must not touch
    cluster_budgets: np.ndarray  # the largest cluster worth tracing, per phase
    topology_costs: np.ndarray  # per phase
    steer_cubes: bool
    noise: float  # scales the thresholds


class Workspace(NamedTuple):
    scratch: Scratch
    masks: np.ndarray  # (planes, 3)
    gained: np.ndarray  # (planes, 2): clusters of the old and the new phase
    partners: np.ndarray  # (planes, 2, lags)
    queue: np.ndarray


def make_workspace(layout: Layout, planes: int, largest_cluster: int) -> Workspace:
    lags = (layout.pair_reach + 1) * (2 * layout.pair_reach + 1)
    masks, gained, queue = (
        np.zeros(shape, np.int64) for shape in ((planes, 3), (planes, 2), 4 * largest_cluster)
    )
    return Workspace(make_scratch(layout.phases), masks, gained, np.zeros((planes, 2, lags), np.uint8), queue)


@kernel
def find_sites(lattice: Lattice, rows: np.ndarray, speck: int, sites: np.ndarray) -> int:
    """List the free cells on an interface, and a few others, in which a speck may appear.

    Those are the cells whose index leaves the remainder `speck`; none, if it is negative.
    """
    cells, blank, count = lattice.cells, lattice.blank, 0
    slab, row = lattice.strides[0] * (lattice.padding[0] > 0), lattice.strides[1]
    for start in rows:
        for site in range(start, start + lattice.shape[2]):
            state, chosen = cells[np.uint64(site)], site & SPECK_STRIDE - 1 == speck
            for step in (1, -1, row, -row, slab, -slab):
                other = cells[np.uint64(site + step)]
                chosen |= (other != state) & (other != blank)
            if len(lattice.kept):
                chosen &= ~lattice.kept[site]
            sites[np.uint64(count)] = site
            count += chosen
    return count


@inlined
def clashes(lattice: Lattice, apart: np.ndarray, site: int, phase: int) -> int:
    """How many faces of a cell of `phase` would meet a phase that it never touches in the reference."""
    count = 0
    for axis in range(3):
        if lattice.padding[axis]:
            step = lattice.strides[axis]
            count += apart[phase, lattice.cells[site - step]] + apart[phase, lattice.cells[site + step]]
    return count


@inlined
def _propose(
    lattice: Lattice, rules: Rules, site: int, chance: float, scratch: Scratch
) -> tuple[Flip, float]:
    """Another phase for a cell, and how much the net prefers it."""
    old, logits = lattice.cells[site] + 0, scratch.logits  # the sum widens it to a signed integer
    evaluate(rules.stack, rules.offsets, lattice.cells, site, scratch)
    if lattice.blank == 2:
        return Flip(site, old, 1 - old), logits[1 - old] - logits[old]
    odds = scratch.first[: lattice.blank]
    for phase in range(lattice.blank):
        logits[phase] -= 1000 * clashes(lattice, rules.apart, site, phase)
        odds[phase] = -1e9 if phase == old else 0.5 * logits[phase]
    new = pick(odds, chance)
    return Flip(site, old, new), logits[new] - logits[old]


@inlined
def _plane(rules: Rules, excess: np.ndarray, weight: np.ndarray, n: int) -> Plane:
    return Plane(rules.steps[n, 0], rules.steps[n, 1], excess[n], weight[n])


@kernel
def sweep(
    lattice: Lattice,
    rules: Rules,
    excess: np.ndarray,
    weight: np.ndarray,
    sites: np.ndarray,
    thresholds: np.ndarray,
    chances: np.ndarray,
    work: Workspace,
) -> None:
    """Offer each site one flip, and take it if its score passes that site's threshold.

    Cheap terms come first, and a flip is dropped once the dearer ones are unlikely to save it.
    """
    cells, layout, planes = lattice.cells, rules.layout, len(rules.steps)
    typical_local, typical_line, typical_pair = 3.0, 3.0, 3.0
    for n in range(len(sites)):
        flip, score = _propose(lattice, rules, sites[n], chances[n], work.scratch)
        score -= rules.noise * thresholds[n]
        if rules.steer_cubes:
            score -= cube_cost(lattice, layout, _plane(rules, excess, weight, 0), flip, False)
        hope, simple = 0.0, True
        for p in range(planes):
            plane = _plane(rules, excess, weight, p)
            masks = surroundings(cells, plane, flip, lattice.blank)
            work.masks[p, 0], work.masks[p, 1], work.masks[p, 2] = masks
            for side, phase in enumerate((flip.old, flip.new)):
                work.gained[p, side] = 0
                if not is_simple(masks[side]):
                    simple = False
                    erases_speck = side == 0 and pattern(masks[0], 1, 1) == CENTRE
                    score -= 0.0 if erases_speck else rules.topology_costs[phase]
                    entry = layout.clusters + phase
                    hope += max(-shift(plane, entry, 1, False), -shift(plane, entry, -1, False), 0)
        if score + hope + 1.5 * (typical_local + typical_line + typical_pair) < 0:
            continue

        cost = 0.0
        for p in range(planes):
            masks = (work.masks[p, 0], work.masks[p, 1], work.masks[p, 2])
            cost += local_cost(cells, layout, _plane(rules, excess, weight, p), flip, masks, False)
        score -= cost
        typical_local += 0.02 * (abs(cost) - typical_local)
        if score + hope + 1.5 * (typical_line + typical_pair) < 0:
            continue

        cost = 0.0
        for p in range(planes):
            plane = _plane(rules, excess, weight, p)
            cost += line_cost(cells, layout, plane, flip, False) + spread_cost(
                cells, layout, plane, flip, False
            )
        score -= cost
        typical_line += 0.02 * (abs(cost) - typical_line)
        if score + hope + 1.5 * typical_pair < 0:
            continue

        cost = 0.0
        for p in range(planes if layout.pair_reach else 0):
            plane = _plane(rules, excess, weight, p)
            read_partners(cells, layout.pair_reach, plane, flip.site, work.partners[p])
            cost += pair_cost(work.partners[p], layout, plane, flip, rules.centre, False)
        score -= cost
        typical_pair += 0.02 * (abs(cost) - typical_pair)
        if score + hope < 0:
            continue

        if not simple:
            score -= _cluster_cost(lattice, rules, excess, weight, flip, work)
        if score > 0:
            _commit(lattice, rules, excess, weight, flip, work)


@inlined
def _cluster_cost(
    lattice: Lattice, rules: Rules, excess: np.ndarray, weight: np.ndarray, flip: Flip, work: Workspace
) -> float:
    cost = 0.0
    for p in range(len(rules.steps)):
        plane = _plane(rules, excess, weight, p)
        for side, phase in enumerate((flip.old, flip.new)):
            bits = work.masks[p, side]
            if not is_simple(bits):
                queue = work.queue[: 4 * rules.cluster_budgets[phase]]
                gained = clusters_gained(lattice.cells, plane, flip.site, phase, bits, lattice.blank, queue)
                work.gained[p, side] = gained if side else -gained
                cost += shift(plane, rules.layout.clusters + phase, work.gained[p, side], False)
    return cost


@inlined
def _commit(
    lattice: Lattice, rules: Rules, excess: np.ndarray, weight: np.ndarray, flip: Flip, work: Workspace
) -> None:
    layout = rules.layout
    for p in range(len(rules.steps)):
        plane = _plane(rules, excess, weight, p)
        masks = (work.masks[p, 0], work.masks[p, 1], work.masks[p, 2])
        local_cost(lattice.cells, layout, plane, flip, masks, True)
        line_cost(lattice.cells, layout, plane, flip, True)
        spread_cost(lattice.cells, layout, plane, flip, True)
        if layout.pair_reach:
            pair_cost(work.partners[p], layout, plane, flip, rules.centre, True)
        plane.excess[layout.clusters + flip.old] += work.gained[p, 0]
        plane.excess[layout.clusters + flip.new] += work.gained[p, 1]
    if rules.steer_cubes:
        cube_cost(lattice, layout, _plane(rules, excess, weight, 0), flip, True)
    write(lattice, flip.site, flip.new)
