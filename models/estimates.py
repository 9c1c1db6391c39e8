"""Properties of a material from its samples, with 95% intervals.

Matched samples hardly differ, yet their reference is one small piece. So each source of doubt is put as the
change of the phase fractions that would matter as much, in log-odds. One sample is solved again with its
interfaces moved by that change, either way, which tells how much the property answers to it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from models.comparison.representativeness import Representativeness, fraction_errors
from models.cutting import centre
from models.descriptors.summary import number
from models.descriptors.tallies import Estimate
from models.fractions import meet_fractions
from models.material import Material
from models.measures import AXES, PROPERTIES, Property
from models.progress import Progress, no_progress, portion
from models.properties.solving import Solutions, solve
from models.requests import Physics

DEVIATES = 2.1
"""Standard errors in half an interval. They come from about 16 blocks, and this is Student's t for those."""
ARRANGEMENT = 0.6
"""How much pieces with equal fractions differ, against what their fractions alone would do."""
UNCHECKED = 0.11
"""The method's own error, in log-odds, where no reference can be solved beside its samples. Above all, a
section does not show how a phase is joined in depth. More holds the truth more often, in wider intervals."""
PROBED_SIDE = {2: 1024, 3: 96}
"""A larger sample is probed in its middle: that is quicker, and answers to the fractions much the same."""
_LEAST_STEP, _MOST_STEP = 0.05, 3.0  # less is lost in the solvers' tolerance, and more leaves one phase
_ROUNDING = 0.5  # in cells: more bridges gaps and closes throats long before a real material would
_SOLVER_ERROR = 0.003
_PRIOR_SAMPLES = 2  # the foretold scatter counts as this many samples beside those that were drawn

ESTIMATED = tuple(row for row in PROPERTIES if row.estimate)
ROWS: dict[str, Property] = {
    f"{row.estimate}{suffix}": row
    for row in ESTIMATED
    for suffix in ("", *(f"_{axis}" for axis in AXES if row.labels == AXES))
}
"""By the name of the estimate."""
MEANS = tuple(str(row.estimate) for row in ESTIMATED)
"""The estimates that are not of one axis."""
Values = dict[str, float]


def values_of(solved: Solutions) -> Values:
    """What gets an estimate: each property's mean over its axes, and its value along each."""
    found = {}
    for row in ESTIMATED:
        known = {label: value for label, value in row.values(solved).items() if value is not None}
        if known and len(known) == len(row.values(solved)):
            found[str(row.estimate)] = float(np.mean(list(known.values())))
        found |= {
            name: known[axis] for axis in AXES if axis in known and (name := f"{row.estimate}_{axis}") in ROWS
        }
    return found


@dataclass(frozen=True)
class Doubt:
    """Standard errors, for each phase in log-odds."""

    reference: np.ndarray
    samples: np.ndarray
    """As foretold for one sample, by the scatter within it."""
    method: float
    length: float
    """Of the logarithm of the reference's length scale."""

    @classmethod
    def of(
        cls,
        reference: Representativeness,
        fractions: np.ndarray,
        sample: Material,
        *,
        fractions_given: bool,
        scatters: bool,
        checked: bool,
    ) -> Self:
        """`fractions` are the reference's. With `checked`, the whole of it is solved too."""
        return cls(
            _in_log_odds(np.array(reference.fraction_standard_errors, float), fractions)
            * np.hypot(not fractions_given, ARRANGEMENT),
            _in_log_odds(fraction_errors([sample], sample.fractions), sample.fractions)
            * np.hypot(scatters, ARRANGEMENT),
            UNCHECKED * (not checked),
            reference.length_scale_error or 0.0,
        )

    def half_width(self, count: int) -> np.ndarray:
        foretold = _PRIOR_SAMPLES / (_PRIOR_SAMPLES + count - 1) / count
        return DEVIATES * np.sqrt(self.reference**2 + foretold * self.samples**2 + self.method**2)


