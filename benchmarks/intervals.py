"""How often the interval of an estimate holds the true value, for volumes made from one section.

    python -m benchmarks.intervals [--first-seed N] [--each N] [--solved N]

Each generated material gives `each` independent 256 x 256 sections, and each of those one default sample. The
first `solved` of them are also solved for stiffness and permeability. The truth is the mean of five other
96^3 pieces. Pores conduct in sintered_spheres; elsewhere phase 1 conducts 100 times better, and is 10 times
stiffer.
"""

import argparse
import json
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.rows import each_row
from models.batches import probe_first
from models.comparison.assessor import Assessor
from models.estimates import estimate, values_of
from models.properties.solving import solve
from models.reconstruction.method import SampleRequest
from models.references import References
from models.requests import Conduction, Elasticity, Flow, Physics
from tests.support.generating import material, train
from tests.support.judging import load_tool, material_section

OUTPUT = Path(__file__).parent / "output"
SHAPE, TRUE_SHAPE = (64, 64, 64), (96, 96, 96)


def physics_of(name, is_whole):
    porous = name == "sintered_spheres"
    conduction = Conduction([1, 0] if porous else [1, 100])
    if not is_whole:
        return Physics(conduction)
    return Physics(conduction, Elasticity([0 if porous else 1, 10], [0.3, 0.3]), Flow())


@cache
def truth_of(name):
    stored = OUTPUT / f"truth-{name}.json"
    if not stored.exists():
        make = load_tool("materials").MATERIALS[name]
        pieces = [make(TRUE_SHAPE, seed) for seed in range(10, 15)]
        physics = physics_of(name, True)
        # Flow is slow, and differs little between pieces, so each piece takes one axis.
        flows = [Flow(axes="zyx"[n % 3]) for n in range(len(pieces))]
        found = [
            values_of(solve(material(piece), Physics(physics.transport, physics.stiffness, flow)).solutions)
            for piece, flow in zip(pieces, flows, strict=True)
        ]
        means = {key: np.mean([each[key] for each in found if key in each]) for own in found for key in own}
        means["permeability"] = np.mean([means[f"permeability_{axis}"] for axis in "xyz"])
        stored.write_text(json.dumps(means))
    return json.loads(stored.read_text())


def run_case(name, seed, is_whole):
    reference = material(np.ascontiguousarray(material_section(name, seed)))
    pressed = name.startswith("aligned")
    request = SampleRequest(SHAPE, seed, periodic=is_whole, through_thickness=0 if pressed else None)
    sample = train(reference, seed=seed).draw(reference, request, 0).material
    physics, assessor = physics_of(name, is_whole), Assessor(References((reference,)))
    solved = solve(sample, physics).solutions
    responses = probe_first(assessor, sample, solved, request, physics, 1, checked=False)
    found, truth = estimate([values_of(solved)], responses), truth_of(name)
    ratios = {
        key: [np.inf if end is None else end / truth[key] for end in (own.value, own.low, own.high)]
        for key, own in found.items()
    }
    print(
        name,
        seed,
        {key: np.round(own, 2).tolist() for key, own in ratios.items() if key[-2] != "_"},
        flush=True,
    )
    return ratios


def report(cases):
    print(
        "\n| Estimate | Cases | Holds the truth | RMS error | Median half-width | Ratio |\n"
        + "|---" * 6
        + "|"
    )
    by_name = defaultdict(list)
    for case in cases:
        for key, ratios in case.items():
            by_name[key[:-2] + ", by axis" if key[-2:] in ("_x", "_y", "_z") else key].append(ratios)
    for key, rows in by_name.items():
        value, low, high = np.transpose(rows)
        error, half = np.sqrt(np.mean((value - 1) ** 2)), np.median(high - low) / 2
        holds = np.mean((low <= 1) & (high >= 1))
        print(f"| {key} | {len(rows)} | {holds:.0%} | {error:.1%} | {half:.1%} | {half / error:.1f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--first-seed", type=int, default=300)
    parser.add_argument("--each", type=int, default=10)
    parser.add_argument("--solved", type=int, default=2)
    arguments = parser.parse_args()
    names = load_tool("materials").MATERIALS
    OUTPUT.mkdir(exist_ok=True)
    list(each_row(truth_of, names))
    cases = [
        (name, arguments.first_seed + n, n < arguments.solved)
        for n in range(arguments.each)
        for name in names
    ]
    report(list(each_row(run_case, *zip(*cases, strict=True))))


if __name__ == "__main__":
    main()
