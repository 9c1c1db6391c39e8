"""metrics.csv: the single numbers of metrics.json, with a row per sample."""

import csv
import io

from models.comparison.metrics import Measured, Metrics, SampleMetrics
from models.measures import BY_NAME, Property

Row = dict[str, str | float | None]


def metrics_table(metrics: Metrics) -> bytes:
    """One row per sample or, where there is none, for the reference. It holds no text of the user's."""
    unit = metrics.length_unit
    rows = [_judged(each) | _numbers(each, unit) | _errors(each) for each in metrics.samples]
    rows = rows or [{"name": "reference", **_numbers(metrics.reference, unit)}]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _judged(sample: SampleMetrics) -> Row:
    row: Row = {"name": sample.name, "verdict": sample.verdict, "copied_share": sample.copied.share}
    for name, judged in sample.verdicts.items():
        row |= {f"{name}_verdict": judged.verdict, f"{name}_deviation": judged.deviation}
    return row


def _errors(sample: SampleMetrics) -> Row:
    row: Row = {}
    for index, errors in enumerate(sample.paper_errors):
        row |= {f"phase_{index}_fraction_error": errors.phase_fraction, f"phase_{index}_s2_error": errors.s2}
    return row


def _numbers(found: Measured, unit: str) -> Row:
    row: Row = {f"interface_density_per_{unit}": found.interface_density}
    for name, values in found.measures.items():
        measure = BY_NAME[name]
        column = measure.column_name(unit)
        if isinstance(measure, Property):
            pairs = zip(measure.labels, values, strict=True)
            row |= {f"{column}_{of}": value for of, value in pairs if "z" not in of or len(found.shape) == 3}
        else:
            row |= {f"phase_{index}_{column}": value for index, value in enumerate(values)}
    for index, phase in enumerate(found.phases):
        own = {
            "clusters": phase.clusters.count,
            **{f"mean_chord_{axis}_{unit}": mean for axis, mean in phase.chord_lengths.mean.items()},
            **{f"percolates_{axis}": spans for axis, spans in phase.percolates.items()},
        }
        row |= {f"phase_{index}_{name}": value for name, value in own.items()}
    for interface in found.interfaces:
        first, second = interface.phases
        row[f"specific_area_{first}_{second}_per_{unit}"] = interface.specific_area
    return row
