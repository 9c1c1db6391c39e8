"""The report's part on properties: each solver's field, beside the values of all samples."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from models.comparison.metrics import Measured, Metrics
from models.descriptors.tallies import Estimate
from models.measures import PROPERTIES, Property
from models.properties.fields import FieldSlice
from models.reports.colours import PALETTE

_BRIGHTEST = 99.5  # the percentile of a field at the top of its scale: corners would darken all the rest


def solved_rows(metrics: Metrics) -> list[Property]:
    """The first property of each solver that ran."""
    first = {row.solver: row for row in reversed(PROPERTIES) if row.name in metrics.measures}
    return list(reversed(first.values()))


def with_unit(row: Property, length_unit: str) -> str:
    unit = row.unit_in(length_unit).replace("^2", "²")
    return row.title[0].upper() + row.title[1:] + (f" ({unit})" if unit else "")


def show_estimate(found: Estimate) -> str:
    if found.low is None:
        return f"{found.value:.4g}"
    return f"{found.value:.4g} ({found.low:.3g} to {'any' if found.high is None else f'{found.high:.3g}'})"


def property_notes(metrics: Metrics) -> Iterator[str]:
    for row in (row for row in PROPERTIES if row.name in metrics.measures):
        finding, parts = metrics.measures[row.name], []
        if found := metrics.estimates.get(row.estimate or ""):
            parts.append(f"{show_estimate(found)}, with its 95% interval")
        for whose, values in (("reference", finding.reference), ("samples", finding.samples)):
            pairs = zip(row.labels, values or (), strict=False)
            if listed := [
                f"{label} {value:.4g}".removeprefix("all ") for label, value in pairs if value is not None
            ]:
                parts.append(f"{whose} {', '.join(listed)}")
        if parts:
            yield f"{with_unit(row, metrics.length_unit)}: {'; '.join(parts)}."


def field_colours(field: FieldSlice) -> np.ndarray:
    """(y, x, RGB), from black at 0."""
    positive = field.values[field.values > 0]
    top = np.percentile(positive, _BRIGHTEST) if positive.size else 1
    return colormaps["inferno"](field.values / top, bytes=True)[..., :3]


def plot_solved(axes: Axes, metrics: Metrics, row: Property) -> None:
    if row.solver == "drainage":
        _plot_drainage(axes, metrics)
    else:
        _plot_values(axes, metrics, row)
    axes.tick_params(labelsize=8)


def _plot_values(axes: Axes, metrics: Metrics, row: Property) -> None:
    def table(found: Sequence[Measured]) -> np.ndarray:
        values = [each.measures[row.name] for each in found if row.name in each.measures]
        return np.array(values, float).reshape(-1, len(row.labels))

    samples, reference = table(metrics.samples), table([metrics.reference])
    shown = np.flatnonzero(np.isfinite(np.vstack([samples, reference])).any(axis=0))
    places, spread = np.arange(len(shown)), np.linspace(-0.25, 0.25, len(samples) + 2)[1:-1, None]
    if found := metrics.estimates.get(row.estimate or ""):
        axes.axhline(found.value, color=PALETTE[0], linewidth=1)
        axes.axhspan(found.low or 0, found.high or found.value, color=PALETTE[0], alpha=0.15, linewidth=0)
    if len(samples):
        axes.plot(
            (places + spread).ravel(), samples[:, shown].ravel(), ".", color=PALETTE[0], label="samples"
        )
    if len(reference):
        axes.plot(places, reference[0, shown], "D", color=PALETTE[1], fillstyle="none", label="reference")
    axes.set_xticks(places, [row.labels[index] for index in shown])
    axes.set_xlim(-0.6, len(shown) - 0.4)
    axes.set_title(with_unit(row, metrics.length_unit), size=9, pad=14)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.1), ncols=2, frameon=False, fontsize=8)


def _plot_drainage(axes: Axes, metrics: Metrics) -> None:
    for found in [*metrics.samples, metrics.reference]:
        if curve := found.drainage:
            look: Mapping = {"color": PALETTE[1 if found is metrics.reference else 0], "linewidth": 1}
            axes.plot(*np.array([curve.saturations, curve.pressures or curve.diameters], float), **look)
    of = "pressure (Pa)" if metrics.pixel_size_m else "diameter (px)"
    axes.set_title(f"Drainage: {of}", size=10, pad=14)
    axes.set_xlabel("saturation", size=9, labelpad=2)
    axes.set_xlim(0, 1)
