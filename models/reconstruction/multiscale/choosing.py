"""The recipe for a plan: the causal nets where they keep the shapes, and else a fitted model."""

from dataclasses import replace

import numpy as np

from models.progress import Progress, portion
from models.reconstruction.multiscale.plan import Plan
from models.reconstruction.multiscale.recipe import Recipe
from models.reconstruction.multiscale.settings import typical_crops
from models.reconstruction.multiscale.shapes.fitting import EXACT, LOOSE, Fit, fit_models
from models.reconstruction.multiscale.shapes.traits import crossing_rates
from models.reconstruction.multiscale.trials import run_trial, wanted

_NETS = Recipe()

# These are AUCs of trials, which are good to about 0.03. Two pieces of one material score up to 0.58.
_ALIKE = 0.59  # below it, not even a model that fits closely takes over from the nets
_NEAR = 0.62  # above it, more time is spent on an image: a lower limit would mostly answer to a trial's noise
_UNLIKE = 0.64  # above it, shapes are lost
_WRONG = 0.70  # above it, they are another material's
_LEAD = 0.02  # by which a model that does not pass by itself must beat the nets, which assume less

_SAME_TURNS = 0.005  # equal discs are told apart by a percent in size, yet no smoothing would improve them
_LEAST_AREA = 128 * 128
_LEAST_OUTLINE = 600  # in pixels: fewer outlines fit any model
_DIRECTED = {2: 0.12, 3: 0.04}  # a smaller difference between directions is taken for chance


def recipe_for(plan: Plan, may_model: bool, progress: Progress) -> Recipe:
    """Chosen once, and stored with the generator. It depends on nothing but the plan."""
    if not may_model or plan.learnt.phase_count > 2:
        return _NETS
    if plan.name not in plan.learnt.recipes:
        progress("choosing how to draw", 0)
        plan.learnt.recipes[plan.name] = _chosen(plan, progress)
    return plan.learnt.recipes[plan.name]


def _shows_too_little(plan: Plan) -> bool:
    """Too few features to tell a trial's faults from chance, or to fit a model to."""
    area = sum(image.size for group in plan.learnt.slices.values() for image in group)
    return area < _LEAST_AREA or wanted(plan).length < _LEAST_OUTLINE


def _nets_will_do(plan: Plan) -> bool:
    """For an image. A second trial is cheaper than a fit that one trial's noise called for."""
    first = run_trial(plan, _NETS)
    return first <= _ALIKE or (first + run_trial(plan, _NETS, 1)) / 2 <= _NEAR


def _chosen(plan: Plan, progress: Progress) -> Recipe:
    """A volume is always fitted: nets can draw the right sections of a structure that is not joined up."""
    # Nets that see one plane each cannot close a cell in space.
    closed = plan.ndim == 3 and plan.learnt.walls is not None and not plan.from_volume
    if not closed and (_shows_too_little(plan) or (plan.ndim == 2 and _nets_will_do(plan))):
        return _NETS
    if (fit := _fit(plan, closed, portion(progress, 0, 0.8))) is None:
        return _NETS
    progress("choosing how to draw", 0.8)
    if fit.misfit.total < EXACT and fit.misfit.turns < _SAME_TURNS:
        return Recipe(fit.model, exact=True)
    return _best_use(plan, fit) if closed or _beats_nets(plan, fit) else _NETS


def _best_use(plan: Plan, fit: Fit) -> Recipe:
    """A model alone, or smoothed."""
    smoothed, exact = Recipe(fit.model), Recipe(fit.model, exact=True)
    if fit.misfit.total > LOOSE:
        return smoothed
    alone = run_trial(plan, exact)
    return exact if alone <= _UNLIKE or alone < run_trial(plan, smoothed) else smoothed


def _beats_nets(plan: Plan, fit: Fit) -> bool:
    def score() -> float:
        return run_trial(plan, _best_use(plan, fit))

    near = fit.misfit.total <= LOOSE
    if plan.ndim == 3 and fit.model.texture != 1:  # it would guess how transport differs between the axes
        return near and run_trial(plan, _NETS) > _UNLIKE + _LEAD and score() < run_trial(plan, _NETS) - _LEAD
    if plan.ndim == 3 and near and not plan.from_volume:
        # Nets narrow the throats that no plane of theirs shows, and conduct a fifth too little.
        return score() <= _WRONG or score() < run_trial(plan, _NETS)
    if near and run_trial(plan, Recipe(fit.model, exact=True)) <= _UNLIKE:
        return True
    nets = run_trial(plan, _NETS)
    return nets > (_ALIKE if fit.misfit.total < EXACT else _UNLIKE + _LEAD) and score() < nets - _LEAD


def _fit(plan: Plan, closed: bool, progress: Progress) -> Fit | None:
    axes, slices = plan.sections[plan.ndim // 3]
    heading, axis = None, None
    if plan.ndim == 2:
        rates = crossing_rates(typical_crops(slices, 2))
        swing = complex(rates[0] - rates[1], rates[2] - rates[3]) / rates.mean()
        heading = float(np.angle(swing)) / 2 if abs(swing) > _DIRECTED[2] else None
    elif (departures := _departures(plan)).max() > _DIRECTED[3]:
        if np.median(departures) > 2 * _DIRECTED[3] and not closed:
            return None  # all three axes differ, and a model has one of its own
        axis = int(departures.argmax())
        axes, slices = next(section for section in plan.sections if axis in section.axes)
        heading = np.pi / 2 * (axis == axes[0])
    fraction = float(plan.learnt.fractions[1])
    fit = fit_models(typical_crops(slices, 2), fraction, plan.ndim, heading, closed, progress)
    if fit is None or axis is None:
        return fit
    return fit._replace(model=replace(fit.model, axis=tuple(np.eye(3)[axis].tolist())))


def _departures(plan: Plan) -> np.ndarray:
    """How much the chords along each axis of a volume differ from those along the middle one."""
    rates = np.zeros(3)
    for axes, slices in plan.sections:
        rates[list(axes)] += crossing_rates(typical_crops(slices, 2))[1::-1]
    return np.abs(np.log(rates / np.median(rates)))
