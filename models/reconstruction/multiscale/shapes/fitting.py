"""Fitting a model of the geometry to sections, by drawing sections of it and comparing their traits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from models.progress import Progress, no_progress
from models.reconstruction.multiscale.shapes.bodies import Bodies
from models.reconstruction.multiscale.shapes.guesses import first_guesses
from models.reconstruction.multiscale.shapes.model import Model, Span
from models.reconstruction.multiscale.shapes.traits import (
    Misfit,
    Traits,
    crossing_rates,
    misfit,
    pooled,
    traits_of,
)
from models.threads import side_by_side

_SIDE = 256  # of a trial section: the time goes with its area, and the noise of a misfit falls with it
_CROSSINGS_PER_LINE = 28  # a finer structure has a smaller trial, with as many objects
_FINEST = 0.25  # interfaces per pixel of a line, beyond which objects are too small to have shapes
_LONGEST_CHORD = 16  # a section with longer chords is thinned, so that a trial holds enough objects
_SIZE_TOLERANCE = 0.07  # a trial whose interface is further off is drawn again at a better size
_PLAIN_STEPS = (0.4, 1.3, 3)  # equal spheres and straight fibres are common, and a search never lands on them
_BROOD = 8  # trials in a generation: more are less noisy, and leave time for fewer generations


class Stage(NamedTuple):
    survivors: int
    lead: float  # none survives whose misfit is this many times the best
    generations: int
    step: float  # as a share of each parameter's first step
    sections: int  # in each trial
    resize: bool  # by the amount of interface, which is quick; or else the size is searched for too


# Shapes and transport hang on parameters that hardly show in a misfit, so the last stages are long.
_STAGES = (
    Stage(5, 2.5, 2, 1.0, 1, True),
    Stage(3, 1.6, 2, 0.8, 1, True),
    Stage(2, 1.3, 3, 0.7, 2, False),
    Stage(1, 1.1, 7, 0.6, 3, False),
)
EXACT = 0.038
"""A misfit that a model's own sections reach. Fits to real materials end above 0.04."""
LOOSE = 1.3 * EXACT
"""A section with few objects can fit even its own model this badly."""
_RARE_PENALTY = 1.2  # on the misfit beyond an exact one: more would pass over a rare model that is right
_HOPELESS = 0.30  # refining takes a misfit down by half at most, so a worse guess is not worth the time


class Fit(NamedTuple):
    model: Model
    misfit: Misfit

    @property
    def score(self) -> float:
        """A model that is rare in nature must fit well to win."""
        beyond = max(self.misfit.total - 0.75 * EXACT, 0)
        return self.misfit.total + _RARE_PENALTY * self.model.is_rare * beyond


class Target(NamedTuple):
    traits: Traits
    directed: bool

    @property
    def side(self) -> int:
        return int(min(_SIDE, _CROSSINGS_PER_LINE / self.traits.crossings))

    def trial(self, model: Model, rng: np.random.Generator, sections: int, resize: bool) -> Fit:
        """A model's misfit. To `resize` it is to scale it until it has the target's amount of interface."""
        for _ in range(3):
            drawn = [model.draw((self.side,) * 2, True, rng) for _ in range(sections)]
            ratio = np.clip(crossing_rates(drawn).mean() / self.traits.crossings, 0.5, 2) if resize else 1
            model = replace(model, size=max(model.size * float(ratio), 1.0))
            if abs(ratio - 1) < _SIZE_TOLERANCE:
                break
        found = misfit(self.traits, pooled(map(traits_of, drawn)), self.directed)
        return Fit(model, found._replace(interface=0.0) if resize else found)


