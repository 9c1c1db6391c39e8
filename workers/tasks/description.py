"""Measures an image or volume and judges a second one against it, or surveys many images or samples."""

import math
from functools import partial

import numpy as np
from pydantic_core import to_jsonable_python

from models.comparison.assessor import assess
from models.errors import InputError
from models.material import Material
from models.progress import Progress, portion
from models.properties.solving import solve
from models.references import ONE_SIZE_UNKNOWN, References
from models.reports.figures import render_all
from models.reports.methods import Step
from models.reports.report import arrange, draw_report
from models.reports.statistics_methods import statistics_steps
from models.requests import Conduction, Elasticity, Header, Physics
from models.surveys.fields import Field
from workers.context import JobContext, Split
from workers.images import load_phases
from workers.microstructure.findings import publish, segmentation_warnings
from workers.microstructure.loading import list_phases, load_made, load_sample, load_source
from workers.microstructure.methods import add_methods, segmenting_steps
from workers.microstructure.plan import Source, check_description, physics_of
from workers.schemas.description import DescriptionOptions, DescriptionResult
from workers.surveying.measuring import load_image_field, measure_entry
from workers.surveying.plan import SurveyPlan, gives_statistics, plan_images, plan_made
from workers.surveying.publishing import report_survey

MOST_PARTS = 64
LEAST_PART_PIXELS = 2**21


def warm_up() -> None:
    """Load the kernels and the fonts."""
    image = Material.from_image(np.random.default_rng(0).integers(2, size=(32, 32)))
    solve(image, Physics(Conduction([1, 2]), Elasticity([1, 2], [0.3, 0.3])))
    solve(image, Physics(Conduction([1, 2], periodic=True)))
    metrics = assess(References((image,)), image)
    render_all("report", draw_report(metrics, arrange([image], {})), ("png", "svg"))


def run(job: JobContext) -> DescriptionResult | Split:
    options, memory = DescriptionOptions.model_validate(job.options), job.settings.worker_memory_bytes
    if not options.is_survey:
        return _finish(job, options, None)
    if options.job_id:
        plan = plan_made(options, load_made(job), memory)
    else:
        plan = plan_images(options, [job.resource(each) for each in options.measured_ids], memory)
    count, pixels = len(plan.entries), max(entry.pixels for entry in plan.entries)
    size = max(math.ceil(count / MOST_PARTS), math.ceil(LEAST_PART_PIXELS / pixels))
    if count > size and not options.earlier_job_id:
        parts = [[first, min(first + size, count)] for first in range(0, count, size)]
        return Split(parts, carried=plan.model_dump(mode="json"))
    _measure(job, options, plan, range(count), portion(job.progress, 0, 0.3 if options.image_id else 0.9))
    return _finish(job, options, plan)


def part(job: JobContext) -> None:
    options, plan = DescriptionOptions.model_validate(job.options), SurveyPlan.model_validate(job.carried)
    _measure(job, options, plan, range(*job.part), job.progress)


def gather(job: JobContext) -> DescriptionResult:
    return _finish(
        job, DescriptionOptions.model_validate(job.options), SurveyPlan.model_validate(job.carried)
    )


def _measure(
    job: JobContext, options: DescriptionOptions, plan: SurveyPlan, indices: range, progress: Progress
) -> None:
    for done, index in enumerate(indices):
        key, own = plan.entries[index].key, portion(progress, done / len(indices), (done + 1) / len(indices))
        own("measuring", 0)
        if options.job_id:
            load = partial(_load_sample, job, options.job_id, key)
        else:
            load = partial(load_image_field, job, plan, key, options.ignore_mask_id)
        measure_entry(job, plan, index, load, (options.strike_out or {}).get(key), own)


def _load_sample(job: JobContext, job_id: str, name: str) -> Field:
    if (tiff := job.read_artifact_of(job_id, name)) is None:
        raise InputError(f"Job {job_id} was deleted before its samples were measured.")
    return Field(load_sample(load_made(job), tiff))


def _finish(job: JobContext, options: DescriptionOptions, plan: SurveyPlan | None) -> DescriptionResult:
    has_statistics = options.image_id and gives_statistics(options, job.resource(options.image_id))
    described, measuring = _describe(job, options, 0.3 if plan else 0) if has_statistics else (None, [])
    uses_phases = described or (plan and plan.request.needs_phases)
    steps = [*segmenting_steps(job, options.measured_ids if uses_phases else []), *measuring]
    if plan is None:
        assert described
        add_methods(job, steps)
        return described
    return DescriptionResult.model_validate(report_survey(job, plan, steps, described))


def _describe(
    job: JobContext, options: DescriptionOptions, start: float
) -> tuple[DescriptionResult, list[Step]]:
    (image_id,), other_id = options.measured_ids, options.compare_image_id
    image = load_source(job, Source(image_id, [options.ignore_mask_id]))
    references, other = References((image,)), load_phases(job, other_id) if other_id else None
    compared = Header.of(other_id, other) if other_id and other else None
    check_description(options, Header.of(image_id, image), compared)
    warnings = segmentation_warnings(job, [each for each in (image_id, other_id) if each])
    if other:
        warnings += [ONE_SIZE_UNKNOWN] * (bool(image.pixel_size_m) != bool(other.pixel_size_m))
        references, other = references.beside(other)
    physics, images = physics_of(options), [references.first, *([other] if other else [])]
    solved_at = start if physics.is_empty else 0.8
    solving = portion(job.progress, start, solved_at)
    solved = [
        solve(each, physics, portion(solving, n / len(images), (n + 1) / len(images)))
        for n, each in enumerate(images)
    ]
    metrics = assess(
        references,
        other,
        solved=[each.solutions for each in solved],
        max_lag=options.max_lag,
        warnings=[*warnings, *solved[0].solutions.notes],
        progress=portion(job.progress, solved_at, 0.9),
    )
    rows = arrange(references.images, {"Compared": other} if other else {})
    job.resolve(max_lag=len(metrics.reference.phases[0].s2["x"]) - 1)
    result = DescriptionResult(
        **dict(publish(job, metrics, rows, solved[0].fields or solved[-1].fields)),
        **to_jsonable_python(solved[0].solutions),
        phases=to_jsonable_python(list_phases(references.first, references.fractions.tolist())),
        segmentation=job.resource(image_id).meta["segmentation"],
    )
    return result, list(statistics_steps(metrics))
