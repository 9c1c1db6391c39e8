"""Every kind of job. Its task is the module of the same name in workers/tasks."""

from dataclasses import dataclass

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


KINDS = {
    "reconstruction": JobKind(reconstruction.ReconstructionOptions, reconstruction.ReconstructionResult),
    "study": JobKind(study.StudyOptions, study.StudyResult),
    "description": JobKind(description.DescriptionOptions, description.DescriptionResult),
    "export": JobKind(export.ExportOptions, export.ExportResult),
    "classification": JobKind(classification.ClassifyOptions, classification.ClassificationResult),
    "classification_batch": JobKind(classification.BatchOptions, classification.BatchResult),
    "training": JobKind(training.TrainingOptions, training_results.TrainingResult),
    "selector_comparison": JobKind(training.ComparisonOptions, training_results.ComparisonResult),
}
