"""Refuses work that would not fit into a worker's memory, and names the largest size that would."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from models.errors import LimitError
from models.io.limits import describe_shape
from models.requests import Header, Physics

WORKER_BYTES = 1.2e9
BYTES_PER_PIXEL = 14
DRAWING_BYTES_PER_PIXEL = 16
"""On top of that. In all, the nets take about 21, and a model of cells 28."""
KEPT_BYTES_PER_REFERENCE_PIXEL = 4
CONDUCTION_BYTES_PER_CELL = {False: 450, True: 900}
"""By whether it is periodic."""
FLOW_BYTES_PER_CELL, FLOW_BYTES_PER_PIXEL = 1500, 30
STIFFNESS_BYTES_PER_PIXEL = 260
CLUSTERING_BYTES_PER_PIXEL = 12
MAX_PIXELS = 2**30  # clusters are numbered in 32 bits, however much memory there is
MAX_SOLVER_CELLS = 2**26  # beyond this, pyamg could hold the GIL for longer than a lease


def check_memory(
    shape: Sequence[int],
    references: Sequence[Header],
    available: int,
    physics: Physics,
    fractions: Sequence[float] | None = None,
    extra_bytes: int = 0,
) -> None:
    """Check that a sample of `shape` can be made, measured and solved. It may have other `fractions`."""
    per_pixel, most = float(BYTES_PER_PIXEL + extra_bytes), float(MAX_PIXELS)
    largest = max(references, key=lambda image: image.size)
    fractions = fractions or largest.fractions
    for solver_bytes, share in _solver_needs(physics, np.array(fractions)):
        per_pixel = max(per_pixel, BYTES_PER_PIXEL + extra_bytes + solver_bytes)
        most = min(most, MAX_SOLVER_CELLS / max(share, 1e-9))
    kept = KEPT_BYTES_PER_REFERENCE_PIXEL * sum(image.size for image in references)
    spare = available - WORKER_BYTES - kept
    _check_fits("The reference", largest.shape, spare / BYTES_PER_PIXEL, available)
    subject = f"{' and '.join(physics.asked).capitalize()} through a shape" if physics.asked else "A shape"
    _check_fits(subject, shape, min(spare / per_pixel, most), available)


def _solver_needs(physics: Physics, fractions: np.ndarray) -> Iterator[tuple[float, float]]:
    """Of each solver: its bytes for a pixel of the shape, and the share of pixels in its network."""
    yield CLUSTERING_BYTES_PER_PIXEL * (not physics.is_empty), 0.0
    if transport := physics.transport:
        known = len(transport.conductivities) == len(fractions)
        share = np.greater(transport.conductivities, 0) @ fractions if known else 1.0
        yield CLUSTERING_BYTES_PER_PIXEL + CONDUCTION_BYTES_PER_CELL[transport.periodic] * share, share
    if flow := physics.permeability:
        share = fractions[flow.phase] if flow.phase < len(fractions) else 1.0
        yield FLOW_BYTES_PER_PIXEL + FLOW_BYTES_PER_CELL * share, share
    if physics.stiffness:
        yield STIFFNESS_BYTES_PER_PIXEL, 0.0


def _check_fits(subject: str, shape: Sequence[int], most_pixels: float, available: int) -> None:
    if math.prod(shape) <= most_pixels:
        return
    scale = (max(most_pixels, 0) / math.prod(shape)) ** (1 / len(shape))
    raise LimitError(
        f"{subject} of {describe_shape(shape)} is too large for a worker with {available / 2**30:.1f} GiB "
        f"of memory. The largest size that fits is {describe_shape([int(side * scale) for side in shape])}."
    )
