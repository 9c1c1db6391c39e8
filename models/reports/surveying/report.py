"""A survey's figure, and the PDF report that a lab can sign."""

import io
import textwrap
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from PIL import Image

from models.reports.colours import PALETTE
from models.reports.figures import label, publishable
from models.reports.surveying.wording import Units, list_warnings, summarise
from models.surveys.pooling import Estimates, Survey
from models.surveys.quantities import Quantity

A4 = (8.27, 11.69)
LEFT, TOP, BOTTOM = 0.08, 0.95, 0.06
MOST_PLOTTED = 30
MOST_ROWS = 100
"""Of a table in the PDF, where a thousand would take half a minute."""
MOST_PICTURES = 24
"""In the PDF. Every overlay is also a file of its own."""
LEGEND = "Green: counted. Blue: cut by the edge. Red: struck out."
Picture = tuple[str, bytes]
"""An overlay, after the name of its image."""


@publishable()
def draw_figure(survey: Survey, first: Picture | None) -> Figure:
    """An overlay, the particles' sizes, and each headline quantity by specimen or by image."""
    units = Units.of(survey)
    groups = [(pool.name, pool.estimates) for pool in survey.specimens]
    if len(groups) == 1 and 1 < len(survey.rows) <= MOST_PLOTTED:
        groups = [(row.identity.name, row.estimates) for row in survey.rows if not row.record.error]
    plotted = [row for row in survey.quantities if row.headline][-6:] if len(groups) > 1 else []
    count = bool(first) + bool(survey.sizes) + len(plotted)
    down = max(1, -(-count // 2))
    figure = Figure((11, 4 * down + 0.8), dpi=110)
    heading = textwrap.fill(label(summarise(survey), 420), 140)
    figure.text(0.02, 1 - 0.12 / figure.get_figheight(), heading, va="top", size=9.5)
    top, bottom = 1 - 1 / figure.get_figheight(), 0.6 / figure.get_figheight()
    grid = figure.add_gridspec(
        down, 2, left=0.15, right=0.97, top=top, bottom=bottom, wspace=0.45, hspace=0.3
    )
    panels = (figure.add_subplot(grid[cell]) for cell in range(count))
    if first:
        _show(next(panels), first, 700)
    if survey.sizes:
        _plot_sizes(next(panels), survey, units)
    for quantity in plotted:
        _plot_groups(next(panels), quantity, groups[:MOST_PLOTTED], units, len(groups))
    return figure


@publishable()
def write_report(
    survey: Survey, title: str, figure: Figure, pictures: Sequence[Picture], methods: str
) -> bytes:
    units, buffer, pages = Units.of(survey), io.BytesIO(), _Pages()
    pages.write(label(title, 60), size=15, weight="bold")
    for paragraph in (summarise(survey), *list_warnings(survey)):
        pages.write(paragraph)
    pages.write("All fields together, with 95% intervals", weight="bold", gap=1)
    pages.table(("Quantity", "Value", "Further fields for 10%"), list(_overall(survey, units)))
    headline = [row for row in survey.quantities if row.headline]
    specimens = [(f"{label(pool.name, 22)} ({pool.images})", pool.estimates) for pool in survey.specimens]
    images = [(row.identity.name, row.estimates) for row in survey.rows if not row.record.error]
    for heading, groups in (("Specimen (images)", specimens), ("Image", images)):
        for start in range(0, len(headline) if len(groups) > 1 else 0, 3):
            shown = headline[start : start + 3]
            cells = [
                [_tail(name, 30), *(units.show(row, found[row.name]) for row in shown)]
                for name, found in groups[:MOST_ROWS]
            ]
            pages.table((heading, *(label(units.heading(row), 36) for row in shown)), cells)
    if len(survey.rows) > MOST_ROWS:
        pages.write(
            f"Each table ends after {MOST_ROWS} rows. specimens.csv and images.csv have them all.", gap=1
        )
    for paragraph in filter(None, methods.split("\n")):
        is_heading = paragraph in ("Methods", "Settings", "References")
        pages.write(paragraph, size=8, weight="bold" if is_heading else "normal", gap=is_heading)
    pages.write(f"Checked by {'_' * 34}   Date {'_' * 16}   Signature {'_' * 30}", gap=3)
    from matplotlib.backends.backend_pdf import PdfPages  # slow to import, and most jobs write no PDF

    with PdfPages(buffer, metadata={"CreationDate": None}) as pdf:
        for page in (*pages.figures, figure):
            pdf.savefig(page)
        for start in range(0, len(pictures) if len(pictures) > 1 else 0, 6):
            pdf.savefig(_picture_page(pictures[start : start + 6]))
    return buffer.getvalue()


def _overall(survey: Survey, units: Units) -> Iterator[tuple[str, str, str]]:
    for row in survey.quantities:
        found = survey.overall.estimates[row.name]
        further = "" if not found or found.further_fields is None else str(found.further_fields)
        yield label(units.heading(row), 52), units.show(row, found), further


def _tail(name: str, length: int) -> str:
    """Files of one folder differ at the end of their names."""
    return label(name if len(name) <= length else "…" + name[1 - length :], length)


def _show(axes: Axes, picture: Picture, side: int) -> None:
    image = Image.open(io.BytesIO(picture[1]))
    image.thumbnail((side, side))
    axes.imshow(np.asarray(image), interpolation="none")
    axes.set_title(_tail(picture[0], 48), size=9)
    axes.set_axis_off()


def _picture_page(pictures: Sequence[Picture]) -> Figure:
    figure = Figure(A4)
    figure.text(LEFT, 0.03, LEGEND, size=8)
    grid = figure.add_gridspec(3, 2, left=0.05, right=0.95, top=TOP, bottom=BOTTOM, wspace=0.05, hspace=0.12)
    for cell, picture in enumerate(pictures):
        _show(figure.add_subplot(grid[cell]), picture, 700)
    return figure


def _plot_sizes(axes: Axes, survey: Survey, units: Units) -> None:
    assert survey.sizes and survey.request.particles
    measured, spheres = survey.sizes.measured, survey.sizes.implied_spheres
    edges = measured.edges / units.size
    axes.stairs(100 * measured.by_number, edges, fill=True, color=PALETTE[0], alpha=0.4, label="by number")
    axes.stairs(
        100 * measured.by_size, edges, color=PALETTE[5], lw=1.8, label="by area" if spheres else "by volume"
    )
    if spheres:
        axes.stairs(100 * spheres.by_size, edges, color="black", ls="--", label="implied spheres, by volume")
    axes.set(xscale="log", xlabel=f"Equivalent diameter ({units.name})", ylabel="Share (%)")
    is_wide = edges[-1] > 6 * edges[0]
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 2, 5)) if is_wide else MaxNLocator(5), minor_locator=NullLocator()
    )
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
    axes.set_title(f"Particles of {label(survey.standard.names[survey.request.particles.phase])}", size=10)
    axes.set_ylim(top=1.25 * axes.get_ylim()[1])  # room for the legend
    axes.legend(frameon=False, fontsize=8, loc="upper left")


