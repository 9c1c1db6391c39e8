"""The quality of samples with each part of the multiscale method turned off.

    python -m benchmarks.reconstruction_parts

Each cell is told_apart and the judge's s2 error, as the medians of three samples.
"""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from benchmarks.rows import each_row
from models.reconstruction.method import SampleRequest
from models.reconstruction.multiscale.causal import levels
from models.reconstruction.multiscale.method import MultiscaleGenerator
from models.reconstruction.multiscale.nets.dense import Net
from models.reconstruction.multiscale.recipe import Recipe
from models.reconstruction.multiscale.steering import smoothing, targets
from tests.support.generating import generate, train
from tests.support.judging import SHARED, load_labels, load_tool, material_section

SEED = 2027
IMAGES = {
    "sandstone": "references/sandstone.png",
    "copolymer": "references/copolymer.png",
    "alloy": "references/alloy.png",
    "battery": "references/battery_nmc_3phase.png",
    "steel": "segmented/steel/800C-85H-Q-1-mask.png",
}


def zeroed(learnt, smoothing_nets):
    def own(role, net):
        return Net(*map(np.zeros_like, net)) if (role.task == "smooth") == smoothing_nets else net

    nets = {view: {role: own(role, net) for role, net in each.items()} for view, each in learnt.nets.items()}
    return {"nets": nets}


def variants(learnt):
    """What each changes in the generator, and in the code."""
    return {
        "Nothing": ({}, None),
        "Causal nets": (zeroed(learnt, False), None),
        "Smoothing nets": (zeroed(learnt, True), None),
        "Steering": ({}, patch.object(smoothing, "weights", lambda target, *_: np.zeros_like(target))),
        "Spread patterns": ({}, patch.object(targets, "_SPREAD_LEVELS", 0)),
        "Fitted models": ({"recipes": dict.fromkeys(learnt.recipes, Recipe())}, None),
        "Closing cells": ({"walls": None}, None),
        "Guiding lamellae": ({}, patch.object(levels, "_lamellar_covariance", lambda plan: None)),
    }


def column(labels):
    judge, outlines, cells = load_tool("judge"), load_tool("outlines"), {}
    generator, known = train(labels, phases=int(labels.max()) + 1, seed=SEED), set()
    generator.prepare(SampleRequest(labels.shape, SEED))
    for part, (changes, patched) in variants(generator.learnt).items():
        changed = MultiscaleGenerator(replace(generator.learnt, plans={}, **changes))
        with patched or patch.dict({}):
            samples = np.array([generate(changed, labels.shape, SEED, index) for index in range(3)])
        scores = (
            (outlines.told_apart(labels, each), judge.score(labels, each, novelty=False)["s2"])
            for each in samples
        )
        cells[part] = (
            "-" if samples.tobytes() in known else "{:.2f}, {:.2f}".format(*np.median(list(scores), 0))
        )
        known.add(samples.tobytes())
    return cells


def main():
    images = {name: load_labels(SHARED / "data" / path) for name, path in IMAGES.items()}
    images["platelets"] = material_section("platelets")
    columns = list(each_row(column, images.values()))
    print(f"| Turned off | {' | '.join(images)} |\n|{'---|' * (len(images) + 1)}")
    for part in columns[0]:
        print(f"| {part} | {' | '.join(cells[part] for cells in columns)} |")


if __name__ == "__main__":
    main()
