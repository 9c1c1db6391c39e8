"""The report: the reference beside samples, their curves, and the verdicts."""

import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox, TransformedBbox
from PIL import Image

from models.comparison.metrics import Described, Finding, Metrics
from models.descriptors.summary import Curves, PhaseDescriptors
from models.io.limits import describe_shape
from models.labels import IGNORED
from models.material import Material
from models.properties.fields import FieldSlice
from models.reports.figures import label, length_unit, publishable, scale_bar
from models.reports.previews import PHASE_COLOURS
from models.reports.properties import field_colours, plot_solved, property_notes, solved_rows

WIDTH, MARGIN, GAP, DPI = 1400, 30, 20, 100
PANELS_PER_ROW = 4
PANEL = (WIDTH - 2 * MARGIN - (PANELS_PER_ROW - 1) * GAP) // PANELS_PER_ROW
SAMPLES_SHOWN = {2: PANELS_PER_ROW - 1, 3: 1}
LINE, PLOT_ROW = 20, 250
WIDEST_VIEW = 3 * PANEL
"""Larger images show their top left corner, since shrinking them further would hide their features."""
VERDICT_COLOURS = {
    "matches": "#1a7f37",
    "borderline": "#9a6700",
    "differs": "#cf222e",
    "not compared": "#6e7781",
}
CHECK_COLUMNS = ("outlines", "objects", "arrangement", "connectivity")
CHOSE = "† It helped to choose the start or the settings, so it is no independent check."
MIXED_DIMENSIONS = (
    "Curves and verdicts are those of the volume's sections. They do not show how it connects in depth."
)
MOST_PLOTTED = 50


@dataclass(frozen=True)
class Picture:
    """A plane of labels. `stretch` is a pixel's height over its width."""

    title: str
    labels: np.ndarray
    stretch: float = 1.0


def arrange(references: Sequence[Material], samples: Mapping[str, Material]) -> list[list[Picture]]:
    """One row if all fit, and else the samples, by their titles, below the references."""
    shown = references[: SAMPLES_SHOWN[references[0].ndim]]
    above = [picture for image in shown for picture in _pictures_of("Reference", image)]
    below = [picture for title, sample in samples.items() for picture in _pictures_of(title, sample)]
    return [above + below] if len(above + below) <= PANELS_PER_ROW else [above, below]


