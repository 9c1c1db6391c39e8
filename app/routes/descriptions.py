"""Statistics of uploaded images."""

from fastapi import APIRouter

from app.documents import Job
from app.segmented import SegmentedImages
from app.workspace import CurrentWorkspace
from workers.microstructure.memory import check_memory
from workers.microstructure.plan import plan_description
from workers.schemas.description import DescriptionOptions

router = APIRouter(tags=["descriptions"])

SHORT_JOB_PIXELS = 2**22
SHORT_TRANSPORT_PIXELS = 2**19


@router.post("/v1/descriptions", status_code=202)
def describe(options: DescriptionOptions, space: CurrentWorkspace) -> Job:
    """Measure an image or volume and, with `compare_image_id`, judge a second one against it.

    The job gives `metrics.json`, `metrics.csv` and `report.png`.
    """
    images = SegmentedImages(space, options.resource_ids)
    material, other = plan_description(options, images.load)
    measured = material.references if other is None else [*material.references, other]
    for labels in measured:
        check_memory(labels.shape, material, space.settings.worker_memory_bytes, options.transport)
    most = SHORT_TRANSPORT_PIXELS if options.transport else SHORT_JOB_PIXELS
    is_short = sum(labels.size for labels in measured) <= most
    return space.submit("description", options, uses=images.resources, queue="short" if is_short else "long")
