"""A study's table and plot."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from models.estimates import MEANS, ROWS
from models.io.limits import describe_shape
from models.reports.colours import PALETTE
from models.reports.figures import label, publishable
from models.reports.properties import with_unit
from models.reports.tables import TIDY_COLUMNS, write_table
from models.studies import Step


def study_tables(steps: Sequence[Step], length_unit: str) -> dict[str, bytes]:
    """Tidy: a row for each step and estimate, and one for each sample's value."""
    fractions = [f"phase_{phase}_fraction" for phase in range(len(steps[0].phase_fractions))]
    header = ["step", "shape", "side_px", "coarsen", *fractions]
    estimates, samples = [], []
    for number, step in enumerate(steps):
        start = [number, describe_shape(step.shape), round(step.side, 2), step.coarsen, *step.phase_fractions]
        for name, found in step.estimates.items():
            unit = ROWS[name].unit_in(length_unit)
            estimates.append([*start, len(step.samples), name, found.value, found.low, found.high, unit])
            samples += [[*start, index, name, each[name], unit] for index, each in enumerate(step.samples)]
    return {
        "study.csv": write_table([*header, "samples", *TIDY_COLUMNS], estimates),
        "samples.csv": write_table([*header, "sample", "quantity", "value", "unit"], samples),
    }


@publishable()
def draw_study(
    steps: Sequence[Step],
    varied: str,
    phase_names: Sequence[str],
    length_unit: str,
    representative: Mapping[str, int | None],
) -> Figure:
    """A panel for each property's mean: its interval, and each sample."""
    names = [name for name in MEANS if any(name in step.estimates for step in steps)]
    phase = int(np.ptp([step.phase_fractions for step in steps], axis=0).round(6).argmax())
    by_option: dict[str, tuple[str, list[float]]] = {
        "shape": ("side (px)", [step.side for step in steps]),
        "coarsen": ("coarsened by", [step.coarsen for step in steps]),
        "phase_fractions": (
            f"fraction of {label(phase_names[phase])}",
            [step.phase_fractions[phase] for step in steps],
        ),
    }
    title, places = by_option[varied]
    columns = min(len(names), 3)
    rows = -(-len(names) // columns)
    figure = Figure((4.6 * columns, 3.6 * rows), 120, layout="constrained")
    for index, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, columns, index)
        own = sorted((place, n) for n, place in enumerate(places) if name in steps[n].estimates)
        along, found = [place for place, _ in own], [steps[n].estimates[name] for _, n in own]
        value, low, high = np.array([(each.value, each.low, each.high) for each in found], float).T
        points = np.array([(place, sample[name]) for place, n in own for sample in steps[n].samples])
        axes.plot(*points.T, ".", color=PALETTE[1], label="samples")
        spans = np.abs([value - low, high - value])
        axes.errorbar(along, value, spans, color=PALETTE[0], capsize=4, label="mean, with 95% interval")
        if (side := representative.get(name)) and side <= max(places):
            axes.axvline(side, color="dimgrey", linestyle=":", label="representative")
        axes.set(xlabel=title, ylabel=with_unit(ROWS[name], length_unit))
        axes.legend(frameon=False, fontsize=8)
    return figure
