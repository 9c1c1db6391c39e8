"""Publishes what was measured: metrics.json, metrics.csv and report.png."""

from collections.abc import Sequence
from typing import Any

from workers.context import JobContext
from workers.microstructure.artifacts import to_json
from workers.microstructure.report import Panel, draw_report
from workers.microstructure.table import metrics_table


def publish(job: JobContext, metrics: dict[str, Any], rows: Sequence[Sequence[Panel]]) -> dict[str, Any]:
    """Store the three files, and return the headlines for the job's result."""
    job.progress("reporting", 0.9)
    job.add_artifact("metrics.json", to_json(metrics | {"provenance": job.provenance()}))
    job.add_artifact("metrics.csv", metrics_table(metrics))
    job.add_artifact("report.png", draw_report(metrics, rows))
    return {
        key: metrics[key] for key in ("summary", "verdict", "verdicts", "copied", "warnings", "pixel_size_m")
    }


def segmentation_warnings(job: JobContext, image_ids: Sequence[str]) -> list[str]:
    found = [job.resource(image_id).meta["segmentation"]["warnings"] for image_id in image_ids]
    return list(dict.fromkeys(warning for warnings in found for warning in warnings))
