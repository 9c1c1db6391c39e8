"""Generate mesoforge/sample.png: a sintered powder, with white grains and black pores.

python client/make_sample.py
"""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

SIDE = 256
POROSITY = 0.32


def sintered_powder(seed: int = 7) -> np.ndarray:
    """Drop discs that may overlap a little, then round their necks as sintering does."""
    random = np.random.default_rng(seed)
    rows, columns = np.ogrid[:SIDE, :SIDE]
    depth = np.full((SIDE, SIDE), -np.inf)  # how far inside the nearest grain each pixel lies
    for radius in np.sort(random.uniform(3.0, 7.5, 1500))[::-1]:
        row, column = random.integers(0, SIDE, 2)
        if depth[row, column] < -0.75 * radius:
            down, across = (np.minimum(abs(gap), SIDE - abs(gap)) for gap in (rows - row, columns - column))
            depth = np.maximum(depth, radius - np.hypot(down, across))
    smooth = ndimage.gaussian_filter(depth, 1.3, mode="wrap")
    return smooth > np.quantile(smooth, POROSITY)


if __name__ == "__main__":
    Image.fromarray(sintered_powder() * np.uint8(255)).save(
        Path(__file__).parent / "mesoforge/sample.png", optimize=True
    )
