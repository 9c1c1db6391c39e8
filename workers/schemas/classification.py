"""Classify one micrograph, or a batch."""

from pydantic import BaseModel, Field

from workers.schemas.base import JobOptions
from workers.schemas.images import ReadingOptions

SHIPPED_CLASSIFIER = "dendrites"
CLASSIFIER_FILE = "classifier.npz"
IMAGE_FILE = "image"
HEAT_MAP_FILE = "heat-map.png"


class BatchOptions(JobOptions):
    classifier_id: str = Field(SHIPPED_CLASSIFIER, max_length=100, examples=[SHIPPED_CLASSIFIER])
    threshold: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="Of two classes, the positive one is the label from this probability up. "
        "Of more, a best probability below it is uncertain. 0.5 by default.",
    )


class ClassifyOptions(BatchOptions):
    heat_map: bool = Field(False, description="Also draw where the evidence lies.")
    reading: ReadingOptions | None = None


class Classification(BaseModel):
    job_id: str
    classifier_id: str
    label: str
    probabilities: dict[str, float] = Field(description="Calibrated, by class name.")
    uncertain: bool = Field(description="A close call, or an image unlike the training set.")
    reasons: list[str] = Field(description="Why it is uncertain.")
    threshold: float
    notes: list[str] = Field(description="How the file was read.")
    heat_map_url: str | None