def fit_models(
    sections: Sequence[np.ndarray],
    fraction: float,
    ndim: int,
    heading: float | None,
    closed: bool = False,
    progress: Progress = no_progress,
) -> Fit | None:
    """The model that fits two-phase sections best, if any comes near. `closed` walls always do.

    `heading` is the angle of a preferred axis in the sections, from x towards y. None is isotropic.
    """
    chord = 2 * min(fraction, 1 - fraction) / crossing_rates(sections).mean()
    thinning = int(np.ceil(chord / _LONGEST_CHORD))
    shifts = {0, thinning // 2}
    thinned = [image[y::thinning, x::thinning] for image in sections for y in shifts for x in shifts]
    target = Target(pooled(map(traits_of, thinned)), heading is not None)
    flattening = _flattening(crossing_rates(thinned), heading)
    guesses = first_guesses(fraction, target.traits.crossings, flattening, ndim == 2)
    if closed:
        guesses = [each for each in guesses if each.encloses]
    elif target.traits.crossings > _FINEST:
        return None
    if heading is not None:
        guesses = [replace(each, axis=(0.0, np.sin(heading), np.cos(heading))) for each in guesses]

    rng = np.random.default_rng(0)

    def trials(models: Sequence[Model], sections: int, resize: bool) -> list[Fit]:
        trial = partial(target.trial, sections=sections, resize=resize)
        return side_by_side(trial, models, rng.spawn(len(models)))

    fits = _best_of_each_kind(trials(guesses, 1, True))
    for number, stage in enumerate(_STAGES):
        progress("fitting shapes", (number + 1) / (len(_STAGES) + 1))
        limit = min(np.inf if closed else _HOPELESS, stage.lead * fits[0].misfit.total)
        hopeful = [fit.model for fit in fits[: stage.survivors] if fit.misfit.total < limit]
        if not hopeful:
            return None
        if number > 2 and fits[0].misfit.total > 2 * EXACT:
            break  # precision is lost on a model that only comes near
        evolved = [_evolved(model, stage, trials, rng) for model in hopeful]
        plainer = [model.simplified(steps) for model in evolved for steps in _PLAIN_STEPS]
        evolved = list(dict.fromkeys(evolved + plainer))
        fits = _best_of_each_kind(trials(evolved, 2 * stage.sections + 1, stage.resize))
    model, found = fits[0]
    model = model.loosely_fitted() if found.total > LOOSE else model
    return Fit(replace(model, size=model.size * thinning), found)


def _flattening(rates: np.ndarray, heading: float | None) -> float:
    if heading is None:
        return 1.0
    swing = ((rates[0] - rates[1]) * np.cos(2 * heading) + (rates[2] - rates[3]) * np.sin(2 * heading)) / 2
    return float((rates.mean() + swing) / (rates.mean() - swing))


def _best_of_each_kind(fits: Iterable[Fit]) -> list[Fit]:
    """Models of one kind would only evolve into each other."""
    best: dict[tuple, Fit] = {}
    for fit in sorted(fits, key=lambda fit: fit.score):
        model = fit.model
        fixed = [value for name, value in vars(model).items() if name not in (*model.free(), "size")]
        slender = np.sign(np.trunc(np.log2(model.aspect))) if isinstance(model, Bodies) else 0
        best.setdefault((type(model), slender, *model.free(), *fixed), fit)
    return list(best.values())


def _evolved(model: Model, stage: Stage, trials: Callable[..., list[Fit]], rng: np.random.Generator) -> Model:
    """An evolution strategy. Moving to the mean of the better trials averages their noise away."""
    spans = {name: model.span(name) for name in model.free()}
    if not stage.resize:
        spans["size"] = Span(1, np.inf, 0.06, logarithmic=True)
    logarithmic = np.array([span.logarithmic for span in spans.values()])
    steps = stage.step * np.array([span.step for span in spans.values()])

    def moved(move: np.ndarray) -> Model:
        start = np.array([np.clip(getattr(model, name), *span[:2]) for name, span in spans.items()], float)
        values = np.where(logarithmic, start * np.exp(move), start + move)
        limited = (
            float(np.clip(value, *span[:2])) for value, span in zip(values, spans.values(), strict=True)
        )
        changes: dict[str, Any] = dict(zip(spans, limited, strict=True))
        return replace(model, **changes)

    weights = np.log(_BROOD / 2 + 0.5) - np.log(np.arange(1, _BROOD // 2 + 1))
    for generation in range(stage.generations):
        moves = rng.normal(size=(_BROOD // 2, len(steps))) * steps
        moves = np.concatenate([moves, -moves])  # in mirrored pairs, so that noise alone gives no drift
        fits = trials([moved(move) for move in moves], stage.sections, stage.resize)
        better = np.argsort([fit.misfit.total for fit in fits])[: len(weights)]
        size = np.exp(np.average(np.log([fits[n].model.size for n in better]), weights=weights))
        trust = min(1.0, 3 / (generation + 1))  # later steps are mostly noise
        size = model.size ** (1 - trust) * size**trust
        model = replace(moved(trust * np.average(moves[better], 0, weights)), size=float(size))
    return model
