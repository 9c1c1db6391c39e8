"""Steered smoothing: flips that the smoothing net likes and that bring the statistics nearer."""

from typing import NamedTuple

import numpy as np

from models.cutting import sections
from models.progress import Progress, portion
from models.reconstruction.multiscale.cubes import count_cubes
from models.reconstruction.multiscale.lattice import Lattice, axis_strides, interior, row_starts
from models.reconstruction.multiscale.nets.roles import Role
from models.reconstruction.multiscale.plan import Plan
from models.reconstruction.multiscale.recipe import Recipe
from models.reconstruction.multiscale.statistics import PATTERNS, Layout, families, measure
from models.reconstruction.multiscale.steering.sweep import (
    SPECK_STRIDE,
    Rules,
    find_sites,
    make_workspace,
    sweep,
)
from models.reconstruction.multiscale.steering.targets import Aim, target_densities
from models.reconstruction.multiscale.steering.topology import CENTRE
from models.reconstruction.multiscale.steering.weights import far_off, weights

_BLOCK_CELLS = 1 << 18  # a block fits the cache; smaller ones would all have the same statistics
_MEASURED_SLICES = 64  # along each axis: more hardly change the estimate, and take their time
_SPECK = 64  # in cells: clusters up to this size are always traced, and tracing costs their size
_VISITS = 0.65  # interface faces swept, for each cell: more rounds particles little further, and takes longer
_PULL_GROWTH = 0.8  # of spread patterns, with the sweeps: more gives rounder particles and a worse S2
_MOST_BOOST = 8  # more overrules the net, and leaves ragged outlines


class Schedule(NamedTuple):
    finest_sweeps: int
    coarser_sweeps: int
    extra_sweeps: int  # at most, while a statistic is still far off
    topology_cost: float
    largest_traced_cluster: int
    finest_noise: float  # 1 samples from the smoothing net, and less leaves smoother outlines
    coarser_noise: float
    most_sweeps: int = 0  # of the finest level, where outlines are sparse


# An image is drawn nearly right, and only needs correcting. A volume's slices are drawn from nets that
# see one plane each, and need many free sweeps to agree with each other. A model's shapes only need detail.
_SCHEDULES = {2: Schedule(3, 4, 6, 1.5, 4096, 0.8, 0.6, 12), 3: Schedule(4, 20, 2, 0.0, _SPECK, 1.0, 1.0)}
_MODELLED = Schedule(5, 0, 2, 1.5, _SPECK, 0.7, 0.0)


