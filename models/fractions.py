"""Meeting phase fractions by moving interfaces evenly."""

import numpy as np
from scipy import ndimage

TOLERANCE = 0.0008
"""Of a fraction. It is a little more than smoothing leaves, whose outlines are the better ones."""

_ROUNDING = 1.5  # in cells: less grows a phase towards squares, and more fills its narrow gaps first


def meet_fractions(
    labels: np.ndarray,
    fractions: np.ndarray,
    free: np.ndarray | None,
    periodic: bool,
    rng: np.random.Generator,
    tolerance: float = TOLERANCE,
    rounding: float = _ROUNDING,
) -> None:
    """Grow the phases that are short, a layer at a time, until the `free` cells have the fractions."""
    changeable = np.broadcast_to(True, labels.shape) if free is None else free
    total, phases, edges = (
        np.count_nonzero(changeable),
        range(len(fractions)),
        "wrap" if periodic else "nearest",
    )

    def shortfalls() -> np.ndarray:
        return fractions * total - [np.count_nonzero((labels == phase) & changeable) for phase in phases]

    if np.abs(shortfalls()).max() <= tolerance * total + 1:
        return
    while (short := shortfalls()).max() >= 1:
        phase, own = int(short.argmax()), labels == short.argmax()
        beside = ndimage.maximum_filter(own, 3, mode=edges) & changeable & ~own
        donors = [
            donor for donor in np.argsort(short) if short[donor] < 0 and (labels[beside] == donor).any()
        ]
        if donors:
            donor, places = donors[0], np.flatnonzero(beside & (labels == donors[0]))
            pull = ndimage.gaussian_filter(own, rounding, output=np.float32, mode=edges).ravel()[places]
        else:  # the phase is absent, or shut in by phases that have nothing to spare: it begins anew
            donor = short.argmin()
            places, pull = rng.choice(np.flatnonzero((labels == donor) & changeable), 1), np.zeros(1)
        # Half a layer at a time, hollows first, keeps the outline smooth.
        count = int(np.ceil(min(short[phase] - 0.5, -short[donor], len(places) / 2)))
        order = np.argsort(-pull + 1e-4 * rng.random(len(places)))
        labels[np.unravel_index(places[order[:count]], labels.shape)] = phase