def _in_log_odds(errors: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    return np.nan_to_num(errors) / np.maximum(fractions * (1 - fractions), 1e-9)


@dataclass(frozen=True)
class Response:
    """How far a property may lie from its samples' mean, leaving aside how they scatter."""

    down: float
    up: float
    """Both are logarithms of ratios."""
    highest: float
    """Of the probes, for samples in which the property is 0."""


def probe(
    sample: Material,
    solved: Solutions,
    physics: Physics,
    doubt: Doubt,
    count: int,
    progress: Progress = no_progress,
) -> dict[str, Response]:
    """By the name of the estimate. `solved` is of `sample`, which is one of `count`."""
    physics = Physics(**{row.solver: getattr(physics, row.solver) for row in ESTIMATED})
    if physics.is_empty:
        return {}
    side, own = PROBED_SIDE[sample.ndim], values_of(solved)
    if sample.labels.size > 2 * side**sample.ndim:
        sample = sample.view(centre(sample.labels, np.minimum(sample.shape, side).tolist()).copy())
        own = values_of(solve(sample, physics, portion(progress, 0, 0)).solutions)
    present = np.flatnonzero(sample.fractions)
    moved = present[: 1 if len(present) == 2 else None]  # of two phases, each is the other's rest
    widths, responses = doubt.half_width(count), {}
    steps = widths.clip(_LEAST_STEP, _MOST_STEP)
    shifts = [(phase, sign * steps[phase]) for phase in moved for sign in (-1, 1)] * (len(present) > 1)
    probes = [
        solve(_shifted(sample, *shift), physics, portion(progress, n / len(shifts), (n + 1) / len(shifts)))
        for n, shift in enumerate(shifts)
    ]
    found = [values_of(each.solutions) for each in probes] or [own, own]
    for name, value in own.items():
        pairs = np.reshape([each.get(name, 0.0) for each in found], (-1, 2))
        with np.errstate(divide="ignore", invalid="ignore"):
            changes = np.nan_to_num(np.log(pairs / value), nan=0, posinf=50, neginf=-50)
        changes *= (widths / steps)[moved, None]
        # The fractions add up to one, so they have one freedom less than there are phases.
        share = 1 - 1 / len(moved) or 1
        down, up = (np.sqrt(share * ((sign * changes).max(axis=1).clip(0) ** 2).sum()) for sign in (-1, 1))
        # Moving interfaces makes no new paths, so its weaker answer falls short of a real material's.
        down, up = np.clip([up, down], [down, up], [2 * down, 2 * up])
        row = ROWS[name]
        down, up = np.hypot([down, up], np.hypot(DEVIATES * doubt.length * row.power, _SOLVER_ERROR))
        if row.understated_by:
            up += np.log(max(each or 1 for each in row.understated_by(getattr(solved, row.solver)).values()))
        responses[name] = Response(float(down), float(up), float(pairs.max()))
    return responses


def _shifted(sample: Material, phase: int, step: float) -> Material:
    before, labels = sample.fractions, sample.labels.copy()
    own = special.expit(special.logit(before[phase]) + step)
    fractions = np.where(np.arange(len(before)) == phase, own, before * (1 - own) / (1 - before[phase]))
    meet_fractions(
        labels, fractions, None, sample.periodic, np.random.default_rng(0), tolerance=0, rounding=_ROUNDING
    )
    return replace(sample, labels=labels)


def estimate(
    samples: Sequence[Values], responses: Mapping[str, Response], reference: Values | None = None
) -> dict[str, Estimate]:
    """The samples' means. Where the whole `reference` was solved, the interval holds it, with its doubt."""
    found = {}
    for name, row in ROWS.items():
        if not all(name in each for each in samples):
            continue
        values, source = np.array([each[name] for each in samples]), name
        if row.inverse_of:
            source = name.replace(str(row.estimate), row.inverse_of)
        value, response = float(values.mean()), responses.get(source)
        if response is None:
            found[name] = Estimate(value)
            continue
        down, up = (response.up, response.down) if row.inverse_of else (response.down, response.up)
        variance = values.var() / (_PRIOR_SAMPLES + len(values) - 1) / (value or 1) ** 2
        below, above = np.exp(np.hypot([down, up], DEVIATES * np.sqrt(variance)).clip(max=50))
        own = (reference or {}).get(name, value)
        low, high = min(value, own) / below, max(value, own) * above
        if up > 10 or not value:  # the probed piece lacked the property, so only the probes have a scale
            high = np.inf if row.inverse_of else 2 * max(*values, own, response.highest)
        found[name] = Estimate(float(f"{value:.7g}"), number(low if below < 1e4 else 0), number(high))
    return found
