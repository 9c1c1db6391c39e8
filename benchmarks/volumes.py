"""Volumes made from one section and the true phase fractions, against the true volumes.

    python -m benchmarks.volumes [NAME ...]

A generated material's truth is the mean of five other 96^3 pieces, and a rock's that of all its 128^3
blocks. Ours is the median of five samples of that size. Nothing is rescaled. Pores conduct where
phase 1 fills over half of space; elsewhere phase 1 conducts 100 times better than phase 0.
"""

import itertools
import sys

import numpy as np
from scipy import ndimage

from benchmarks import other_materials
from benchmarks.rows import each_row
from models.properties.conduction import conduct
from models.reconstruction.method import SampleRequest
from tests.support.generating import generate, material, train
from tests.support.judging import SHARED, load_labels, load_tool, material_section

SEED = 2027
MATERIALS = load_tool("materials").MATERIALS | other_materials.MATERIALS
ROCKS = {path.stem: path for path in sorted((SHARED / "data/volumes").glob("*.tif"))}


def truth_of(name):
    """A section, true pieces, and the true fraction of phase 1."""
    if name not in ROCKS:
        pieces = [MATERIALS[name]((96,) * 3, seed) for seed in range(10, 15)]
        return material_section(name, materials=MATERIALS), pieces, float(np.mean(pieces))
    volume = load_labels(ROCKS[name])
    starts = range(0, len(volume) - 127, 128)
    pieces = [volume[z:, y:, x:][:128, :128, :128] for z, y, x in itertools.product(starts, repeat=3)]
    return volume[len(volume) // 2], pieces, float(volume.mean())


def conductivities(volumes, per_phase):
    """By volume and axis."""
    return [
        [conduct(material(np.ascontiguousarray(volume)), per_phase, axis)[0] for axis in range(3)]
        for volume in volumes
    ]


def joined(volumes, phase):
    """The share of a phase that lies in its largest piece."""
    sizes = [np.bincount(ndimage.label(volume == phase)[0].ravel())[1:] for volume in volumes]
    return np.median([each.max() / each.sum() for each in sizes])


def row(name):
    section, pieces, fraction = truth_of(name)
    pressed, phase = name.startswith("aligned"), int(fraction < 0.5)
    options = {"phase_fractions": [1 - fraction, fraction], "through_thickness": 0 if pressed else None}
    generator, shape = train(section, seed=SEED), pieces[0].shape
    samples = [generate(generator, shape, SEED, index, **options) for index in range(5)]
    ours, true = (conductivities(each, [1, 100] if phase else [1, 0]) for each in (samples, pieces))
    ratios = (
        np.median(ours, 0) / np.mean(true, 0) if pressed else [np.median(np.mean(ours, 1)) / np.mean(true)]
    )
    cells = [
        generator.summary(SampleRequest(shape, SEED, **options)).get("start", {}).get("kind", "nets"),
        ", ".join(f"{ratio:.2f}" for ratio in ratios),
        f"{joined(pieces, phase):.2f}, {joined(samples, phase):.2f}",
        f"{np.median([load_tool('outlines').told_apart(section, sample) for sample in samples]):.2f}",
    ]
    return f"| {name} | {' | '.join(cells)} |"


if __name__ == "__main__":
    print(
        "| Material | Drawn by | Conductivity / true | Joined: true, ours | told_apart |\n" + "|---" * 5 + "|"
    )
    for line in each_row(row, sys.argv[1:] or [*ROCKS, *MATERIALS]):
        print(line, flush=True)
