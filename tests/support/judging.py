"""The independent scorer and the real images that lie beside the repository."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import tifffile
from PIL import Image

SHARED = Path(__file__).resolve().parents[3] / "shared"


def load_tool(name, shared=SHARED):
    return SimpleNamespace(**runpy.run_path(str(shared / f"tools/{name}.py")))


def material_section(name, seed=1, materials=None):
    """The middle of a slab of a generated material. That of a pressed one holds the thickness axis."""
    make = (materials or load_tool("materials").MATERIALS)[name]
    return make((256, 64, 256), seed)[:, 32] if name.startswith("aligned") else make((64, 256, 256), seed)[32]


def load_labels(path):
    """Phase indices, darkest first."""
    values = tifffile.imread(path) if path.suffix == ".tif" else np.array(Image.open(path))
    present = np.bincount(values.ravel().astype(np.uint8)) > 0
    return (np.cumsum(present) - 1).astype(np.uint8)[values.astype(np.uint8)]
