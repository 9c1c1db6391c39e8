"""Samples and images in the formats of viewers and solvers."""

import json

from fastapi import APIRouter

from app.documents import Job
from app.segmented import SegmentedImages
from app.workspace import CurrentWorkspace, Workspace
from models.errors import InputError
from models.handover.checks import check_export
from models.memory import check_memory
from store.files import stored_files
from workers.microstructure.headers import image_header
from workers.microstructure.made import Made
from workers.microstructure.plan import exporting_of, physics_of_export
from workers.schemas.export import SAMPLE_FILE, SAMPLE_RESULT_FILE, ExportOptions, sample_stem

router = APIRouter(tags=["exports"])

SHORT_JOB_PIXELS = 2**19


@router.post("/v1/exports", status_code=202)
def export(options: ExportOptions, space: CurrentWorkspace) -> Job:
    """Write a reconstruction's sample, or a segmented image, for a viewer, DAMASK, Abaqus or PyBaMM."""
    uses = SegmentedImages(space, [] if options.image_id is None else [options.image_id]).resources
    made, files = (None, None) if uses else _sample(space, options)
    header = made.header if made else image_header(uses[0])
    exporting = exporting_of(options, made and made.options.get("stiffness"))
    check_export(header, exporting, len(header.values))
    if not (physics := physics_of_export(exporting, len(header.values))).is_empty:
        coarse = [side // options.coarsen for side in header.shape]
        check_memory(coarse, [header], space.settings.worker_memory_bytes, physics)
    is_short = header.size <= SHORT_JOB_PIXELS
    return space.submit("export", options, uses=uses, files=files, queue="short" if is_short else "long")


def _sample(space: Workspace, options: ExportOptions) -> tuple[Made, dict[str, bytes]]:
    """The job's result, and a copy of the sample's files, so that the job may be deleted meanwhile."""
    job = space.store.jobs.get(space.owner, options.job_id or "")
    if job.kind != "reconstruction" or job.state != "succeeded":
        raise InputError(f"Job {job.id} is not a reconstruction that has succeeded.")
    if options.sample >= job.result["count"]:
        raise InputError(
            f"Job {job.id} has the samples 0 to {job.result['count'] - 1}, not {options.sample}."
        )
    tiff = space.store.files.read(stored_files(job.artifacts)[f"{sample_stem(options.sample)}.tif"])
    return Made.model_validate(job.result), {
        SAMPLE_FILE: tiff,
        SAMPLE_RESULT_FILE: json.dumps(job.result).encode(),
    }
