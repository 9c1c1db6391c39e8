"""Every kind of job. Its task is the module of the same name in workers/tasks."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from workers.schemas import (
    classification,
    description,
    export,
    reconstruction,
    study,
    training,
    training_results,
)


@dataclass(frozen=True)
class JobKind:
    options: type[BaseModel]
    result: type[BaseModel]
    warmed_on: Literal["long", "short", "image"] | None = None
    """The queue whose workers call the task's `warm_up()` before they take jobs."""


KINDS = {
    "reconstruction": JobKind(
        reconstruction.ReconstructionOptions, reconstruction.ReconstructionResult, warmed_on="long"
    ),
    "study": JobKind(study.StudyOptions, study.StudyResult),
    "description": JobKind(description.DescriptionOptions, description.DescriptionResult, warmed_on="short"),
    "export": JobKind(export.ExportOptions, export.ExportResult),
    "classification": JobKind(
        classification.ClassifyOptions, classification.ClassificationResult, warmed_on="short"
    ),
    "classification_batch": JobKind(classification.BatchOptions, classification.BatchResult),
    "training": JobKind(training.TrainingOptions, training_results.TrainingResult),
    "selector_comparison": JobKind(training.ComparisonOptions, training_results.ComparisonResult),
}

WARMED_ON = {name: kind.warmed_on for name, kind in KINDS.items() if kind.warmed_on} | {"image": "image"}
"""Also for the tasks that requests call and wait for, which are no kinds of job."""
