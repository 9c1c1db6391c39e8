"""Statistics of a microstructure in 2D or 3D, and comparisons between microstructures."""

IGNORED = 255
"""The label of a pixel that is left out. It is treated like the outside of the image."""


def axis_names(ndim: int) -> tuple[str, ...]:
    """Names of an array's axes: x runs along a row, y down the rows, z through the slices."""
    return ("z", "y", "x")[-ndim:]