def _plot_groups(
    axes: Axes, quantity: Quantity, groups: Sequence[tuple[str, Estimates]], units: Units, total: int
) -> None:
    found = [estimates[quantity.name] for _, estimates in groups]
    rows = [(each.value, each.low, each.high) if each else (None,) * 3 for each in found]
    values, lows, highs = np.array(rows, float).T * units.factor(quantity)
    places = np.arange(len(groups))
    axes.hlines(places, lows, highs, color=PALETTE[0])
    axes.plot(values, places, "o", color=PALETTE[0])
    axes.set_yticks(places, [_tail(name, 22) for name, _ in groups], size=8)
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.set_xlabel(label(units.heading(quantity), 50))
    axes.set_title("95% intervals" + f", the first {len(groups)} of {total}" * (total > len(groups)), size=9)


class _Pages:
    """Text that flows down A4 pages."""

    def __init__(self) -> None:
        self.figures: list[Figure] = []
        self._y = 0.0

    def write(self, text: str, size: float = 9, weight: str = "normal", gap: float = 0) -> None:
        self._y -= gap * _line_height(size)
        for line in textwrap.wrap(label(text, 6000), int(880 / size)):
            self._room(1, size).text(LEFT, self._y, line, size=size, weight=weight, va="top")
            self._y -= _line_height(size)
        self._y -= 0.2 * _line_height(size)

    def table(self, header: Sequence[str], rows: Sequence[Sequence[str]], size: float = 7.5) -> None:
        places = LEFT + np.array((0, 0.4, 0.68) if header[0] == "Quantity" else (0, 0.24, 0.45, 0.66))
        self._y -= _line_height(size)
        while rows:
            page = self._room(4, size)
            fitting = int((self._y - BOTTOM) / _line_height(size)) - 1
            for x, title, cells in zip(places, header, zip(*rows[:fitting], strict=True), strict=False):
                page.text(x, self._y, title, size=size - 1, weight="bold", va="top")
                for line, cell in enumerate(cells, 2):
                    page.text(x, self._y - (line - 0.35) * _line_height(size), cell, size=size)
            self._y -= (len(rows[:fitting]) + 1) * _line_height(size)
            rows = rows[fitting:]

    def _room(self, lines: int, size: float) -> Figure:
        if self._y - lines * _line_height(size) < BOTTOM:
            self.figures.append(Figure(A4))
            self.figures[-1].text(0.5, 0.03, str(len(self.figures)), size=8, ha="center")
            self._y = TOP
        return self.figures[-1]


def _line_height(size: float) -> float:
    return 1.45 * size / 72 / A4[1]