def _pictures_of(title: str, material: Material) -> list[Picture]:
    """An image, or the three middle slices of a volume."""
    title, labels = f"{title}, {describe_shape(material.shape)}", material.labels
    if labels.ndim == 2:
        return [Picture(title, labels)]
    return [
        Picture(
            f"{title}: {name} = {side // 2}",
            labels.take(side // 2, axis),
            material.z_stretch if axis else 1.0,
        )
        for axis, (name, side) in enumerate(zip("zyx", labels.shape, strict=True))
    ]


@publishable()
def draw_report(
    metrics: Metrics, rows: Sequence[Sequence[Picture]], fields: Mapping[str, FieldSlice] | None = None
) -> Figure:
    """With `rows` of up to four panels above the curves, and each solver's field below them."""
    notes = [(line, colour) for text, colour in _notes(metrics) for line in textwrap.wrap(text, 160)]
    panels_top = MARGIN + LINE * len(notes) + 5
    checks_top = panels_top + len(rows) * (PANEL + 2 * LINE) + 15
    columns = [_checks(metrics, group) for group in CHECK_COLUMNS]
    plots_top = checks_top + (LINE * (max(map(len, columns)) + 2) if metrics.verdict else 0)
    solved, solved_top = solved_rows(metrics), plots_top + 2 * PLOT_ROW + 10
    page = _Page(solved_top + -(-len(solved) // 2) * (PANEL + 3 * LINE))
    for index, (line, colour) in enumerate(notes):
        page.text(MARGIN, MARGIN + LINE * index, line, color=colour, size=10.5)
    sides = [max(panel.labels.shape) for row in rows for panel in row]
    span = min(WIDEST_VIEW, max(sides), max(round(1.5 * min(sides)), 96))
    unit, pixel = length_unit(span, metrics.pixel_size_m)
    scale = (metrics.pixel_size_m or 1) / pixel
    for down, row in enumerate(rows):
        for across, panel in enumerate(row):
            corner = MARGIN + across * (PANEL + GAP), panels_top + down * (PANEL + 2 * LINE)
            _draw_panel(page, panel, corner, span, len(metrics.reference.phases))
    _draw_scale_bar(page, checks_top - 2 * LINE + 8, span, metrics.pixel_size_m)
    for across, (group, checks) in enumerate(zip(CHECK_COLUMNS, columns, strict=True)):
        _draw_checks(page, group, checks, MARGIN + across * (PANEL + GAP), checks_top + 10)
    if any(each.role == "chose" for each in metrics.measures.values()):
        page.text(MARGIN + 2 * (PANEL + GAP), plots_top - LINE - 10, CHOSE, color="dimgrey")
    for index, (title, curve) in enumerate(CURVES.items()):
        axes = page.axes(MARGIN + 40 + index % 3 * 345, plots_top + LINE + index // 3 * PLOT_ROW, 285, 180)
        _plot(axes, metrics, curve, scale)
        axes.set_title(title, size=10, y=1)
        axes.set_xlabel(f"{'diameter' if curve is _pore_sizes else 'length'} ({unit})", size=9)
        for axis in (axes.xaxis, axes.yaxis):  # or each would lay out its ticks once more to find a place
            axis.set_label_coords(0.5, -0.13)
    _draw_key(page, metrics, 1085, plots_top + 10)
    for index, solved_row in enumerate(solved):
        x, y = MARGIN + index % 2 * 2 * (PANEL + GAP), solved_top + index // 2 * (PANEL + 3 * LINE)
        if field := (fields or {}).get(solved_row.solver):
            _draw_field(page, field, x, y)
        plot_solved(
            page.axes(x + PANEL + 70, y + 2 * LINE, PANEL - 60, PANEL - 3 * LINE), metrics, solved_row
        )
    return page.figure


def _notes(metrics: Metrics) -> Iterator[tuple[str, str]]:
    """The sentences at the top, with their colours."""
    yield metrics.summary, VERDICT_COLOURS["differs"] if metrics.verdict == "differs" else "black"
    if metrics.start:
        yield f"Fitted: {metrics.start.summary.rstrip('.')}.", "black"
    for note in property_notes(metrics):
        yield note, "black"
    if metrics.samples and len(metrics.samples[0].shape) != len(metrics.reference.shape):
        yield MIXED_DIMENSIONS, "black"
    for warning in metrics.warnings:
        yield warning, VERDICT_COLOURS["borderline"]


class _Page:
    """A figure laid out in pixels from its top left, which spares the slow automatic layout."""

    def __init__(self, height: int) -> None:
        self.figure, self.height = Figure((WIDTH / DPI, height / DPI), DPI), height

    def text(self, x: float, y: float, text: str, size: float = 9.5, **style: Any) -> None:
        self.figure.text(x / WIDTH, 1 - y / self.height, label(text, 200), size=size, **style)

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        return self.figure.add_axes(
            (x / WIDTH, 1 - (y + height) / self.height, width / WIDTH, height / self.height)
        )

    def picture(self, x: float, y: float, picture: Image.Image) -> None:
        width, height = picture.size
        box = Bbox.from_bounds(x / WIDTH, 1 - (y + height) / self.height, width / WIDTH, height / self.height)
        place = TransformedBbox(box, self.figure.transFigure)
        self.figure.add_artist(BboxImage(place, interpolation="nearest", data=np.asarray(picture)))

    def line(self, x: float, y: float, length: float, **style: Any) -> None:
        self.figure.add_artist(Line2D([x / WIDTH, (x + length) / WIDTH], [1 - y / self.height] * 2, **style))


def _draw_panel(page: _Page, panel: Picture, corner: tuple[int, int], span: int, phase_count: int) -> None:
    """All panels share one scale, at which `span` pixels fill a panel."""
    palette = np.full((IGNORED + 1, 3), 225, np.uint8)
    palette[:phase_count] = PHASE_COLOURS[:phase_count]
    shown = panel.labels[: max(1, int(span / panel.stretch)), :span]
    size = (
        np.rint(np.multiply(shown.shape[::-1], (1, panel.stretch)) * PANEL / span).clip(1, PANEL).astype(int)
    )
    picture = Image.fromarray(palette[shown]).resize(tuple(size), Image.Resampling.BOX)
    page.picture(corner[0], corner[1] + LINE, picture)
    page.text(
        corner[0],
        corner[1] + LINE - 6,
        panel.title + ("" if shown.shape == panel.labels.shape else " (part)"),
    )


def _draw_field(page: _Page, field: FieldSlice, x: int, y: int) -> None:
    size = np.ceil(np.multiply(field.values.shape[::-1], PANEL / max(field.values.shape))).astype(int)
    page.picture(x, y + LINE, Image.fromarray(field_colours(field)).resize(tuple(size), Image.Resampling.BOX))
    page.text(x, y + LINE - 6, f"{field.title}; black is 0")


def _draw_scale_bar(page: _Page, y: float, span: int, pixel_size_m: float | None) -> None:
    pixels, text = scale_bar(span, pixel_size_m)
    width = PANEL * pixels / span
    page.line(MARGIN, y + 8, width, color="black", linewidth=3, solid_capstyle="butt")
    page.text(MARGIN + width + 8, y + 13, text)


Curve = Callable[[Described, PhaseDescriptors], tuple[np.ndarray, np.ndarray]]
"""From a description and one of its phases to lengths and values."""


def _by_lag(pick: Callable[[PhaseDescriptors], Curves], direction: str) -> Curve:
    def curve(found: Described, phase: PhaseDescriptors) -> tuple[np.ndarray, np.ndarray]:
        values = np.array(pick(phase)[direction], float)
        return np.arange(len(values)) * (found.steps[direction] or 1), values

    return curve


def _directional_s2(found: Described, phase: PhaseDescriptors) -> tuple[np.ndarray, np.ndarray]:
    (left, along_x), (right, along_y) = (_by_lag(lambda own: own.s2, axis)(found, phase) for axis in "xy")
    return np.r_[-left[::-1], right], np.r_[along_x[::-1], along_y]


def _chord_lengths(found: Described, phase: PhaseDescriptors) -> tuple[np.ndarray, np.ndarray]:
    shares = np.array([0, *phase.chord_lengths.shares["x"][:-1]], float)
    return np.arange(len(shares)) * (found.steps["x"] or 1), shares.cumsum()


def _pore_sizes(found: Described, phase: PhaseDescriptors) -> tuple[np.ndarray, np.ndarray]:
    return np.array([0, *phase.pore_sizes.diameters]), np.cumsum([0, *phase.pore_sizes.shares])


CURVES: dict[str, Curve] = {
    "Two-point probability S2, radial": _by_lag(lambda phase: phase.s2, "radial"),
    "S2 along x (left) and y (right)": _directional_s2,
    "Lineal path along x": _by_lag(lambda phase: phase.lineal_path, "x"),
    "Two-point cluster function along x": _by_lag(lambda phase: phase.cluster_function, "x"),
    "Chord lengths along x, cumulative": _chord_lengths,
    "Pore sizes, cumulative": _pore_sizes,
}


def _plot(axes: Axes, metrics: Metrics, curve: Curve, scale: float) -> None:
    reference, *samples = (each.compared for each in [metrics.reference, *metrics.samples[:MOST_PLOTTED]])
    for index, phase in enumerate(reference.phases):
        colour = PHASE_COLOURS[index] / 255
        lengths, values = curve(reference, phase)
        axes.plot(lengths / scale, values, color=colour, linewidth=3.5, alpha=0.4 if samples else 1)
        if samples:
            broken = [np.c_[curve(each, each.phases[index]), [np.nan] * 2] for each in samples]
            lengths, values = np.hstack(broken)  # one line with gaps draws faster than many
            axes.plot(lengths / scale, values, color=colour, linewidth=0.9)
    axes.margins(x=0)
    axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(lambda length, _: f"{abs(length):g}")
    axes.tick_params(labelsize=8)


def _draw_key(page: _Page, metrics: Metrics, x: int, y: int) -> None:
    for index, phase in enumerate(metrics.reference.phases):
        page.line(x, y - 4, 24, color=PHASE_COLOURS[index] / 255, linewidth=3.5)
        page.text(x + 32, y, f"{label(phase.name, 18)}: value {phase.value:g}, fraction {phase.fraction:.3f}")
        y += LINE
    if not metrics.copied:
        return
    page.text(x, y, "Thick: reference. Thin: samples.")
    y += LINE + 10
    checks = _checks(metrics, "statistics")
    is_steered = all(each.role == "steered" for each in checks)
    _draw_checks(page, "steered statistics" if is_steered else "statistics", checks, x, y)
    y += LINE * (len(checks) + 1)
    share = metrics.copied.share
    page.text(x, y + 10, f"Copied from the reference: {'not compared' if share is None else f'{share:.0%}'}")


def _checks(metrics: Metrics, group: str) -> list[Finding]:
    return [each for each in metrics.measures.values() if each.verdict and each.group == group]


def _draw_checks(page: _Page, heading: str, checks: Sequence[Finding], x: int, y: int) -> None:
    for line, check in enumerate(checks, 1):
        if line == 1:
            page.text(x, y, heading.capitalize(), weight="bold")
        verdict, mark = check.verdict or "not compared", " †" * (check.role == "chose")
        page.text(x, y + line * LINE, check.title[0].upper() + check.title[1:] + mark)
        page.text(x + 190, y + line * LINE, verdict, color=VERDICT_COLOURS[verdict], weight="bold")
