"""Reconstruction jobs, and the generators that they save."""

from collections.abc import Sequence
from dataclasses import replace

from fastapi import APIRouter

from app.documents import Job
from app.routes.resources import add_resource_routes
from app.segmented import SegmentedImages
from app.workspace import CurrentWorkspace, Workspace
from models.io.export import check_coarsening
from models.memory import DRAWING_BYTES_PER_PIXEL, check_memory
from models.requests import Header
from store.resources import Resource
from workers.microstructure import plan
from workers.microstructure.headers import generator_headers, image_header
from workers.schemas.reconstruction import GeneratorDocument, ReconstructionOptions, Sampling
from workers.schemas.study import StudyOptions
from workers.surveying.plan import plan_samples

router = APIRouter(tags=["reconstruction"])


@router.post("/v1/reconstructions", status_code=202)
def reconstruct(options: ReconstructionOptions, space: CurrentWorkspace) -> Job:
    """Make new images or volumes with the statistics of a reference.

    The job gives `sample-000.tif` and on, `metrics.json`, `metrics.csv` and `report.png`. Its result
    holds `generator_id`, with which later jobs make more samples without training.
    """
    uses, method, (sample,) = _check(space, options, [(options, 1)])
    if options.measures_objects:
        plan_samples(options, 1, sample, (), space.settings.worker_memory_bytes)
    return space.submit("reconstruction", plan.tiled_if_solved_so(options, method), uses=uses)


@router.post("/v1/studies", status_code=202)
def study(options: StudyOptions, space: CurrentWorkspace) -> Job:
    """Follow a property over the size, the resolution or the phase fractions of samples.

    The job gives `study.csv` and `study.svg`, with intervals. A study of size says what is representative.
    """
    uses, method, _ = _check(space, options, options.steps())
    return space.submit("study", plan.tiled_if_solved_so(options, method), uses=uses)


def _check(
    space: Workspace, options: Sampling, steps: Sequence[tuple[Sampling, int]]
) -> tuple[list[Resource], str, list[Header]]:
    """Refuse what cannot be done. Returns what the job uses, its method, and the samples of each step."""
    uses = SegmentedImages(space, options.image_ids).resources
    headers = {image.id: image_header(image) for image in uses}.__getitem__
    generator = space.resource("generator", options.generator_id) if options.generator_id else None
    if generator:
        references, uses = generator_headers(generator), [generator, *uses]
    else:
        references = [source.header(headers) for source in plan.reference_sources(options)]
        plan.check_learnable(references)
    kept, available, samples = plan.kept_source(options), space.settings.worker_memory_bytes, []
    for step, factor in steps:
        planned = plan.plan_reconstruction(
            step, references, kept.header(headers) if kept else None, generator
        )
        shape, fractions, physics = planned.shape, planned.phase_fractions, plan.physics_of(step)
        check_coarsening(shape, factor * (step.export.coarsen if step.export else 1))
        check_memory(shape, references, available, physics, fractions, DRAWING_BYTES_PER_PIXEL)
        if step.export:
            exported = plan.physics_of_export(plan.exporting_of(step.export), len(references[0].values))
            check_memory([side // step.export.coarsen for side in shape], references, available, exported)
        plan.check_job_size(shape, options.count * len(steps))
        samples.append(replace(references[0], shape=shape))
    return uses, planned.method, samples


add_resource_routes(router, "/v1/generators", "generator", GeneratorDocument)
