"""Draws and solves samples for each value of one option. Each sample is a part, for any worker."""

from dataclasses import dataclass

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from models.batches import batch_notes, probe_first
from models.estimates import Response, Values, estimate, values_of
from models.io.export import coarsen
from models.progress import portion
from models.properties.solving import solve
from models.reports.figures import render_all
from models.reports.statistics_methods import estimate_steps, property_steps
from models.reports.studies import draw_study, study_tables
from models.studies import Step, in_drawn_pixels, is_extrapolated, representative_sides, size_sentence
from workers.context import JobContext, Split
from workers.microstructure.artifacts import add_exports, add_image
from workers.microstructure.generators import prepare, train_and_store
from workers.microstructure.methods import add_methods, segmenting_step
from workers.microstructure.plan import exporting_of, physics_of
from workers.schemas.export import sample_stem
from workers.schemas.study import Representative, StudyOptions, StudyResult

TRAINED_AT = 0.1


@dataclass(frozen=True)
class Outcome:
    shape: tuple[int, ...]
    fractions: list[float]
    values: Values
    responses: dict[str, Response]


OUTCOME = TypeAdapter(Outcome)


def run(job: JobContext) -> Split:
    options = StudyOptions.model_validate(job.options)
    steps = options.steps()
    generator_id = options.generator_id or train_and_store(
        job, steps[0][0], portion(job.progress, 0, TRAINED_AT)
    )
    job.resolve(method=job.resource(generator_id).meta["method"])
    parts = [[step, index] for step in range(len(steps)) for index in range(options.count)]
    return Split(parts, carried=generator_id, progress=(TRAINED_AT, 0.97))


def part(job: JobContext) -> object:
    (step, index), study = job.part, StudyOptions.model_validate(job.options)
    (options, factor), physics = study.steps()[step], physics_of(study)
    generator, request = prepare(job, options, job.carried)
    # Sizes are compared as independent pieces. Elsewhere, the same samples in each step show a trend best.
    number = index + step * study.count * (study.vary.name == "shape")
    drawn = generator.model.draw(generator.references.first, request, number, portion(job.progress, 0, 0.4))
    sample, stem = coarsen(drawn.material, factor), f"step-{step:02d}-{sample_stem(index)}"
    add_image(job, f"{stem}.tif", sample)
    if options.export:
        add_exports(
            job,
            stem,
            sample,
            exporting_of(options.export, options.stiffness),
            portion(job.progress, 0.4, 0.4),
            [f"{stem}.tif"],
        )
    solved_at, responses = 1.0 if index else 0.6, {}
    solved = solve(sample, physics, portion(job.progress, 0.4, solved_at)).solutions
    if index == 0:
        assessor, rest = generator.assessor(portion(job.progress, 0.6, 0.6)), portion(job.progress, 0.6, 1)
        responses = probe_first(assessor, sample, solved, request, physics, study.count, rest, checked=False)
    values = in_drawn_pixels(values_of(solved), 1 if sample.pixel_size_m else factor)
    return to_jsonable_python(
        Outcome(
            request.shape, list(request.phase_fractions or generator.references.fractions), values, responses
        )
    )


def gather(job: JobContext) -> StudyResult:
    options = StudyOptions.model_validate(job.options)
    generator, request = prepare(job, options.steps()[0][0], job.carried)
    first, meta, varied = generator.references.first, job.resource(job.carried).meta, options.vary.name
    outcomes = [OUTCOME.validate_python(each) for each in job.part_results]
    steps = [
        _step(outcomes[number * options.count :][: options.count], factor)
        for number, (_, factor) in enumerate(options.steps())
    ]
    summary, sides = f"{options.count} samples were solved for each of {len(steps)} values of {varied}.", {}
    if varied == "shape":
        sides = representative_sides(steps, options.tolerance) if options.scatter == "natural" else {}
        summary = size_sentence(sides, steps, options.tolerance)
    unit = "m" if first.pixel_size_m else "px"
    figure = draw_study(steps, varied, first.phase_names, unit, sides)
    files = study_tables(steps, unit) | render_all("study", figure, list({"svg", *options.report_formats}))
    for name, content in files.items():
        job.add_artifact(name, content)
    segmenting = segmenting_step(meta["segmentation"]["method"], len(generator.references.images))
    add_methods(job, [segmenting, *property_steps(physics_of(options).asked), *estimate_steps()])
    assessor = generator.assessor(portion(job.progress, 0.5, 0.5))
    return StudyResult(
        summary=summary,
        generator_id=job.carried,
        varied=varied,
        steps=to_jsonable_python(steps),
        representative=_representative(sides, steps, options.tolerance, first.pixel_size_m),
        warnings=[
            *meta["warnings"],
            *batch_notes(generator.references, request, physics_of(options)),
            *assessor.representativeness.messages,
        ],
        pixel_size_m=first.pixel_size_m,
    )


def _step(outcomes: list[Outcome], factor: int) -> Step:
    values, fractions = [each.values for each in outcomes], np.round(outcomes[0].fractions, 6).tolist()
    return Step(outcomes[0].shape, factor, fractions, values, estimate(values, outcomes[0].responses))


def _representative(
    sides: dict[str, int | None], steps: list[Step], tolerance: float, pixel_size_m: float | None
) -> Representative | None:
    known = {name: side for name, side in sides.items() if side}
    if not known or len(known) < len(sides):
        return None
    side = max(known.values())
    return Representative(
        tolerance=tolerance,
        side_px=side,
        side_m=pixel_size_m and side * pixel_size_m,
        extrapolated=is_extrapolated(side, steps),
        by_property=known,
    )
