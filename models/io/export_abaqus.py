"""A voxel mesh as an Abaqus input file, written a piece at a time."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from models.labels import axis_names
from models.material import Material
from models.progress import Progress

MAX_ELEMENTS = 2**24
PIECE = 2**16
NUMBERS_PER_LINE = 16  # the most that Abaqus reads on a line of a set
SQUARE = [(0, 0), (0, 1), (1, 1), (1, 0)]  # (y, x), anticlockwise
CORNERS: dict[int, list] = {2: SQUARE, 3: [(z, *corner) for z in (0, 1) for corner in SQUARE]}


def write_abaqus(
    phases: Material,
    path: Path,
    spacing: tuple[float, ...],
    unit: str,
    progress: Progress,
    flat_type: str = "CPS4",
) -> None:
    """One element per pixel, the element sets PHASE_0 and on, and the node sets X_MIN, X_MAX and on.

    Opposite sets list facing nodes in the same order. `spacing` is along x, y and z.
    """
    labels = phases.labels
    ndim, nodes = labels.ndim, tuple(side + 1 for side in labels.shape)
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(f"*HEADING\nVoxel mesh from Mesoforge. Length unit: {unit}\n*NODE, NSET=ALL_NODES\n")
        for indices in _pieces(math.prod(nodes), progress, 0.0, 0.4):
            positions = np.transpose(np.unravel_index(indices, nodes)[::-1]) * spacing[:ndim]
            _write_rows(file, "%d" + ", %.10g" * ndim, np.column_stack([indices + 1, positions]))

        file.write(f"*ELEMENT, TYPE={'C3D8' if ndim == 3 else flat_type}, ELSET=ALL_ELEMENTS\n")
        offsets = np.ravel_multi_index(tuple(np.transpose(CORNERS[ndim])), nodes)
        for indices in _pieces(labels.size, progress, 0.4, 0.9):
            first = np.ravel_multi_index(np.unravel_index(indices, labels.shape), nodes)
            rows = np.column_stack([indices, np.add.outer(first, offsets)]) + 1
            _write_rows(file, "%d" + ", %d" * 2**ndim, rows)

        for phase, value in enumerate(phases.values):
            members = np.flatnonzero(labels == phase)
            if len(members):
                file.write(f"** Value in the image: {value}\n*ELSET, ELSET=PHASE_{phase}\n")
                _write_set(file, members + 1)

        for axis, name in reversed(list(enumerate(axis_names(ndim)))):
            for side, position in (("MIN", 0), ("MAX", nodes[axis] - 1)):
                ranges = [[position] if other == axis else range(size) for other, size in enumerate(nodes)]
                file.write(f"*NSET, NSET={name.upper()}_{side}\n")
                _write_set(file, np.ravel_multi_index(np.ix_(*ranges), nodes).ravel() + 1)


def _pieces(total: int, progress: Progress, start: float, end: float) -> Iterator[np.ndarray]:
    for first in range(0, total, PIECE):
        progress("exporting", start + (end - start) * first / total)
        yield np.arange(first, min(first + PIECE, total))


def _write_rows(file: TextIO, line: str, rows: np.ndarray) -> None:
    file.write(f"{line}\n" * len(rows) % tuple(rows.ravel().tolist()))


def _write_set(file: TextIO, numbers: np.ndarray) -> None:
    for first in range(0, len(numbers), PIECE):
        words = list(map(str, numbers[first : first + PIECE].tolist()))
        lines = (words[start : start + NUMBERS_PER_LINE] for start in range(0, len(words), NUMBERS_PER_LINE))
        file.writelines(", ".join(line) + "\n" for line in lines)
