"""The pictures of classification and training. Users' names are drawn as they are, never as mathematics."""

import io
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.special import logit

from models.classification.frames import resized
from models.classification.scores import reliability, roc_curves
from models.classification.training import Trained

_plain_text = rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False})
_MOST_NAMED = 15


@_plain_text
def draw_heat_map(pixels: np.ndarray, evidence: np.ndarray, label: str) -> bytes:
    pixels = _at_most(pixels, 900)
    height = float(np.clip(5.2 * pixels.shape[0] / pixels.shape[1], 1.5, 7)) + 0.7
    figure = Figure((12, height), layout="compressed")
    plain, tinted = figure.subplots(1, 2)
    _show(plain, pixels, "As the classifier saw it")
    _show(tinted, pixels if pixels.ndim == 2 else pixels.mean(axis=2), f"Evidence for {_short(label)}")
    extent = (-0.5, pixels.shape[1] - 0.5, pixels.shape[0] - 0.5, -0.5)
    odds = logit(evidence.clip(1e-9, 1 - 1e-9))  # probabilities would paint a sure answer in one flat colour
    scale = CenteredNorm(halfrange=max(3.0, np.abs(odds).max()))
    layer = tinted.imshow(odds, "coolwarm", scale, alpha=0.6, interpolation="bicubic", extent=extent)
    figure.colorbar(layer, ax=tinted, label="against  ←  log-odds  →  for")
    return _png(figure)


@_plain_text
def draw_training_report(
    trained: Trained, labels: np.ndarray, metrics: dict[str, Any], caption: Sequence[str]
) -> bytes:
    extra = 2 if trained.learning_curves else int(trained.convergence is not None)
    figure = Figure((14, 5.6 + 4 * bool(extra)), layout="constrained")
    figure.suptitle("\n".join(textwrap.fill(line, 160) for line in caption), x=0.01, ha="left", fontsize=11)
    panels = (figure.add_subplot(1 + bool(extra), 3, number + 1) for number in range(3 + extra))
    names = [_short(name) for name in trained.classifier.classes]
    _draw_roc(next(panels), labels, trained.probabilities, names)
    _draw_confusion(next(panels), np.array(metrics["confusion"]), names)
    _draw_reliability(next(panels), labels, trained.probabilities)
    if trained.convergence is not None:
        _draw_convergence(next(panels), {"on all images": trained.convergence})
    if trained.learning_curves:
        for measure in ("loss", "accuracy"):
            _draw_learning(next(panels), trained.learning_curves, measure)
    return _png(figure)


@_plain_text
def draw_mistakes(mistakes: Sequence[dict[str, Any]], pictures: Sequence[np.ndarray]) -> bytes:
    rows = -(-len(mistakes) // 4)
    figure = Figure((14, 0.6 + 3 * rows), layout="constrained")
    figure.suptitle(
        "The most confident held-out mistakes" if mistakes else "No held-out image was misclassified"
    )
    for number, (mistake, pixels) in enumerate(zip(mistakes, pictures, strict=True)):
        verdict = f"{_short(mistake['label'], 18)}, taken for {_short(mistake['predicted'], 18)}"
        title = f"{mistake['file'][-44:]}\n{verdict} ({mistake['probability']:.2f})"
        _show(figure.add_subplot(rows, 4, number + 1), _at_most(pixels, 400), title, size=9)
    return _png(figure)


@_plain_text
def draw_comparison(
    rows: Sequence[dict[str, Any]], curves: dict[str, np.ndarray], caption: Sequence[str]
) -> bytes:
    figure = Figure((14, max(5, 2 + 0.3 * len(rows))), layout="constrained")
    figure.suptitle("\n".join(textwrap.fill(line, 160) for line in caption), x=0.01, ha="left", fontsize=11)
    scores = figure.add_subplot(1, 1 + bool(curves), 1)
    for place, row in enumerate(rows):
        scores.plot(row["intervals"]["macro_f1"], [place, place], color="C0")
        scores.plot(row["macro_f1"], place, "o", color="C0")
    scores.set_yticks(
        range(len(rows)), [f"{row['selector']}, {row['head']} ({row['features_kept']:.0f})" for row in rows]
    )
    scores.set(title="Selector, head (features kept)", xlabel="held-out macro-F1, with its 95% interval")
    scores.invert_yaxis()
    if curves:
        _draw_convergence(figure.add_subplot(1, 2, 2), curves)
    return _png(figure)


def _draw_roc(axes: Axes, labels: np.ndarray, probabilities: np.ndarray, names: list[str]) -> None:
    lines = [axes.plot(*curve)[0] for curve in roc_curves(labels, probabilities)]
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.set(
        title="ROC, each class against the rest", xlabel="false-positive rate", ylabel="true-positive rate"
    )
    if len(names) <= _MOST_NAMED:
        axes.legend(lines, names, loc="lower right")


def _draw_confusion(axes: Axes, confusion: np.ndarray, names: list[str]) -> None:
    shares = confusion / confusion.sum(axis=1, keepdims=True)
    axes.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto")
    axes.set(title="Confusion", xlabel="predicted", ylabel="labelled")
    if len(names) <= _MOST_NAMED:
        axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
        axes.set_yticks(range(len(names)), names)
        for (row, column), count in np.ndenumerate(confusion):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour)


def _draw_reliability(axes: Axes, labels: np.ndarray, probabilities: np.ndarray) -> None:
    confidence, right, _ = reliability(labels, probabilities).T
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.plot(confidence, right, "o-")
    axes.set(
        title="Calibration",
        xlabel="probability given to the answer",
        ylabel="share of answers that are right",
    )


def _draw_convergence(axes: Axes, curves: dict[str, np.ndarray]) -> None:
    for name, curve in curves.items():
        axes.plot(curve, label=name)
    axes.set(title="Convergence (not a held-out score)", xlabel="iteration", ylabel="best fitness")
    axes.legend()


def _draw_learning(axes: Axes, runs: Sequence[dict[str, list[float]]], measure: str) -> None:
    """The final network in full colour, and each fold's faintly."""
    for run in runs:
        final = run is runs[-1]
        for colour, name, key in (("C0", "training", measure), ("C1", "validation", f"validation_{measure}")):
            epochs = np.arange(1, len(run[key]) + 1)
            axes.plot(
                epochs, run[key], ".-", color=colour, alpha=1 if final else 0.2, label=name if final else None
            )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title=f"Learning curves: {measure}", xlabel="epoch")
    axes.legend()


def _show(axes: Axes, pixels: np.ndarray, title: str, size: int = 12) -> None:
    axes.imshow(pixels.clip(0, 1), "gray", vmin=0, vmax=1)
    axes.set_title(title, fontsize=size)
    axes.set_axis_off()


def _at_most(pixels: np.ndarray, side: int) -> np.ndarray:
    height, width = pixels.shape[:2]
    scale = min(1, side / max(height, width))
    return resized(pixels, (max(1, round(height * scale)), max(1, round(width * scale))))


def _short(name: str, length: int = 28) -> str:
    return name if len(name) <= length else name[: length - 1] + "…"


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return buffer.getvalue()
