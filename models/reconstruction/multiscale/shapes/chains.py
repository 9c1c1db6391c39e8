"""Turning bodies at random, and bending long ones into chains."""

import numpy as np

from models.reconstruction.multiscale.shapes.forms import Form

_SEGMENT_RADII = 4  # a bent fibre's straight pieces: shorter ones look smoother, and there are more
_BEAD_RADII = 1.5  # from one bead of a chain to the next: they neither part nor melt into a fibre


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def frames_along(own: np.ndarray, rng: np.random.Generator, upright: bool = False) -> np.ndarray:
    """Rotations whose first row is given."""
    second = unit(np.cross(own, [1.0, 0, 0] if upright else rng.normal(size=own.shape)))
    return np.stack([own, second, np.cross(own, second)], axis=1)


def bent(
    centres: np.ndarray, axes: np.ndarray, bend: float, form: Form, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each fibre as a chain of short pieces or of beads, whose turning changes slowly along it."""
    lengths, radii = np.linalg.norm(axes[:, :2], axis=2).T
    pieces = int(np.ceil(2 * lengths[0] / radii[0] / (_BEAD_RADII if form == "beads" else _SEGMENT_RADII)))
    step, direction, turn = 2 * lengths[:, None] / pieces, unit(axes[:, 0]), rng.normal(size=centres.shape)
    place, places, directions = centres - axes[:, 0], [], []
    for _ in range(pieces):
        places.append(place + step * direction / 2)
        directions.append(direction)
        place, turn = place + step * direction, 0.8 * turn + 0.6 * rng.normal(size=turn.shape)
        direction = unit(direction + bend * _SEGMENT_RADII / np.sqrt(2) * np.cross(direction, turn))
    # Pieces reach into each other, so that a fibre stays whole when it turns or is thinned.
    along = radii if form == "beads" else step[:, 0] / 2 + radii * (1 if form == "capsule" else 0.5)
    semi_axes = np.tile(np.column_stack([along, radii, radii]), (pieces, 1))
    return np.concatenate(places), frames_along(np.concatenate(directions), rng) * semi_axes[..., None]
