"""Drawing cells one after another from the causal nets."""

from typing import NamedTuple

import numpy as np

from models.reconstruction.kernels import kernel
from models.reconstruction.lattice import Lattice, write
from models.reconstruction.nets import Panel, Scratch, evaluate, pick
from models.reconstruction.sweep import clashes


class Temper(NamedTuple):
    """Logits are multiplied by `sharpness`, and then `bias` is added."""

    sharpness: float
    bias: np.ndarray


class Pen(NamedTuple):
    """A panel, and where each of its nets looks."""

    panel: Panel
    offsets: np.ndarray


@kernel
def draw_rows(
    lattice: Lattice,
    rows: np.ndarray,
    columns: tuple[int, int],
    pens: tuple[Pen, Pen],
    closing: np.ndarray,
    temper: Temper,
    apart: np.ndarray,
    chances: np.ndarray,
    scratch: Scratch,
) -> None:
    """Fill the blank cells at `columns` (first, step) of each row.

    The second pen draws where `closing` is set. An empty `closing` is set nowhere.
    """
    cells, logits = lattice.cells, scratch.logits
    for row in range(len(rows)):
        for column in range(chances.shape[1]):
            site = rows[row] + columns[0] + column * columns[1]
            if cells[site] != lattice.blank:
                continue
            if len(closing) and closing[site]:
                evaluate(pens[1].panel, pens[1].offsets, cells, site, scratch)
            else:
                evaluate(pens[0].panel, pens[0].offsets, cells, site, scratch)
            for phase in range(lattice.blank):
                logits[phase] = temper.sharpness * logits[phase] + temper.bias[phase]
                if lattice.blank > 2:
                    logits[phase] -= 1000 * clashes(lattice, apart, site, phase)
            write(lattice, site, pick(logits, chances[row, column]))
