"""Drawing small samples by a recipe, to see how near their outlines come to the reference's."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.cutting import sections
from models.progress import no_progress
from models.reconstruction.multiscale.plan import Plan, once_per_plan
from models.reconstruction.multiscale.recipe import Recipe
from models.reconstruction.multiscale.sampling import sample
from models.reconstruction.multiscale.settings import typical_crops
from models.reconstruction.multiscale.shapes.outlines import Survey, separability, survey
from models.reconstruction.multiscale.steering.targets import Aim

# A trial takes the time of its area, and its scores are as good as the number of features in it.
_SIDE, _COARSE_SIDE, _COARSE_LEVELS = 256, 448, 4
_SLAB = (144, 32, 144)  # judged by sections across its second axis
_SLAB_SECTIONS = 4
_REFERENCE_SIDE = 768  # more of a section would take longer, and a trial's own noise would hide the gain

# A unit of noise roughens a smooth outline by about 45%. Later steps are shorter, to average trials' noise.
_NOISE_STEPS = {2: np.array([1.0, 0.8, 0.5]) / 0.45, 3: np.array([1.0, 0.3]) / 0.45}
_NOISE_LIMITS = (0.05, 1.0)


class Trial(NamedTuple):
    recipe: Recipe
    apart: float
    """The AUC with which outlines are told from the reference's, in the phase for which it is highest."""
    roughness: np.ndarray
    """The logarithm of the ratio to the reference's, by (fine or coarse, phase)."""


def _surveys(images: list[np.ndarray], blank: int) -> list[Survey]:
    if blank == 2:  # both phases have the same outlines
        return [survey(images, 1, 2)] * 2
    return [survey(images, phase, blank) for phase in range(blank)]


@once_per_plan
def wanted(plan: Plan) -> list[Survey]:
    """The outlines of each phase of the reference, in the plane in which trials are cut."""
    blank = plan.learnt.phase_count
    return _surveys(typical_crops(plan.sections[plan.ndim // 3].slices, blank, _REFERENCE_SIDE), blank)


def run_trial(plan: Plan, recipe: Recipe, seed: int = 0) -> Trial:
    blank, side = plan.learnt.phase_count, _COARSE_SIDE if plan.learnt.levels >= _COARSE_LEVELS else _SIDE
    shape = (side, side) if plan.ndim == 2 else _SLAB
    drawn = sample(plan, recipe, shape, Aim(), False, None, np.random.default_rng(seed), no_progress)
    images = [drawn] if drawn.ndim == 2 else sections(drawn, 1, _SLAB_SECTIONS)
    pairs = list(zip(wanted(plan), _surveys(images, blank), strict=True))
    apart = max(separability(*pair) for pair in pairs[blank == 2 :])
    return Trial(recipe, apart, np.log([ours.roughness / theirs.roughness for theirs, ours in pairs]).T)


def tuned(plan: Plan, recipe: Recipe, enough: float = 0.0) -> Trial:
    """With the noise at which outlines are as rough as the reference's. A score of `enough` ends it."""
    # Where two phases meet, the one with less outline elsewhere says more about that interface.
    lengths, phases = np.array([each.length for each in wanted(plan)]), np.arange(plan.learnt.phase_count)
    deciding = np.where(lengths[:, None] <= lengths, phases[:, None], phases)
    scores: list[float] = []
    for step in _NOISE_STEPS[plan.ndim]:
        trial = run_trial(plan, recipe, len(scores))
        noise = np.clip(recipe.noise - step * trial.roughness[:, deciding], *_NOISE_LIMITS)
        recipe, scores = replace(recipe, noise=noise), [*scores, trial.apart]
        if trial.apart <= enough:
            return trial._replace(recipe=recipe)
    # One trial is too noisy to judge by. That the early ones were less well tuned errs towards more effort.
    return trial._replace(recipe=recipe, apart=float(np.mean(scores)))
