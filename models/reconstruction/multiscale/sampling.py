"""One sample, coarse to fine: draw a level with the causal nets, then smooth it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.fractions import meet_fractions
from models.progress import Progress, no_progress, portion
from models.reconstruction.multiscale.causal.levels import draw_coarsest, fitted_scale, refine
from models.reconstruction.multiscale.lattice import Lattice, interior, make_lattice
from models.reconstruction.multiscale.nets.roles import REACH
from models.reconstruction.multiscale.plan import Plan
from models.reconstruction.multiscale.recipe import Recipe
from models.reconstruction.multiscale.shapes.model import Model
from models.reconstruction.multiscale.shapes.walls import close_cells
from models.reconstruction.multiscale.statistics import Layout
from models.reconstruction.multiscale.steering.smoothing import Steering
from models.reconstruction.multiscale.steering.targets import Aim, layout_for, target_densities

# A small start is the best of several, within these budgets. A large one is near its targets anyway.
_SEARCHED_CELLS, _MOST_TRIES = 1 << 15, 8
_MODELLED_CELLS, _MOST_MODELLED = {2: 6 << 16, 3: 1 << 21}, 16


def sample(
    plan: Plan,
    recipe: Recipe,
    shape: tuple[int, ...],
    aim: Aim,
    periodic: bool,
    known: np.ndarray | None,
    rng: np.random.Generator,
    progress: Progress,
) -> np.ndarray:
    """`known` has the phase count in the cells to fill."""
    model, labels = recipe.model, np.zeros(0, np.uint8)
    top = plan.learnt.levels - 1 if model is None else 0
    for number in range(top, -1, -1):
        # Rounding a period up would set its last coarse layer right beside its first, as a seam.
        sides = tuple(max(side >> number, 1) if periodic else -(-side >> number) for side in shape)
        given = None if known is None else _thinned(known, number, sides, periodic, plan.learnt.phase_count)
        level = Level(plan, number, sides, aim, periodic, given, rng)
        report = portion(progress, 0 if number == top else 2.5 ** -(number + 1), 2.5**-number)
        drawing = portion(report, 0, 0.25)
        if model is not None and recipe.exact:
            labels = level.modelled(model)
            break
        if number < top:
            steering = level.refine(labels, drawing)
        else:
            steering = level.start(drawing) if model is None else level.start_from(level.modelled(model))
        if number == 0 or len(shape) == 2 or plan.learnt.walls is None:  # it only clutters 3D cells
            steering.smooth(recipe, rng, portion(report, 0.25, 1))
        labels = interior(steering.lattice)
        if periodic and known is None:  # or the faces would always lie where drawing began and ended
            labels = np.roll(labels, rng.integers(sides), range(len(shape)))
    meet_fractions(labels, level.fractions, None if level.kept is None else ~level.kept, periodic, rng)
    return labels


def _thinned(known: np.ndarray, level: int, sides: tuple[int, ...], periodic: bool, blank: int) -> np.ndarray:
    """A level's cells. A blank one copies the nearest known cell within half the level's spacing.

    Otherwise a coarse level would not see the edge of what is known, and would leave a seam there.
    """
    reach = 1 << level >> 1
    for axis, side in enumerate(sides if level else ()):
        places = np.arange(side) << level
        thin = known.take(places, axis)
        for step in sorted(range(-reach, reach + 1), key=abs)[1:]:
            nearby = known.take(places + step, axis, mode="wrap" if periodic else "clip")
            np.copyto(thin, nearby, where=thin == blank)
        known = thin
    return known


@dataclass
class Level:
    """One level of one sample, up to the point where smoothing takes over."""

    plan: Plan
    number: int
    shape: tuple[int, ...]
    aim: Aim
    periodic: bool
    given: np.ndarray | None
    rng: np.random.Generator

    @property
    def blank(self) -> int:
        return self.plan.learnt.phase_count

    @cached_property
    def kept(self) -> np.ndarray | None:
        return None if self.given is None else self.given != self.blank

    @cached_property
    def layout(self) -> Layout:
        return layout_for(self.plan, self.number, self.shape, self.aim)

    @cached_property
    def fractions(self) -> np.ndarray:
        return target_densities(self.plan, self.number, self.layout, self.aim)[0, : self.blank]

    def start(self, progress: Progress) -> Steering:
        """Draw the coarsest level. If that is cheap, draw a few and keep the nearest to the targets."""
        labels, scale = self._canvas(), fitted_scale(self.plan, self.aim)
        tries = int(np.clip(_SEARCHED_CELLS // labels.size, 1, _MOST_TRIES))
        candidates = []
        for _ in range(tries):
            lattice = self._lattice(labels, self.kept)
            draw_coarsest(self.plan, lattice, scale, self.rng, progress if tries == 1 else no_progress)
            candidates.append(self._steering(lattice))
        return min(candidates, key=Steering.energy)

    def modelled(self, model: Model) -> np.ndarray:
        """Draw a model. A few objects scatter widely, so a small sample is the best of several."""
        cells = int(np.prod(self.shape))
        tries = (
            1
            if self.aim.scatter
            else int(np.clip(_MODELLED_CELLS[len(self.shape)] // cells, 1, _MOST_MODELLED))
        )
        model = model.at_fraction(self.fractions[model.phase])
        drawn = (model.draw(self.shape, self.periodic, self.rng) for _ in range(tries))
        return next(drawn) if tries == 1 else min(drawn, key=self._energy)

    def _energy(self, labels: np.ndarray) -> float:
        return Steering(
            self.plan, self.number, self.layout, self.aim, self._lattice(labels, None), None
        ).energy()

    def start_from(self, labels: np.ndarray) -> Steering:
        return self._steering(self._lattice(labels, None))

    def refine(self, coarser: np.ndarray, progress: Progress) -> Steering:
        labels = self._canvas()
        missing = [(0, -(-side // 2) - own) for side, own in zip(self.shape, coarser.shape, strict=True)]
        coarser = np.pad(coarser, missing, mode="wrap")  # an odd period ends on a copy of its first layer
        even = labels[(slice(None, None, 2),) * labels.ndim]
        np.copyto(even, coarser, where=even == self.blank)
        lattice = self._lattice(labels, self.kept)
        del labels, even
        refine(self.plan, self.number, lattice, self.rng, progress)
        return self._steering(lattice)

    def _canvas(self) -> np.ndarray:
        return np.full(self.shape, self.blank, np.uint8) if self.given is None else self.given.copy()

    def _lattice(self, labels: np.ndarray, fixed: np.ndarray | None) -> Lattice:
        reach = max(REACH, self.layout.line_reach, self.layout.pair_reach)
        return make_lattice(labels, self.blank, reach, periodic=self.periodic, kept=fixed)

    def _steering(self, lattice: Lattice) -> Steering:
        if (walls := self.plan.learnt.walls) is not None:
            labels, zone = close_cells(interior(lattice), walls, 1 << self.number, self.periodic)
            if self.given is not None and self.kept is not None:
                np.copyto(labels, self.given, where=self.kept)
                zone &= ~self.kept
            lattice = self._lattice(labels, ~zone)
        return Steering(self.plan, self.number, self.layout, self.aim, lattice, self.kept)
