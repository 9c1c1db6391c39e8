"""What was measured of a reference and its samples, with a row for each number, for plotting."""

from collections.abc import Iterator, Sequence

from models.comparison.metrics import Measured, Metrics
from models.estimates import ROWS
from models.measures import BY_NAME, Property
from models.reports.report import CURVES, MOST_PLOTTED
from models.reports.tables import TIDY_COLUMNS, write_table

Rows = Iterator[Sequence[object]]


def tidy_tables(metrics: Metrics) -> dict[str, bytes]:
    estimates = [
        (name, found.value, found.low, found.high, ROWS[name].unit_in(metrics.length_unit))
        for name, found in metrics.estimates.items()
    ]
    return ({"estimates.csv": write_table(TIDY_COLUMNS, estimates)} if estimates else {}) | {
        "statistics.csv": write_table(
            ("of", "phase", "axis", "quantity", "value", "unit"), _numbers(metrics)
        ),
        "curves.csv": write_table(
            ("of", "phase", "curve", "length", "length_unit", "value"), _curves(metrics)
        ),
    }


def _named(metrics: Metrics) -> list[tuple[str, Measured]]:
    return [("reference", metrics.reference), *((sample.name, sample) for sample in metrics.samples)]


def _numbers(metrics: Metrics) -> Rows:
    for of, found in _named(metrics):
        for name, values in found.measures.items():
            measure = BY_NAME[name]
            unit = measure.unit_in(metrics.length_unit)
            by_phase = [(phase.name, None) for phase in metrics.reference.phases]
            places = [(None, axis) for axis in measure.labels] if isinstance(measure, Property) else by_phase
            for place, value in zip(places, values, strict=True):
                if value is not None:
                    yield of, *place, name, value, unit


def _curves(metrics: Metrics) -> Rows:
    """Those that the report draws."""
    for of, found in _named(metrics)[: 1 + MOST_PLOTTED]:
        for phase, named in zip(found.compared.phases, metrics.reference.phases, strict=True):
            for title, curve in CURVES.items():
                lengths, values = curve(found.compared, phase)
                for length, value in zip(lengths.tolist(), values.tolist(), strict=True):
                    yield of, named.name, title, length, metrics.length_unit, value
