"""Starts MCRpy.

It needs its own environment, which `python3 -m venv DIR && DIR/bin/pip install mcrpy==0.2.0` makes.
"""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np


def run_mcrpy(python, labels, shape, iterations=500):
    """Wall-clock seconds after imports, and the sample."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder) / "reference.npy", labels.astype(int))
        script = Path(__file__).resolve().with_name("mcrpy_run.py")
        command = [python, script, "reference.npy", "sample.npy", *map(str, (iterations, *shape))]
        output = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
        return json.loads(output.splitlines()[-1])["seconds"], np.load(Path(folder) / "sample.npy")
