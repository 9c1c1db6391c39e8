"""Pools the fields of a survey, and stores its tables, its figure and its report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic_core import to_jsonable_python

from models.errors import InputError
from models.reports.figures import render_all
from models.reports.methods import Step
from models.reports.surveying import report
from models.reports.surveying.methods import survey_steps
from models.reports.surveying.tables import object_rows, survey_tables
from models.reports.surveying.wording import Units, list_warnings, summarise
from models.reports.tables import TableFile
from models.surveys.pooling import Identity, Survey, pool_survey, with_reference_doubt
from models.surveys.quantities import GRAINS, PARTICLES, Quantity, fraction_name
from models.surveys.records import Record
from workers.context import JobContext
from workers.microstructure.methods import add_methods
from workers.schemas import survey as schemas
from workers.schemas.findings import Findings
from workers.surveying.measuring import Files
from workers.surveying.plan import SurveyPlan

TITLE = "Microstructure measurements"


def report_survey(
    job: JobContext,
    plan: SurveyPlan,
    steps: Sequence[Step],
    findings: Findings | None = None,
    reference_share: float | None = None,
) -> dict[str, object]:
    """The job's result: the survey's, joined to any other `findings`. `steps` came before it.

    For `reference_share`, see `with_reference_doubt`.
    """
    survey = _pool(job, plan)
    if reference_share:
        survey = with_reference_doubt(survey, reference_share)
    if plan.request.particles:
        job.resolve(particles=vars(plan.request.particles))
    surveyed = _publish(job, plan, survey, add_methods(job, [*steps, *survey_steps(survey)]))
    summary, warnings = summarise(survey), list_warnings(survey)
    if findings:
        summary = f"{findings.summary} {summary}"
        warnings = [*findings.warnings, *(each for each in warnings if each not in findings.warnings)]
    else:
        sizes = {row.record.pixel_size_m for row in survey.rows if not row.record.error}
        common = sizes.pop() if len(sizes) == 1 else None
        findings = Findings(
            summary="",
            verdict=None,
            verdicts=None,
            copied=None,
            measures={},
            warnings=[],
            pixel_size_m=common,
        )
    phases = {"phases": list(_pooled_phases(survey))}
    estimates = getattr(findings, "estimates", {}) | surveyed.estimates
    joined = {"summary": summary, "warnings": warnings, "estimates": estimates}
    return phases | dict(findings) | dict(surveyed) | joined


def _pool(job: JobContext, plan: SurveyPlan) -> Survey:
    """Also stores the tables of objects, which are too long to be held for all fields at once."""
    fields, tables = [], dict[str, TableFile]()
    for index, entry in enumerate(plan.entries):
        job.progress("reporting", 0.9)
        identity = Identity(entry.key, entry.name, entry.specimen, entry.image_id)
        record = Record(entry.error)
        if not entry.error:
            record = Record.from_bytes(job.read_artifact(Files.of(plan, index).record))
        for name, columns in record.tables.items():
            if name not in tables:
                header = ["image", "specimen", *columns, "length_unit"]
                tables[name] = TableFile(job.scratch / f"{name}.csv", header)
            tables[name].add(object_rows(identity, columns, plan.standard.length_unit))
        fields.append((identity, replace(record, tables=record.sizes_only)))
    if all(record.error for _, record in fields):
        raise InputError(fields[0][1].error)
    for listed, table in tables.items():
        job.add_artifact(f"{listed}.csv", table.finish())
    return pool_survey(fields, plan.request, plan.standard)


def _publish(job: JobContext, plan: SurveyPlan, survey: Survey, methods: str) -> schemas.Surveyed:
    files = [None if row.record.error else Files.of(plan, index) for index, row in enumerate(survey.rows)]
    shown = [
        (row.identity.name, name)
        for row, own in zip(survey.rows, files, strict=True)
        for name in (own.overlays.values() if own else ())
    ]
    pictures = [(title, job.read_artifact(name)) for title, name in shown[: report.MOST_PICTURES]]
    figure = report.draw_figure(survey, pictures[0] if pictures else None)
    written = survey_tables(survey) | render_all("survey", figure, ("png", "svg"))
    written["survey.pdf"] = report.write_report(
        survey, job.options["name"] or TITLE, figure, pictures, methods
    )
    written[schemas.TABLE_FILE] = _table(survey, files).model_dump_json().encode()
    for name, content in written.items():
        job.add_artifact(name, content)
    return _findings(survey)


def _pooled_phases(survey: Survey) -> Iterator[schemas.MeasuredPhase]:
    for phase, (name, value) in enumerate(zip(survey.standard.names, survey.standard.values, strict=True)):
        if found := survey.overall.estimates.get(fraction_name(phase)):
            yield schemas.MeasuredPhase(
                name=name, value=value, fraction=found.value, low=found.low, high=found.high
            )


def _table(survey: Survey, files: Sequence[Files | None]) -> schemas.SurveyTable:
    images = [
        {
            **vars(row.identity),
            **vars(row.record),
            "estimates": row.estimates,
            "overlays": own.overlays if own else {},
            "marks": own.marks if own and own.overlays else None,
        }
        for row, own in zip(survey.rows, files, strict=True)
    ]
    table = {"images": images, "specimens": survey.specimens}
    return schemas.SurveyTable.model_validate(table, from_attributes=True)


def _findings(survey: Survey) -> schemas.Surveyed:
    request, counts, sizes = survey.request, survey.overall.counts, survey.sizes
    estimates = to_jsonable_python(survey.overall.estimates)

    def those_of(quantities: Sequence[Quantity]) -> dict[str, object]:
        return {row.name: estimates.get(row.name) for row in quantities}

    found = {"estimates": estimates, "arm_spacing": estimates.get("arm_spacing"), "survey": _overview(survey)}
    if request.particles:
        found["particles"] = those_of(PARTICLES) | {
            "phase": request.particles.phase,
            "count": counts["particles"],
            "percentiles_by_number": sizes and sizes.by_number,
            "percentiles_by_size": sizes and sizes.by_size,
        }
    if request.grains:
        found["grains"] = those_of(GRAINS) | {"count": counts["grains"]}
    return schemas.Surveyed.model_validate(found)


def _overview(survey: Survey) -> schemas.Overview:
    units = Units.of(survey)
    quantities = [
        schemas.Quantity(
            name=row.name,
            title=row.title,
            unit=row.unit_in(survey.length_unit),
            headline=row.headline,
            shown_unit=units.unit(row),
            factor=units.factor(row),
        )
        for row in survey.quantities
    ]
    return schemas.Overview(
        images=survey.overall.images,
        failed=len(survey.failed),
        specimens=len(survey.specimens),
        length_unit=survey.standard.length_unit,
        quantities=quantities,
    )
