"""Steered smoothing: flips that the smoothing net likes and that bring the statistics nearer."""

from collections.abc import Callable

import numpy as np

from models.reconstruction.lattice import Lattice, axis_strides, interior, row_starts
from models.reconstruction.nets import make_scratch
from models.reconstruction.plan import Plan
from models.reconstruction.reference import sections
from models.reconstruction.statistics import Layout, families, measure
from models.reconstruction.sweep import Rules, Workspace, find_sites, sweep
from models.reconstruction.targets import Aim, target_densities, weights
from models.reconstruction.windows import Role
from models.reconstruction.tune import T

_BLOCK_CELLS = 1 << 18
_MEASURED_SLICES = 64
_SPECK_STRIDE = 32
_LARGEST_TRACED_CLUSTER = 4096


class Steering:
    """One level's distance from its targets, kept up to date through the flips."""

    def __init__(self, plan: Plan, level: int, layout: Layout, aim: Aim, lattice: Lattice) -> None:
        self.plan, self.level, self.layout, self.aim, self.lattice = plan, level, layout, aim, lattice
        self.cells = int(np.prod(lattice.shape))
        self.targets = target_densities(plan, level, layout, aim)
        self.excess = self._measure_excess()

    def _measure(self, labels: np.ndarray) -> np.ndarray:
        """Sums and places, with shape (sections, 2, statistics). A large volume is sampled by slices."""
        centre, periodic = self.plan.generator.fractions, self.lattice.periodic
        if labels.ndim == 2:
            return measure(labels, self.layout, centre, periodic)[None]
        result = np.zeros((3, 2, self.layout.size))
        for normal, total in enumerate(result):
            images = sections(labels, normal, _MEASURED_SLICES)
            total += sum(measure(image, self.layout, centre, periodic) for image in images)
            total *= labels.shape[normal] / len(images)
        blank = self.layout.phases
        counts = sum(np.bincount(image.ravel(), minlength=blank + 1)[:blank] for image in labels)
        result[:, 0, :blank], result[:, 1, :blank] = counts, np.sum(counts)
        return result

    def _measure_excess(self) -> np.ndarray:
        labels, layout = interior(self.lattice), self.layout
        measured = self._measure(labels)
        if self.aim.fractions is not None:
            self._follow_interface(measured)
        if len(self.lattice.kept):
            # What the user gave is taken as it is: only the rest has to match.
            kept = interior(self.lattice._replace(cells=self.lattice.kept))
            measured -= self._measure(np.where(kept, labels, np.uint8(layout.phases)))
        wanted = self.targets * measured[:, 1]
        for vector in wanted:
            view = families(vector, layout)
            view.clusters[:] = np.maximum(view.clusters - view.rim / 2, 0)
        return measured[:, 0] - wanted

    def _follow_interface(self, measured: np.ndarray) -> None:
        """At other phase fractions, only the shapes are known: scale them to the interface that was drawn."""
        for target, (sums, places) in zip(self.targets, measured, strict=True):
            aim, drawn = families(target, self.layout), families(sums / np.maximum(places, 1), self.layout)
            ratio = drawn.patterns[:, 1:-1].sum(1) / np.maximum(aim.patterns[:, 1:-1].sum(1), 1e-9)
            aim.patterns[:] *= ratio[:, None]
            aim.clusters[:] *= ratio

    def weights(self, cells: float) -> np.ndarray:
        free = self.aim.fractions is not None
        return np.array([weights(target, self.layout, cells, free) for target in self.targets]) / len(self.targets)**T.get('wexp',1)

    def energy(self) -> float:
        return float(np.sum(self.weights(self.cells) * self.excess**2))

    def smooth(self, rng: np.random.Generator, advance: Callable[[float], None]) -> None:
        """Sweep with weights that rise gradually. `advance` is told the share of the work done."""
        if self.plan.ndim == 2:
            sweeps = T['sweeps0'] if self.level == 0 else T['sweeps']
        else:
            sweeps = T.get('v0',3) if self.level == 0 else T.get('v1',8)
        rules = self._rules()
        planes, reach = len(self.targets), self.layout.pair_reach
        work = Workspace(
            make_scratch(self.layout.phases),
            np.zeros((planes, 3), np.int64),
            np.zeros((planes, 2), np.int64),
            np.zeros((planes, 2, (reach + 1) * (2 * reach + 1)), np.uint8),
            np.zeros(4 * _LARGEST_TRACED_CLUSTER, np.int64),
        )
        rows = row_starts(self.lattice).ravel()
        blocks = np.array_split(rows, min(len(rows), -(-self.cells // _BLOCK_CELLS)))
        full_weight = self.weights(self.cells / len(blocks))
        sites = np.empty(len(blocks[0]) * self.lattice.shape[2] + 1, np.int64)
        for number in range(sweeps):
            weight = (full_weight * T['ramp'] ** (3*(1 - number / max(sweeps - 1,1)))).astype(np.float32)
            noise = T['noise'] + T['hot']*(1 - number / max(sweeps - 1,1))
            # Each block corrects its share of the whole sample's error. So no block takes all of
            # the correction, and blocks still differ from each other as the material's do.
            share = (self.excess / len(blocks)).astype(np.float32)
            for done, block in enumerate(blocks):
                count = find_sites(self.lattice, block, _SPECK_STRIDE, rng.integers(_SPECK_STRIDE), sites)
                rng.shuffle(sites[:count])
                luck, chances = rng.random((2, count), np.float32) * np.float32(0.9998) + np.float32(0.0001)
                excess = share.copy()
                thresholds = np.float32(noise) * np.log(luck / (1 - luck))
                sweep(self.lattice, rules, excess, weight, sites[:count], thresholds, chances, work)
                self.excess += excess - share
                advance((number + (done + 1) / len(blocks)) / sweeps)

    def _rules(self) -> Rules:
        plan, strides = self.plan, axis_strides(self.lattice)
        aim = families(self.targets[0], self.layout)
        sizes = 4 * aim.fractions / np.maximum(aim.clusters, 1e-9)
        # A phase with next to no clusters is a matrix: only specks of it are worth tracing.
        budget = np.where(sizes > 4 * _LARGEST_TRACED_CLUSTER, 64, sizes.clip(64, _LARGEST_TRACED_CLUSTER))
        return Rules(
            *plan.pen(Role("smooth", self.level), self.lattice),
            self.layout,
            np.array([strides[list(section.axes)] for section in plan.sections]),
            plan.generator.fractions.astype(np.float32),
            plan.apart & (self.level == 0),
            (budget if plan.ndim == 2 else np.minimum(budget, T.get('budget3',64))).astype(np.int64),
            float(T['topo'] if plan.ndim == 2 else T['topo3']),
        )