class Steering:
    """One level's distance from its targets, kept up to date through the flips."""

    def __init__(
        self, plan: Plan, level: int, layout: Layout, aim: Aim, lattice: Lattice, kept: np.ndarray | None
    ) -> None:
        self.plan, self.level, self.layout, self.aim, self.lattice = plan, level, layout, aim, lattice
        self.cells = int(np.prod(lattice.shape))
        self.schedule = _SCHEDULES[plan.ndim]
        self.centre = plan.learnt.fractions if aim.fractions is None else aim.fractions
        self.targets = target_densities(plan, level, layout, aim)
        self.steer_cubes = bool(families(self.targets[0], layout).cubes.any())
        self.excess = self.measure_excess(kept)

    def measure_excess(self, kept: np.ndarray | None = None) -> np.ndarray:
        """Each running sum less its target, with shape (sections, statistics)."""
        labels = interior(self.lattice)
        measured = self._measure(labels)
        if kept is not None:  # what the user gave is taken as it is: only the rest has to match
            measured -= self._measure(np.where(kept, labels, np.uint8(self.layout.phases)))
        wanted = self.targets * measured[:, 1]
        for view in (families(vector, self.layout) for vector in wanted):
            view.clusters[:] = np.maximum(view.clusters - view.rim / 2, 0)
        return measured[:, 0] - wanted

    def _measure(self, labels: np.ndarray) -> np.ndarray:
        """Sums and places, with shape (sections, 2, statistics). A large volume is sampled by slices."""
        layout, periodic = self.layout, self.lattice.periodic
        if labels.ndim == 2:
            return measure(labels, layout, self.centre, periodic)[None]
        result = np.zeros((3, 2, layout.size))
        for normal, total in enumerate(result):
            images = sections(labels, normal, _MEASURED_SLICES)
            total += sum(measure(image, layout, self.centre, periodic) for image in images)
            total *= labels.shape[normal] / len(images)
        blank = layout.phases
        counts = sum(np.bincount(image.ravel(), minlength=blank + 1)[:blank] for image in labels)
        result[:, 0, :blank], result[:, 1, :blank] = counts, np.sum(counts)
        if self.steer_cubes:
            cubes = count_cubes(labels, blank, layout.tracked, periodic)
            families(result[0, 0], layout).cubes[:] = cubes
            families(result[0, 1], layout).cubes[:] = cubes[0].sum()
        return result

    def _weights(self, cells: float) -> np.ndarray:
        return np.array(
            [weights(target, self.layout, cells, self.aim, self.plan.ndim) for target in self.targets]
        )

    def energy(self) -> float:
        return float(np.sum(self._weights(self.cells) * self.excess**2))

    def smooth(self, recipe: Recipe, rng: np.random.Generator, progress: Progress) -> None:
        """Sweep with weights that rise gradually, and then on for any statistic that is still far off."""
        if recipe.model is not None:
            self.schedule = _MODELLED
        finest_sweeps = self._finest_sweeps()
        sweeps = self.schedule.coarser_sweeps if self.level else finest_sweeps
        rows = row_starts(self.lattice).ravel()
        blocks = np.array_split(rows, min(len(rows), -(-self.cells // _BLOCK_CELLS)))
        rules, weight = self._rules(), self._weights(self.cells / len(blocks))
        pull = (finest_sweeps / self.schedule.finest_sweeps) ** _PULL_GROWTH
        for vector in weight:
            families(vector, self.layout).spread[:] *= pull
        for number in range(sweeps):
            report = portion(progress, 0.9 * number / sweeps, 0.9 * (number + 1) / sweeps)
            self._sweep(rules, weight * 0.35 ** (1 - number / (sweeps - 1)), blocks, rng, report)
        boost = np.ones_like(weight)
        for _ in range(self.schedule.extra_sweeps):
            planes = zip(self.excess / self.cells, self.targets, strict=True)
            far = (weight > 0) & [far_off(*plane, self.layout, self.cells, self.aim) for plane in planes]
            if not far.any():
                break
            boost = np.where(far, np.minimum(1.6 * boost, _MOST_BOOST), boost)
            if not self.aim.estimated:
                for vector in boost:  # local shapes must hold their own against a stronger pull
                    families(vector, self.layout).patterns[:] = vector.max()
            self._sweep(rules, weight * boost, blocks, rng, portion(progress, 0.9, 0.9))

    def _finest_sweeps(self) -> int:
        """A sweep takes the time of its outlines. Sparse ones are long curves, which settle slowly."""
        faces = families(self.targets[0], self.layout).contacts.sum() / 2 / 2**self.level
        affordable = min(round(_VISITS / max(faces, 1e-9)), self.schedule.most_sweeps)
        return max(self.schedule.finest_sweeps, affordable)

    def _sweep(
        self,
        rules: Rules,
        weight: np.ndarray,
        blocks: list[np.ndarray],
        rng: np.random.Generator,
        progress: Progress,
    ) -> None:
        """Visit each block's cells in random order."""
        work = make_workspace(self.layout, len(self.targets), self.schedule.largest_traced_cluster)
        sites = np.empty(len(blocks[0]) * self.lattice.shape[2] + 1, np.int64)
        has_specks = families(self.targets[0], self.layout).patterns[:, [CENTRE, PATTERNS - 1 - CENTRE]].any()
        # Each block corrects its share of the whole sample's error. So no block takes all of the
        # correction, and blocks still differ from each other as the material's do.
        share, weight = (self.excess / len(blocks)).astype(np.float32), weight.astype(np.float32)
        for number, block in enumerate(blocks):
            count = find_sites(
                self.lattice, block, int(rng.integers(SPECK_STRIDE)) if has_specks else -1, sites
            )
            rng.shuffle(sites[:count])
            uniform, chances = rng.random((2, count), np.float32).clip(1e-4, 1 - 1e-4)
            thresholds = np.log(uniform / (1 - uniform))
            excess = share.copy()
            sweep(self.lattice, rules, excess, weight, sites[:count], thresholds, chances, work)
            self.excess += excess - share
            progress("smoothing", (number + 1) / len(blocks))

    def _rules(self) -> Rules:
        plan, strides = self.plan, axis_strides(self.lattice)
        aim, largest = families(self.targets[0], self.layout), self.schedule.largest_traced_cluster
        sizes = aim.fractions / np.maximum(aim.clusters, 1e-9)
        # A phase with next to no clusters is a matrix: only specks of it are worth tracing.
        budgets = np.where(sizes > largest, _SPECK, (4 * sizes).clip(_SPECK, largest))
        topology_costs = np.full(self.layout.phases, self.schedule.topology_cost)
        if (walls := plan.learnt.walls) is not None and plan.ndim == 2:
            topology_costs[slice(None) if walls.sealed else walls.phase] = 1000
        return Rules(
            *plan.placed_nets(Role("smooth", self.level), self.lattice),
            self.layout,
            np.array([strides[list(section.axes)] for section in plan.sections]),
            self.centre.astype(np.float32),
            plan.apart & (self.level == 0),
            budgets.astype(np.int64),
            topology_costs,
            self.steer_cubes,
            self.schedule.coarser_noise if self.level else self.schedule.finest_noise,
        )
