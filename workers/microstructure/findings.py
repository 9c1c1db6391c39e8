"""Publishes what was measured: metrics.json, the tables and the report."""

from collections.abc import Mapping, Sequence

from pydantic_core import to_json

from models.comparison.metrics import Metrics
from models.properties.fields import FieldSlice
from models.reports.figures import render_all
from models.reports.metrics_table import metrics_table
from models.reports.report import Picture, draw_report
from models.reports.tidy import tidy_tables
from workers.context import JobContext
from workers.schemas.findings import Findings, Reporting


def publish(
    job: JobContext, metrics: Metrics, rows: Sequence[Sequence[Picture]], fields: Mapping[str, FieldSlice]
) -> Findings:
    """Store the files, and return the headlines for the job's result."""
    job.progress("reporting", 0.9)
    job.add_artifact("metrics.json", to_json(vars(metrics) | {"provenance": job.provenance()}))
    job.add_artifact("metrics.csv", metrics_table(metrics))
    formats = Reporting.model_validate(job.options, extra="ignore").report_formats
    files = tidy_tables(metrics) | render_all("report", draw_report(metrics, rows, fields), formats)
    for name, content in files.items():
        job.add_artifact(name, content)
    return Findings.model_validate(metrics, from_attributes=True)


def segmentation_warnings(job: JobContext, image_ids: Sequence[str]) -> list[str]:
    found = [job.resource(image_id).meta["segmentation"]["warnings"] for image_id in image_ids]
    return list(dict.fromkeys(warning for warnings in found for warning in warnings))
