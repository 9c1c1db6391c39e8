"""Conventions for arrays of phase indices, which are uint8 and shaped (y, x) or (z, y, x)."""

IGNORED = 255
"""The label of a pixel that is left out. Statistics treat it like the outside of the image."""


def axis_names(ndim: int) -> tuple[str, ...]:
    """Names of an array's axes: x runs along a row, y down the rows, z through the slices."""
    return ("z", "y", "x")[-ndim:]
