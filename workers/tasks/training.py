"""Train a classifier on a dataset, and report its held-out scores."""

from typing import Any

from models.classification.scores import score
from models.classification.training import Method, Trained, train_on_features
from models.progress import portion
from workers.classifying.figures import draw_mistakes, draw_training_report
from workers.classifying.findings import HEADLINE, held_out_table, json_file, summarise, worst_mistakes
from workers.classifying.inputs import TrainingSet, open_training_set, selector_from
from workers.context import JobContext
from workers.schemas.classification import CLASSIFIER_FILE
from workers.schemas.training import TrainingOptions, TransferOptions

XCEPTION_FILE = "weights/xception.h5"


def run(job: JobContext) -> dict[str, Any]:
    options = TrainingOptions.model_validate(job.options)
    network = options.transfer.network if options.transfer else options.backbone
    with open_training_set(job, options, network) as data:
        if options.transfer:
            trained = _fine_tune(job, options, options.transfer, data)
        else:
            trained = _train_head(job, options, data)
        job.progress("writing the report", 0.96)
        result = _report(job, data, trained)
    meta = {
        "name": options.name or job.resource(options.dataset_id).meta["name"],
        "dataset_id": options.dataset_id,
        "job_id": job.id,
        "metrics": {name: result["metrics"][name] for name in HEADLINE},
    } | {name: result[name] for name in ("classes", "positive_class", "warnings")}
    classifier = job.create_resource("classifier", meta, {CLASSIFIER_FILE: trained.classifier.to_bytes()})
    return {"classifier_id": classifier.id, **result}


def _train_head(job: JobContext, options: TrainingOptions, data: TrainingSet) -> Trained:
    extraction = 0.85 if options.selector.name == "none" else 0.3
    return train_on_features(
        data.features(job, portion(job.progress, 0, extraction)),
        data.dataset,
        data.recipe,
        Method(selector_from(options.selector), options.head),
        folds=options.folds,
        seed=job.options["seed"],
        positive_class=options.positive_class,
        progress=portion(job.progress, extraction, 0.96),
    )


def _fine_tune(
    job: JobContext, options: TrainingOptions, transfer: TransferOptions, data: TrainingSet
) -> Trained:
    from models.classification.fine_tuning import Transfer
    from models.classification.transfer import train_by_transfer

    values, own_file = transfer.model_dump(), job.settings.data_dir / XCEPTION_FILE
    if (transfer.network, transfer.weights) == ("xception", "imagenet") and own_file.exists():
        values["weights"] = str(own_file)
    settings = Transfer(**values)
    job.resolve(transfer=transfer.model_dump() | {"learning_rate": settings.rate}, backbone=None, head=None)
    return train_by_transfer(
        data.dataset,
        data.archive.read,
        data.recipe,
        data.views,
        settings,
        folds=options.folds,
        seed=job.options["seed"],
        positive_class=options.positive_class,
        progress=portion(job.progress, 0, 0.96),
    )


def _report(job: JobContext, data: TrainingSet, trained: Trained) -> dict[str, Any]:
    dataset, folds = data.dataset, len(set(trained.folds))
    job.resolve(folds=folds, positive_class=trained.classifier.positive_class)
    metrics = score(
        dataset.labels, trained.probabilities, dataset.groups, dataset.classes, job.options["seed"]
    )
    summary, mistakes = summarise(metrics, dataset, folds), worst_mistakes(dataset, trained.probabilities)
    result = {
        "classes": dataset.classes,
        "positive_class": trained.classifier.positive_class,
        "metrics": metrics,
        "features_kept": len(trained.classifier.columns),
        "worst_mistakes": mistakes,
        "summary": summary,
        "warnings": data.warnings,
    }
    curves = {"convergence": trained.convergence, "learning_curves": trained.learning_curves}
    pictures = [data.recipe.frame(data.archive.read(mistake["file"])).pixels for mistake in mistakes]
    job.add_artifact("metrics.json", json_file(result | curves | {"provenance": job.provenance()}))
    job.add_artifact("predictions.csv", held_out_table(dataset, trained))
    job.add_artifact(
        "report.png", draw_training_report(trained, dataset.labels, metrics, [summary, *data.warnings])
    )
    job.add_artifact("mistakes.png", draw_mistakes(mistakes, pictures))
    return result
