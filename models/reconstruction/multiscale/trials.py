"""Drawing small samples by a recipe, to see how near their outlines come to the reference's."""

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


@once_per_plan
def wanted(plan: Plan) -> Survey:
    """The outlines of a two-phase reference, in the plane in which trials are cut."""
    return survey(typical_crops(plan.sections[plan.ndim // 3].slices, 2, _REFERENCE_SIDE))


@once_per_plan
def run_trial(plan: Plan, recipe: Recipe, seed: int = 0) -> float:
    """The AUC with which a small sample's outlines are told from the reference's."""
    side = _COARSE_SIDE if plan.learnt.levels >= _COARSE_LEVELS else _SIDE
    shape = (side, side) if plan.ndim == 2 else _SLAB
    drawn = sample(plan, recipe, shape, Aim(), False, None, np.random.default_rng(seed), no_progress)
    return separability(
        wanted(plan), survey([drawn] if drawn.ndim == 2 else sections(drawn, 1, _SLAB_SECTIONS))
    )
