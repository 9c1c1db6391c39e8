"""Generate mesoforge/sample.png: a sintered powder, with white grains and black pores.

python client/make_sample.py
"""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage, spatial

SIDE, DEPTH = 256, 32
GRAIN_VOLUME = 1200
POROSITY = 0.32


def sintered_powder(seed: int = 7) -> np.ndarray:
    """A section through rough grains with rounded necks. A flat drawing would stand for no volume."""
    random, box = np.random.default_rng(seed), np.array([DEPTH, SIDE, SIDE])
    grains = spatial.KDTree(random.random((box.prod() // GRAIN_VOLUME, 3)) * box, boxsize=box)
    distance = grains.query(np.indices(box).reshape(3, -1).T)[0].reshape(box)
    roughness = ndimage.gaussian_filter(random.normal(size=box), 2, mode="wrap")
    section = ndimage.gaussian_filter(distance + roughness / roughness.std(), 1, mode="wrap")[0]
    return section < np.quantile(section, 1 - POROSITY)


if __name__ == "__main__":
    Image.fromarray(sintered_powder() * np.uint8(255)).save(
        Path(__file__).parent / "mesoforge/sample.png", optimize=True
    )
