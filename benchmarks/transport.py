"""The diffusivity solver beside TauFactor, on the CPU and at equal accuracy.

    python3 -m venv ../taufactor && ../taufactor/bin/pip install torch taufactor
    python -m benchmarks.transport ../taufactor/bin/python [VOLUMES_DIR]

Both are timed from the mask to the answer, after imports. TauFactor uses every core, and we use one.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile

from models.material import Material
from models.properties.conduction import conduct
from tests.support.micrographs import blobs

ACCURACY = 1e-3
TARGET = 2


def run_taufactor(python, pores, expected):
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "mask.npy", pores.astype(np.uint8))
        command = [
            python,
            Path(__file__).parent / "peers/taufactor_run.py",
            path,
            str(expected),
            str(ACCURACY),
        ]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python", help="an interpreter that has TauFactor")
    parser.add_argument("volumes", nargs="?", type=Path, default=Path("../shared/data/volumes"))
    arguments = parser.parse_args()
    berea, ketton = (
        (tifffile.imread(arguments.volumes / f"{name}.tif") > 0).view(np.uint8)
        for name in ("sandstone_berea", "limestone_ketton")
    )
    cases = {
        "Berea, 64³": berea[:64, :64, :64],
        "Berea, 128³": berea[:128, :128, :128],
        "Ketton binned by 2, 128³": ketton[::2, ::2, ::2],
        "Generated, porosity 0.4, 128³": blobs((128,) * 3, (0.4, 0.6), 2.5),
        "Berea, 192³": berea[:192, :192, :192],
    }
    conduct(Material.from_image(blobs((16,) * 3)), [1, 0], 0)
    print("| Volume | Diffusivity | Our error | Our time | TauFactor to 0.1% | Ratio | At its default |")
    print("|---|---|---|---|---|---|---|")
    for name, labels in cases.items():
        exact = conduct(Material.from_image(labels), [1, 0], 0, tolerance=1e-9)[0]
        start = time.perf_counter()
        value = conduct(Material.from_image(labels), [1, 0], 0, tolerance=ACCURACY)[0]
        seconds = time.perf_counter() - start
        theirs = run_taufactor(arguments.python, labels == 0, exact)
        accurate, default = theirs["accurate"], theirs["default"]
        ratio = accurate["seconds"] / seconds
        print(
            f"| {name} | {exact:.5f} | {abs(value / exact - 1):.0e} | {seconds:.2f} s "
            f"| {accurate['seconds']:.2f} s | {ratio:.1f}x{'' if ratio >= TARGET else ' (below target)'} "
            f"| {default['value']:.5f} in {default['seconds']:.2f} s |",
            flush=True,
        )


if __name__ == "__main__":
    main()
