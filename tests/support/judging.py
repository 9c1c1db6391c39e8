"""The independent scorer and the real images that lie beside the repository."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import tifffile
from PIL import Image

SHARED = Path(__file__).resolve().parents[3] / "shared"


def load_judge(shared=SHARED):
    return SimpleNamespace(**runpy.run_path(str(shared / "tools/judge.py")))


def load_labels(path):
    """Phase indices, darkest first."""
    values = tifffile.imread(path) if path.suffix == ".tif" else np.array(Image.open(path))
    present = np.bincount(values.ravel().astype(np.uint8)) > 0
    return (np.cumsum(present) - 1).astype(np.uint8)[values.astype(np.uint8)]
