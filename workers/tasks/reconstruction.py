"""Trains a generator or takes a saved one, draws and measures samples in parts, and reports."""

import math
from dataclasses import replace
from functools import partial

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from models.batches import assess_batch, assess_drawn, influence_of, is_checked, probe_first, reference_share
from models.comparison.metrics import SampleMetrics
from models.estimates import Response
from models.io.export import read_sample
from models.material import Material
from models.progress import portion
from models.properties.fields import fields_from_bytes, fields_to_bytes
from models.properties.solving import solve
from models.reconstruction import catalogue
from models.reconstruction.method import SampleRequest, sample_like
from models.reports.report import SAMPLES_SHOWN, arrange
from models.reports.statistics_methods import reconstruction_steps, statistics_steps
from models.requests import Header
from models.surveys.fields import Field
from workers.context import JobContext, Split
from workers.microstructure.artifacts import add_exports, add_image
from workers.microstructure.findings import publish
from workers.microstructure.generators import LoadedGenerator, prepare, train_and_store
from workers.microstructure.loading import list_phases
from workers.microstructure.methods import add_methods, segmenting_step
from workers.microstructure.plan import exporting_of, physics_of
from workers.schemas.export import sample_stem
from workers.schemas.reconstruction import ReconstructionOptions, ReconstructionResult
from workers.surveying.measuring import measure_entry
from workers.surveying.plan import SurveyPlan, plan_samples
from workers.surveying.publishing import report_survey
from workers.tasks import description

MOST_PARTS = 64
LEAST_PART_PIXELS = 2**17
MEASURED = TypeAdapter(list[SampleMetrics])
RESPONSES = TypeAdapter(dict[str, Response])
RESPONSES_FILE, FIELDS_FILE = "responses.json", "fields.npz"


def warm_up() -> None:
    description.warm_up()
    catalogue.warm_up()


def run(job: JobContext) -> Split:
    options = ReconstructionOptions.model_validate(job.options)
    trained_at = 0.0 if options.generator_id else _training_share(options)
    generator_id = options.generator_id or train_and_store(job, options, portion(job.progress, 0, trained_at))
    _, request = prepare(job, options, generator_id)
    meta = job.resource(generator_id).meta
    job.resolve(method=meta["method"], shape=list(request.shape), phase_fractions=request.phase_fractions)
    if meta["method"] == "paper":
        job.resolve(paper=meta["settings"])
    size = max(math.ceil(options.count / MOST_PARTS), math.ceil(LEAST_PART_PIXELS / math.prod(request.shape)))
    parts = [[first, min(first + size, options.count)] for first in range(0, options.count, size)]
    return Split(parts, carried=generator_id, progress=(trained_at, 0.95))


def part(job: JobContext) -> None:
    options = ReconstructionOptions.model_validate(job.options)
    generator, request = prepare(job, options, job.carried)
    indices, physics = range(*job.part), physics_of(options)
    drawn_at, solved_at = (0.8, 0.8) if physics.is_empty else (0.3, 0.9)
    measured, plan = [], _survey_plan(job, options, generator, request)
    for done, index in enumerate(indices):
        progress = portion(job.progress, done / len(indices), (done + 1) / len(indices))
        stem, assessor = sample_stem(index), generator.assessor(portion(progress, 0, 0))
        drawn = generator.model.draw(
            generator.references.first, request, index, portion(progress, 0, drawn_at)
        )
        solving = portion(progress, drawn_at, solved_at)
        solved = solve(drawn.material, physics, portion(solving, 0, 1 if index else 1 / 3))
        if index == 0:
            checked, rest = is_checked(generator.references, request), portion(solving, 1 / 3, 1)
            responses = probe_first(
                assessor,
                drawn.material,
                solved.solutions,
                request,
                physics,
                options.count,
                rest,
                checked=checked,
            )
            job.add_artifact(RESPONSES_FILE, RESPONSES.dump_json(responses), keep=False)
            job.add_artifact(FIELDS_FILE, fields_to_bytes(solved.fields), keep=False)
        found = assess_drawn(
            assessor, stem, drawn, request, solved.solutions, portion(progress, solved_at, 1)
        )
        add_image(job, found.name, drawn.material)
        if found.unsmoothed and drawn.unsmoothed:
            add_image(job, found.unsmoothed.name, drawn.unsmoothed)
        if options.export:
            exporting = exporting_of(options.export, options.stiffness)
            add_exports(job, stem, drawn.material, exporting, portion(progress, 1, 1), done=[found.name])
        if plan:
            load = partial(Field, replace(drawn.material, objects=None))
            measure_entry(job, plan, index, load, progress=portion(progress, 1, 1))
        measured.append(found)
    job.add_artifact(_measurements(indices.start), MEASURED.dump_json(measured), keep=False)


