"""Statistics, particles, grains and arm spacing of images and samples."""

import json

from fastapi import APIRouter

from app.documents import Job
from app.segmented import SegmentedImages
from app.workspace import CurrentWorkspace, Workspace
from models.errors import InputError
from models.memory import check_memory
from models.requests import check_mask_shape
from workers.microstructure.headers import image_header
from workers.microstructure.made import Made
from workers.microstructure.plan import Source, check_description, physics_of
from workers.schemas.description import DescriptionOptions
from workers.schemas.export import SAMPLE_RESULT_FILE
from workers.schemas.survey import Measuring, Striking
from workers.surveying.plan import SurveyPlan, gives_statistics, plan_images, plan_made

router = APIRouter(tags=["descriptions"])

SHORT_JOB_PIXELS = 2**22
SHORT_TRANSPORT_PIXELS = 2**19
SHORT_SOLVED_PIXELS = 2**15
COPIED_FIELD_PIXELS = 2**14
"""Copying a field's files from an earlier job takes about as long as measuring this many."""


@router.post("/v1/descriptions", status_code=202)
def describe(options: DescriptionOptions, space: CurrentWorkspace) -> Job:
    """Measure an image or volume and, with `compare_image_id`, judge a second one against it.

    The job gives `metrics.json`, `metrics.csv` and `report.png`. With `image_ids`, `job_id`, `particles`,
    `grains` or `arm_spacing`, it gives `images.csv`, `specimens.csv`, overlays and `survey.pdf`.
    """
    return _submit(space, options)


@router.post("/v1/descriptions/{id}/strikes", status_code=202)
def strike_out(id: str, striking: Striking, space: CurrentWorkspace) -> Job:
    """Repeat a job's measurements, without what is struck out in one image. The earlier job stays."""
    earlier = space.store.jobs.get(space.owner, id)
    if earlier.state != "succeeded" or all(
        earlier.options.get(name) is None for name in Measuring.model_fields
    ):
        raise InputError(f"Job {earlier.id} has not measured particles, grains or arms.")
    options = dict(earlier.options)
    if earlier.kind == "reconstruction":
        options = {"job_id": earlier.id} | {name: options[name] for name in Measuring.model_fields}
    struck = (options.get("strike_out") or {}) | {striking.key: striking.model_dump(exclude={"key"})}
    options |= {"strike_out": struck, "earlier_job_id": earlier.id, "name": earlier.name}
    return _submit(space, DescriptionOptions.model_validate(options), remeasured=1)


def _submit(space: Workspace, options: DescriptionOptions, remeasured: int | None = None) -> Job:
    images, memory = space.resources("image", options.measured_ids), space.settings.worker_memory_bytes
    others = SegmentedImages(space, options.other_ids).resources
    files, plan, pixels = None, None, 0
    if options.job_id:
        made = _reconstruction(space, options.job_id)
        files = {SAMPLE_RESULT_FILE: json.dumps(made).encode()}
        plan = plan_made(options, Made.model_validate(made), memory)
    elif options.is_survey:
        plan = plan_images(options, images, memory)
    if plan:
        _check_strikes(options, plan)
        sizes = sorted((entry.pixels for entry in plan.entries), reverse=True)
        pixels = sum(sizes[:remeasured]) + COPIED_FIELD_PIXELS * len(sizes)
    if options.image_id and gives_statistics(options, images[0]):
        pixels = max(pixels, _check_statistics(space, options))
    elif options.ignore_mask_id:
        check_mask_shape(tuple(others[0].meta["shape"]), tuple(images[0].meta["shape"]))
    most = SHORT_TRANSPORT_PIXELS if options.transport else SHORT_JOB_PIXELS
    is_short = pixels <= (SHORT_SOLVED_PIXELS if options.stiffness or options.permeability else most)
    uses = list({image.id: image for image in (*images, *others)}.values())
    return space.submit("description", options, uses=uses, files=files, queue="short" if is_short else "long")


def _check_statistics(space: Workspace, options: DescriptionOptions) -> int:
    """Returns the number of pixels to describe."""
    images = SegmentedImages(space, [*options.measured_ids, *options.other_ids]).resources
    headers = {image.id: image_header(image) for image in images}
    reference = Source(images[0].id, [options.ignore_mask_id]).header(headers.__getitem__)
    other = headers.get(options.compare_image_id or "")
    check_description(options, reference, other)
    measured = [reference, other] if other else [reference]
    for image in measured:
        check_memory(image.shape, [reference], space.settings.worker_memory_bytes, physics_of(options))
    return sum(image.size for image in measured)


def _reconstruction(space: Workspace, job_id: str) -> object:
    job = space.store.jobs.get(space.owner, job_id)
    if job.kind != "reconstruction" or job.state != "succeeded":
        raise InputError(f"Job {job.id} is not a reconstruction that has succeeded.")
    return job.result


def _check_strikes(options: DescriptionOptions, plan: SurveyPlan) -> None:
    keys = {entry.key for entry in plan.entries if not entry.error}
    asked = {
        "particles": options.particles,
        "grain_boundaries": options.grains,
        "arm_rows": options.arm_spacing,
    }
    for key, struck in (options.strike_out or {}).items():
        if key not in keys:
            raise InputError(f"`strike_out` names {key!r}, which is not among the images that are measured.")
        if unasked := [kind for kind, numbers in struck if numbers and asked[kind] is None]:
            raise InputError(f"`strike_out` names {unasked[0]}, which this job does not measure.")
