"""Images as phase indices, with the grey value that stands for each phase."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.errors import InputError
from models.imaging.micrograph import Micrograph, to_grey

MAX_PHASES = 8
FORMAT_VERSION = 1
CHUNK = 2**20  # NumPy widens indices to 64 bits, so large arrays are counted a piece at a time


@dataclass(frozen=True)
class PhaseMap:
    """`labels` is uint8, (y, x) or (z, y, x), and `values[labels]` is the image. Darkest phase first."""

    labels: np.ndarray
    values: np.ndarray
    pixel_size_m: float | None = None
    slice_spacing_m: float | None = None
    exact: bool = True  # the values are the file's own, not the typical grey of a segmented phase

    @property
    def fractions(self) -> np.ndarray:
        flat = self.labels.reshape(-1)
        pieces = (flat[start : start + CHUNK] for start in range(0, flat.size, CHUNK))
        counts = [np.bincount(piece, minlength=len(self.values)) for piece in pieces]
        return np.sum(counts, axis=0) / flat.size

    def marked(self) -> np.ndarray:
        """As a mask of regions: all but the darkest phase, or everything if the only phase is not black."""
        return self.labels > 0 if len(self.values) > 1 else np.full(self.labels.shape, self.values[0] != 0)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(
            buffer,
            version=FORMAT_VERSION,
            labels=self.labels,
            values=self.values,
            lengths=[self.pixel_size_m or 0.0, self.slice_spacing_m or 0.0],
            exact=self.exact,
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "PhaseMap":
        with np.load(io.BytesIO(data)) as stored:
            if stored["version"] > FORMAT_VERSION:
                raise InputError("This image was stored by a newer release of Mesoforge. Upgrade to use it.")
            pixel_size, spacing = (float(length) or None for length in stored["lengths"])
            return cls(stored["labels"], stored["values"], pixel_size, spacing, bool(stored["exact"]))


def find_phases(image: Micrograph) -> PhaseMap | None:
    """Read a mask: one phase per grey value or colour. None if there are more than MAX_PHASES."""
    flat = image.pixels.reshape(-1, 3) if image.colour else image.pixels.reshape(-1, 1)
    found: list[np.ndarray] = []
    labels = np.zeros(len(flat), np.uint8)
    for start in range(0, len(flat), CHUNK):
        piece, piece_labels = flat[start : start + CHUNK], labels[start : start + CHUNK]
        unmatched = np.ones(len(piece), bool)
        for index in range(MAX_PHASES + 1):
            if not unmatched.any():
                break
            if index == MAX_PHASES:
                return None
            if index == len(found):
                found.append(piece[unmatched.argmax()])
            matches = np.logical_and.reduce(
                [piece[:, axis] == value for axis, value in enumerate(found[index])]
            )
            piece_labels += matches * np.uint8(index)
            unmatched &= ~matches
    colours = np.array(found)
    greys = to_grey(colours) if image.colour else colours[:, 0]
    order = np.lexsort((*colours.T, greys))
    return PhaseMap(
        relabel(labels, np.argsort(order)).reshape(image.shape),
        distinct_values(greys[order]),
        image.pixel_size_m,
        image.slice_spacing_m,
    )


def relabel(labels: np.ndarray, new_indices: np.ndarray) -> np.ndarray:
    """`new_indices[labels]` as uint8."""
    return new_indices.astype(np.uint8)[labels]


def distinct_values(values: np.ndarray) -> np.ndarray:
    """Nudge ascending values apart, so that phases which are equally bright stay apart when exported."""
    if (values[1:] > values[:-1]).all():
        return values
    steps = np.arange(len(values))
    if values.dtype.kind == "f":
        return (values + steps * 1e-3 * max(1.0, float(np.abs(values).max()))).astype(values.dtype)
    lowered = np.maximum.accumulate(values.astype(np.int64) - steps)
    ceiling = min(np.iinfo(values.dtype).max, 2**62) - steps[-1]
    return (np.minimum(lowered, ceiling) + steps).astype(values.dtype)


def align_phases(maps: Sequence[PhaseMap]) -> list[PhaseMap]:
    """Give several images of one material the same phase indices and values.

    Masks are matched by value, so one that lacks a phase keeps the identity of the others. Images with
    equally many phases but unrelated values (0/1 and 0/255, or two segmented micrographs) go by rank.
    """
    fullest = max(maps, key=lambda phases: len(phases.values))
    values = np.unique(np.concatenate([phases.values for phases in maps]))
    same_count = all(len(phases.values) == len(fullest.values) for phases in maps)
    if len(values) > len(fullest.values):
        all_exact = all(phases.exact for phases in maps)
        ranks = {(value, rank) for phases in maps for rank, value in enumerate(phases.values.tolist())}
        if same_count and (not all_exact or len(ranks) == len(values)):
            return [replace(phases, values=fullest.values) for phases in maps]
        if not (all_exact and same_count and len(values) <= MAX_PHASES):
            listed = " and ".join(str(phases.values.tolist()) for phases in maps)
            raise InputError(
                f"The images' phases cannot be matched: their values are {listed}. Save the masks with the "
                "same value for each phase, or segment them into the same number of phases."
            )
    return [
        replace(phases, labels=relabel(phases.labels, np.searchsorted(values, phases.values)), values=values)
        for phases in maps
    ]
