"""The solvers of stiffness and flow beside their peers, on one core and at equal accuracy.

    python3 -m venv ../peers && ../peers/bin/pip install muGrid lbmpy h5py scipy setuptools
    micromamba create -p ../fans -c conda-forge fans
    python -m benchmarks.solvers stiffness ../peers/bin/python ../fans/bin/FANS
    python -m benchmarks.solvers flow ../peers/bin/python
    python -m benchmarks.solvers berea [EVERY]      # against every so many of 81 published values

A stiffness peer gets the fewest iterations that bring its diagonal within 0.1%, which it could not know.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from models import threads
from models.properties.elasticity import effective_stiffness
from models.properties.flow import stokes_flow
from models.requests import Elasticity
from tests.support.generating import material
from tests.support.judging import SHARED, load_labels

PEERS = Path(__file__).parent / "peers"
ACCURACY = 1e-3


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options)[0], time.perf_counter() - start


@contextmanager
def peer(python, script, labels):
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "labels.npy", labels)

        def run(*arguments):
            command = [python, PEERS / script, path, *map(str, arguments)]
            return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

        yield run


def berea_volume():
    return load_labels(SHARED / "data/volumes/sandstone_berea.tif")


def stiffness(python, fans):
    iron = np.pad(load_labels(SHARED / "data/properties/cast_iron.tif"), (0, 28), "reflect")
    of_iron = Elasticity([39.7, 210], [0.2225, 0.3]).lame
    cases = {
        "Cast iron, 64³": (iron[:64, :64, :64], of_iron),
        "Berea, empty pores, 64³": (berea_volume()[:64, :64, :64], Elasticity([0, 95], [0.3, 0.07]).lame),
        "Cast iron, 128³": (iron, of_iron),
    }
    peers = {"muGrid, single precision": "float32", "FANS": fans}
    effective_stiffness(material(iron[:8, :8, :8].copy()), of_iron)
    print(f"| Volume | Our error | Our time | {' | '.join(peers)} |\n{'|---' * 5}|")
    for name, (labels, constants) in cases.items():
        own = material(labels.copy())
        exact = effective_stiffness(own, constants, tolerance=2e-5)[0].diagonal()
        found, seconds = timed(effective_stiffness, own, constants)
        cells, iterations = [f"{np.abs(found.diagonal() / exact - 1).max():.0e}", f"{seconds:.2f} s"], 2
        with peer(python, "stiffness_run.py", labels) as run:
            for (
                kind
            ) in peers.values():  # both take the same steps, so the second starts from the first's count
                while True:
                    theirs = run(kind, json.dumps(constants.tolist()), iterations)
                    if (error := np.abs(np.divide(theirs["diagonal"], exact) - 1).max()) <= ACCURACY:
                        break
                    iterations += max(1, int(np.log2(error / ACCURACY)))
                cells.append(f"{theirs['seconds']:.1f} s, {theirs['seconds'] / seconds:.1f}x")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def flow(python):
    spheres = np.linalg.norm(np.indices((64,) * 3) - 31.5, axis=0) < 64 * np.cbrt(0.343 * 0.75 / np.pi)
    mirrored = np.pad(berea_volume()[:64, :64, :48], ((0, 0), (0, 0), (0, 48)), "symmetric")
    stokes_flow(material(spheres[::8, ::8, ::8].astype(np.uint8)), 0, 2)
    print("| Volume | Ours | Our time | lbmpy | Its time | Ratio |\n" + "|---" * 6 + "|")
    for name, labels, rate in (("Spheres, 64³", spheres, 0.5), ("Berea, 64 x 64 x 96", mirrored, 1.0)):
        value, seconds = timed(stokes_flow, material(labels.astype(np.uint8)), 0, 2, periodic=True)
        with peer(python, "lbmpy_run.py", labels) as run:
            theirs = run(rate)
        cells = f"{theirs['value']:.4g} | {theirs['seconds']:.1f} s | {theirs['seconds'] / seconds:.1f}x"
        print(f"| {name} | {value:.4g} | {seconds:.2f} s | {cells} |", flush=True)


def berea(every=1):
    volume, ratios, times = berea_volume(), [], []
    with (SHARED / "data/properties/berea_permeability.csv").open() as table:
        for row in list(csv.DictReader(table))[:: int(every)]:
            block = tuple(slice(int(each), int(each) + 128) for each in row["block_origin_zyx"].split("-"))
            value, seconds = timed(
                stokes_flow, material(volume[block].copy()), 0, "ZYX".index(row["source_axis"])
            )
            ratios, times = [*ratios, value / float(row["k_voxel2"])], [*times, seconds]
    print(
        f"{len(ratios)} values; least, median and most over the published: {np.quantile(ratios, [0, 0.5, 1])}"
    )
    print(f"Median error {np.median(np.abs(np.subtract(ratios, 1))):.1%}, in {np.median(times):.1f} s")


if __name__ == "__main__":
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    threads.THREADS = 1
    {"stiffness": stiffness, "flow": flow, "berea": berea}[sys.argv[1]](*sys.argv[2:])
