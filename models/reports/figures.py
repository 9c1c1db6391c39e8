"""Figures fit to publish: PNG, SVG and PDF, with scale bars, and with users' text drawn as it is."""

import io
import math
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from noto_cjk_sans_jp_regular import FONT_PATH

FORMATS = ("png", "svg", "pdf")
LENGTH_UNITS = (("nm", 1e-9), ("µm", 1e-6), ("mm", 1e-3), ("m", 1.0))
_UNDATED = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def publishable() -> Iterator[None]:
    """Build a figure within this, or in a function that `@publishable()` decorates.

    Text is never read as mathematics, and stays text in SVG and PDF. The same figure gives the same bytes.
    """
    with rc_context(
        {
            "font.family": ["DejaVu Sans", _east_asian_font()],
            "text.parse_math": False,
            "text.hinting": "no_hinting",  # hinting would take two thirds of a report's time
            "svg.fonttype": "none",
            "svg.hashsalt": "mesoforge",
            "pdf.fonttype": 42,
            "axes.spines.top": False,
            "axes.spines.right": False,
        }
    ):
        yield


@cache
def _east_asian_font() -> str:
    font_manager.fontManager.addfont(str(FONT_PATH))
    # It has one weight. Unless that also stands for bold, each bold text logs a warning.
    fonts = font_manager.fontManager.ttflist
    fonts.append(replace(fonts[-1], weight=700))
    return font_manager.get_font(str(FONT_PATH)).family_name


@publishable()
def render(figure: Figure, suffix: str = "png") -> bytes:
    """In one of `FORMATS`, at the figure's own resolution."""
    buffer = io.BytesIO()
    options = {"pil_kwargs": {"compress_level": 1}} if suffix == "png" else {}
    figure.savefig(buffer, format=suffix, metadata=_UNDATED[suffix], **options)  # type: ignore[arg-type]
    return buffer.getvalue()


def render_all(stem: str, figure: Figure, formats: Sequence[str] = FORMATS) -> dict[str, bytes]:
    """The files, by name."""
    return {f"{stem}.{suffix}": render(figure, suffix) for suffix in formats}


def label(text: str, length: int = 28) -> str:
    """A user's name on one line, cut to `length`. Control characters would make an SVG unreadable."""
    text = unicodedata.normalize("NFC", text)
    text = "".join(" " if unicodedata.category(each) in ("Cc", "Cs", "Cn") else each for each in text)
    return text if len(text) <= length else text[: length - 1] + "…"


def length_unit(pixels: float, pixel_size_m: float | None) -> tuple[str, float]:
    """The unit in which a length of `pixels` reads best, and one pixel in that unit."""
    if pixel_size_m is None:
        return "px", 1.0
    fitting = (unit for unit in LENGTH_UNITS if pixels * pixel_size_m < 3000 * unit[1])
    name, metres = next(fitting, LENGTH_UNITS[-1])
    return name, pixel_size_m / metres


def scale_bar(width: float, pixel_size_m: float | None) -> tuple[float, str]:
    """A round length of at most a quarter of `width` pixels: in pixels, and in words."""
    unit, pixel = length_unit(width / 4, pixel_size_m)
    longest = width / 4 * pixel * 1.0001
    decade = 10.0 ** math.floor(math.log10(longest))
    length = max(step * decade for step in (1, 2, 5) if step * decade <= longest)
    return length / pixel, f"{length:g} {unit}"


def add_scale_bar(axes: Axes, pixel_size_m: float | None) -> None:
    """On axes that show an image, with x in its pixels."""
    from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar  # slow to import, and seldom needed

    left, right = axes.get_xlim()
    width = abs(right - left)
    pixels, text = scale_bar(width, pixel_size_m)
    bar = AnchoredSizeBar(
        axes.transData, pixels, text, "lower right", pad=0.4, borderpad=0.5, sep=3, size_vertical=width / 150
    )
    bar.patch.set(alpha=0.85, linewidth=0)
    axes.add_artist(bar)
