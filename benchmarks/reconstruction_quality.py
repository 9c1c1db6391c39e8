"""Default multiscale samples of images, scored by the independent judge and outline classifier.

    python -m benchmarks.reconstruction_quality [references | masks | materials | MASK ...]

Each figure is the median of five samples of the reference's shape. A miss is marked with its target.
Above 256 x 256 only the first is checked for copying, which takes the judge long.
Pictures go to benchmarks/output: the reference, a sample, and a periodic sample rolled by half.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.rows import each_row
from models.reconstruction.method import SampleRequest
from tests.support.generating import generate, train
from tests.support.judging import SHARED, load_labels, load_tool, material_section

OUTPUT = Path(__file__).parent / "output"
SEED = 2027


def save_picture(name, images):
    side = min(512, *images[0].shape)
    stacks = [
        np.pad(image[:side, :side] * (255 // images[0].max()), 3, constant_values=90) for image in images
    ]
    OUTPUT.mkdir(exist_ok=True)
    Image.fromarray(np.hstack(stacks)).save(OUTPUT / f"{name}.png")


def images_of(group):
    if group == "materials":
        return {name: material_section(name) for name in load_tool("materials").MATERIALS}
    patterns = {
        "references": ["references/*.png"],
        "masks": ["segmented/steel/*-mask.png", "segmented/superalloy/*-mask.png"],
    }
    paths = [path for pattern in patterns.get(group, []) for path in sorted((SHARED / "data").glob(pattern))]
    return {path.stem: load_labels(path) for path in paths or [Path(group)]}


def keys_of(group):
    """The statistics' targets were set for the references. Shape and novelty are asked of every image."""
    return [
        "told_apart",
        "copied",
        *([*load_tool("judge").TARGETS, "repeats"] if group == "references" else []),
    ]


def row(group, name, labels):
    judge, outlines = load_tool("judge"), load_tool("outlines")
    generator = train(labels, phases=int(labels.max()) + 1, seed=SEED)
    samples = [generate(generator, labels.shape, SEED, index) for index in range(5)]
    scores = [{"told_apart": outlines.told_apart(labels, sample)} for sample in samples]
    for score, sample in zip(scores[: 5 if labels.size <= 256**2 else 1], samples, strict=False):
        score["copied"] = judge.copied(labels, sample)
    targets = {"told_apart": 0.62 if group == "materials" else 0.6, **judge.NOVELTY_TARGETS}
    if group == "references":
        targets |= judge.targets(labels)
        for score, sample in zip(scores, samples, strict=True):
            score |= judge.score(labels, sample, novelty=False) | {"repeats": judge.repeats(sample)}
    cells = [name, generator.summary(SampleRequest(labels.shape, SEED)).get("start", {}).get("kind", "nets")]
    for key in keys_of(group):
        median = np.median([score[key] for score in scores if key in score])
        cells.append(f"{median:.2g}" + (f" **over {targets[key]:.2g}**" if median > targets[key] else ""))
    shape = np.minimum(labels.shape, 512)
    periodic = generate(generator, tuple(shape.tolist()), SEED, periodic=True)
    save_picture(name, [labels, samples[0], np.roll(periodic, shape // 2, (0, 1))])
    return f"| {' | '.join(cells)} |"


def report(group):
    keys, images = keys_of(group), images_of(group)
    print(f"\n| Image | Drawn by | {' | '.join(keys)} |\n|{'---|' * (len(keys) + 2)}")
    for line in each_row(row, [group] * len(images), images, images.values()):
        print(line, flush=True)


if __name__ == "__main__":
    for group in sys.argv[1:] or ["references", "masks", "materials"]:
        report(group)
