"""Assesses the samples of a reconstruction: each as it is drawn, and then the batch."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from models.comparison.assessor import Assessor, Intent
from models.comparison.metrics import Metrics, SampleMetrics, Start, Unsmoothed, assemble_metrics
from models.cutting import centre
from models.descriptors.summary import number
from models.estimates import Doubt, Response, estimate, probe, values_of
from models.io.limits import describe_shape
from models.labels import axis_names
from models.material import Material
from models.measures import MEASURES, Role
from models.progress import Progress, no_progress
from models.properties.solving import UNSOLVED, Solutions, is_solvable, solve
from models.reconstruction.method import Sample, SampleRequest
from models.references import References
from models.requests import NO_PHYSICS, Physics

STEERED: dict[str, Role] = {row.name: row.role for row in MEASURES if row.role in ("chose", "steered")}
SOLVED_REFERENCE_SIDE = {2: 1024, 3: 128}
"""Properties of a reference are solved in a window of this side, or of the sample's if that is larger."""
OTHER_FRACTIONS = (
    "Phase fractions were set by the request, and are judged against it. Where they are far from the "
    "reference's, measures that change with them are not compared."
)
FROM_SECTIONS = (
    "These volumes were made from 2D sections, which do not show how a phase connects in depth. So no "
    "verdict covers their properties. The intervals allow for the errors that were seen on known materials."
)


def influence_of(method: str, smoothed: bool) -> dict[str, Role]:
    """The measures that had a part in making a method's samples. Every method aims at the fractions."""
    if method == "paper":
        return {"phase_fraction": "steered"}
    # An exactly fitted model is drawn as it is. The statistics only pick the best of a few drawings.
    chosen: dict[str, Role] = {name: "chose" for name in STEERED if name != "phase_fraction"}
    return STEERED if smoothed else STEERED | chosen


def assess_drawn(
    assessor: Assessor,
    stem: str,
    drawn: Sample,
    request: SampleRequest,
    solved: Solutions = UNSOLVED,
    progress: Progress = no_progress,
) -> SampleMetrics:
    """Describe and judge a sample whose file is `stem`.tif."""
    intent = Intent(
        request.through_thickness, request.known, request.phase_fractions, request.scatter == "natural"
    )
    found = assessor.sample(f"{stem}.tif", drawn.material, solved, intent, progress)
    if drawn.unsmoothed is None:
        return found
    before = assessor.sample(f"{stem}-unsmoothed.tif", drawn.unsmoothed)
    return replace(found, unsmoothed=Unsmoothed(before.name, before.verdict, before.paper_errors))


def probe_first(
    assessor: Assessor,
    sample: Material,
    solved: Solutions,
    request: SampleRequest,
    physics: Physics,
    count: int,
    progress: Progress = no_progress,
    *,
    checked: bool,
) -> dict[str, Response]:
    """What the intervals need of the first of `count` samples. For `checked`, see `is_checked`."""
    if physics.is_empty:
        return {}
    doubt = Doubt.of(
        assessor.representativeness,
        assessor.references.fractions,
        sample,
        fractions_given=request.phase_fractions is not None,
        scatters=request.scatter == "natural",
        checked=checked,
    )
    return probe(sample, solved, physics, doubt, count, progress)


def is_checked(references: References, request: SampleRequest) -> bool:
    """Whether all that the samples stand for is solved beside them."""
    is_like = request.phase_fractions is None and request.known is None
    return is_like and len(references.images) == 1 and _window(references, request) == references.first.shape


def _window(references: References, request: SampleRequest) -> tuple[int, ...] | None:
    """The middle of the first reference that is solved. A plane's properties say little of a volume's."""
    first = references.first
    if first.ndim != len(request.shape) or not is_solvable(first):
        return None
    side = SOLVED_REFERENCE_SIDE[first.ndim]
    if first.labels.size <= max(side**first.ndim, math.prod(request.shape)):
        return first.shape
    return tuple(np.minimum(first.shape, np.maximum(request.shape, side)).tolist())


def batch_notes(references: References, request: SampleRequest, physics: Physics) -> list[str]:
    return [FROM_SECTIONS] * (not physics.is_empty and len(request.shape) > references.ndim)


def _window_note(references: References, window: tuple[int, ...]) -> list[str]:
    shape, names = references.first.shape, axis_names(len(window))
    if window == shape and len(references.images) == 1:
        return []
    spans = [
        f"{name} {(n - m) // 2} to {(n + m) // 2 - 1}"
        for name, n, m in zip(names, shape, window, strict=True)
    ]
    part = "all" if window == shape else f"the window {', '.join(spans)} ({describe_shape(window)})"
    whose = "it" if len(references.images) == 1 else "the first reference"
    return [f"The reference's properties are of {part} of {whose}. Describe an image to solve the whole."]


def assess_batch(
    assessor: Assessor,
    samples: Sequence[SampleMetrics],
    request: SampleRequest,
    physics: Physics = NO_PHYSICS,
    *,
    responses: Mapping[str, Response] | None = None,
    start: Mapping[str, Any] | None = None,
    influence: Mapping[str, Role] = STEERED,
    warnings: Sequence[str] = (),
    progress: Progress = no_progress,
) -> Metrics:
    """Measure the references, and judge the batch. `start` is as the generator's summary has it."""
    references, solved = assessor.references, UNSOLVED
    first, notes = references.first, batch_notes(references, request, physics)
    notes += [OTHER_FRACTIONS] * (request.phase_fractions is not None)
    if not physics.is_empty and (window := _window(references, request)):
        solved = solve(first.view(centre(first.labels, window)), physics, progress).solutions
        notes += _window_note(references, window)
    notes += [f"{each.name}: {note}" for each in samples[:1] for note in each.notes]
    fractions = request.phase_fractions or references.fractions.tolist()
    metrics = assemble_metrics(
        assessor.reference(solved, beside_images=len(request.shape) == 2),
        samples,
        first.pixel_size_m,
        [*warnings, *notes],
        batch_fractions=fractions if request.known is None else None,
        influence=influence,
    )
    beside = values_of(solved) if is_checked(references, request) else None
    return replace(
        metrics,
        start=_start(start, first.pixel_size_m or 1.0) if start else None,
        estimates=estimate([values_of(each) for each in samples], responses or {}, beside),
    )


def reference_share(metrics: Metrics, references: References) -> float:
    """How many samples' worth of material the references show. A section is one feature deep."""
    shape, length = metrics.samples[0].shape, metrics.reference.representativeness.correlation_length
    depth = 2 * (length or 0) / (metrics.pixel_size_m or 1) or 1.0
    pixels = sum(int(image.phase_pixels.sum()) for image in references.images)
    return pixels * depth ** (len(shape) - references.ndim) / math.prod(shape)


def _start(fitted: Mapping[str, Any], pixel_size: float) -> Start:
    sizes = {
        name.removesuffix("_px"): number(size * pixel_size)
        for name, size in fitted.items()
        if name.endswith("_px")
    }
    return Start(fitted["kind"], fitted["summary"], fitted.get("count"), sizes, fitted.get("size_spread"))