def gather(job: JobContext) -> ReconstructionResult:
    options = ReconstructionOptions.model_validate(job.options)
    generator, request = prepare(job, options, job.carried)
    references, meta, shape = generator.references, job.resource(job.carried).meta, request.shape
    samples: list[SampleMetrics] = []
    while len(samples) < options.count:
        samples += MEASURED.validate_json(job.read_artifact(_measurements(len(samples))))
    settings = to_jsonable_python(generator.model.summary(request))
    metrics = assess_batch(
        generator.assessor(portion(job.progress, 0, 0.3)),
        samples,
        request,
        physics_of(options),
        responses=RESPONSES.validate_json(job.read_artifact(RESPONSES_FILE)),
        start=settings.pop("start", None),
        influence=influence_of(meta["method"], settings.get("smoothed", True)),
        warnings=meta["warnings"],
        progress=portion(job.progress, 0.3, 0.9),
    )
    shown = _first_samples(job, references.first, samples)
    fields = fields_from_bytes(job.read_artifact(FIELDS_FILE))
    result = ReconstructionResult(
        **dict(publish(job, metrics, arrange(references.images, shown), fields)),
        estimates=to_jsonable_python(metrics.estimates),
        generator_id=job.carried,
        method=meta["method"],
        shape=list(shape),
        count=options.count,
        samples=[sample.name for sample in samples],
        phases=list_phases(references.first, references.fractions.tolist()),
        segmentation=meta["segmentation"],
        settings=settings,
        start=to_jsonable_python(metrics.start),
        slice_spacing_m=next(iter(shown.values())).slice_spacing_m,
    )
    steps = [segmenting_step(meta["segmentation"]["method"], len(references.images))]
    steps += [*reconstruction_steps(metrics, meta["method"], shape), *statistics_steps(metrics)]
    if plan := _survey_plan(job, options, generator, request):
        surveyed = report_survey(job, plan, steps, result, reference_share(metrics, references))
        return ReconstructionResult.model_validate(surveyed)
    add_methods(job, steps)
    return result


def _survey_plan(
    job: JobContext, options: ReconstructionOptions, generator: LoadedGenerator, request: SampleRequest
) -> SurveyPlan | None:
    if not options.measures_objects:
        return None
    first = generator.references.first
    sample = replace(Header.of("sample", first), shape=request.shape)
    return plan_samples(options, options.count, sample, first.phase_names, job.settings.worker_memory_bytes)


def _training_share(options: ReconstructionOptions) -> float:
    """Training takes about as long as drawing a million pixels."""
    millions = options.count * math.prod(options.shape or (256, 256)) / 1e6
    return max(0.05, 0.9 / (1 + millions))


def _measurements(first_index: int) -> str:
    return f"measurements-{first_index}.json"


def _first_samples(job: JobContext, reference: Material, samples: list[SampleMetrics]) -> dict[str, Material]:
    """Those that the report has room for, by their titles."""
    steps = [step for sample in samples for step in (sample.unsmoothed, sample) if step]
    return {
        step.name.removesuffix(".tif"): sample_like(
            reference, read_sample(job.read_artifact(step.name), reference.values).labels
        )
        for step in steps[: SAMPLES_SHOWN[len(samples[0].shape)]]
    }
