import csv
import io
import json

import numpy as np
import pytest

from tests.support.http import artifact, problem, succeeded, upload
from tests.support.micrographs import blobs
from tests.support.service import eventually, running_service

STIFFNESS = {"youngs_moduli": [20, 200], "poisson_ratios": [0.3, 0.3]}
TRANSPORT = {"conductivities": [1, 10]}


@pytest.fixture(scope="module")
def image(http):
    return upload(http, blobs((96, 96), (0.75, 0.25), size=2), pixel_size_m=1e-6)["id"]


@pytest.fixture(scope="module")
def drawn(http, image):
    request = {"image_id": image, "shape": [64, 64], "count": 3, "seed": 1, "particles": {}}
    request |= {"stiffness": STIFFNESS, "transport": TRANSPORT, "permeability": {}, "drainage": {}}
    return succeeded(http, http.post("/v1/reconstructions", json=request))


def rows(http, job, name):
    return list(csv.DictReader(io.StringIO(artifact(http, job, name).decode())))


def test_a_description_solves_everything_in_one_request(http):
    volume = upload(
        http, blobs((24, 28, 32), (0.4, 0.3, 0.3), size=1.5), pixel_size_m=1e-7, slice_spacing_m=1e-7
    )
    request = {
        "image_id": volume["id"],
        "transport": {"conductivities": [0, 1, 5], "periodic": True},
        "stiffness": {"youngs_moduli": [0, 100, 200], "poisson_ratios": [0.3] * 3},
        "permeability": {"phase": 0, "axes": ["z"]},
        "drainage": {},
        "triple_phase_boundary": {},
    }
    job = succeeded(http, http.post("/v1/descriptions", json=request))
    result = job["result"]

    assert np.shape(result["stiffness"]["matrix"]) == (6, 6) and np.shape(result["transport"]["matrix"]) == (
        3,
        3,
    )
    assert 1e-16 < result["permeability"]["axes"]["z"]["effective"] < 1e-13
    assert result["drainage"]["entry_pressure"] > 1e5
    assert (
        float(rows(http, job, "metrics.csv")[0]["youngs_modulus_z"])
        == result["stiffness"]["youngs_moduli"]["z"]
    )
    assert b"Von Mises stress" in artifact(http, job, "report.svg")


def test_estimates_hold_the_reference_and_are_wider_than_the_samples_scatter(http, drawn):
    estimates, metrics = drawn["result"]["estimates"], json.loads(artifact(http, drawn, "metrics.json"))
    assert drawn["options"]["periodic"]
    assert {"conductivity", "youngs_modulus", "permeability", "mean_diameter"} <= estimates.keys()
    for name in ("youngs_modulus", "permeability"):
        reference, *samples = (
            np.mean(each["measures"][name][:2]) for each in [metrics["reference"], *metrics["samples"]]
        )
        assert estimates[name]["value"] / np.mean(samples) == pytest.approx(1)
        assert (
            estimates[name]["low"]
            < min(reference, *samples)
            <= max(reference, *samples)
            < estimates[name]["high"]
        )
    assert {row["quantity"]: row["unit"] for row in rows(http, drawn, "estimates.csv")}[
        "permeability"
    ] == "m^2"


def test_the_window_of_a_large_reference_is_named(http):
    large = upload(http, blobs((1100, 1030), size=2))["id"]
    request = {"image_id": large, "shape": [32, 32], "transport": TRANSPORT}
    job = succeeded(http, http.post("/v1/reconstructions", json=request))
    assert any("the window y 38 to 1061, x 3 to 1026" in each for each in job["result"]["warnings"])


def test_a_sample_is_exported_with_its_jobs_own_moduli(http, drawn):
    job = succeeded(
        http, http.post("/v1/exports", json={"job_id": drawn["id"], "formats": ["abaqus", "damask"]})
    )
    assert [name.partition(".")[2] for name in job["result"]["files"]] == [
        "periodic.inp", "grains.vti", "material.yaml", "load.yaml",
    ]  # fmt: skip
    assert b"2.000000000e+02, 0.3" in artifact(http, job, "sample-000.periodic.inp")


def test_a_study_of_size_names_a_representative_one(http, drawn):
    request = {"generator_id": drawn["result"]["generator_id"], "transport": TRANSPORT, "seed": 1}
    job = succeeded(http, http.post("/v1/studies", json=request | {"vary": {"shape": [[32, 32], [96, 96]]}}))
    table = [row for row in rows(http, job, "study.csv") if row["quantity"] == "conductivity"]

    assert job["options"]["scatter"] == "natural"
    assert 50 < job["result"]["representative"]["side_px"] < 600
    assert [row["shape"] for row in table] == ["32 x 32", "96 x 96"]
    assert all(float(row["low"]) < float(row["value"]) < float(row["high"]) for row in table)
    assert b"<svg" in artifact(http, job, "study.svg")


@pytest.mark.parametrize(
    ("vary", "ratio"),
    [({"phase_fractions": [[0.8, 0.2], [0.9, 0.1]]}, (1.5, 20)), ({"coarsen": [1, 2]}, (0.6, 1.4))],
)
def test_a_study_follows_fractions_and_resolution(http, vary, ratio):
    unscaled = upload(http, blobs((96, 96), (0.8, 0.2), size=3))["id"]
    request = {"image_id": unscaled, "permeability": {}, "count": 2, "seed": 1, "vary": vary}
    first, second = succeeded(http, http.post("/v1/studies", json=request))["result"]["steps"]
    assert (
        ratio[0]
        < second["estimates"]["permeability"]["value"] / first["estimates"]["permeability"]["value"]
        < ratio[1]
    )


def test_a_killed_worker_costs_a_study_one_sample(tmp_path):
    def steps(message):
        return [line for line in service.process.log.read_text().splitlines() if message in line]

    with running_service(tmp_path / "data", workers=1, warm_up=()) as service, service.client() as http:
        request = {"image_id": upload(http, blobs(size=2))["id"], "transport": TRANSPORT, "count": 8}
        posted = http.post("/v1/studies", json=request | {"vary": {"coarsen": [1, 2]}})
        eventually(lambda: len(steps('"outcome": "done"')) >= 3, seconds=200)
        next(child for child in service.process.children() if "long" in child.cmdline()).kill()

        assert len(succeeded(http, posted)["result"]["steps"]) == 2
        assert len([line for line in steps("Step started") if '"step": "part"' in line]) in (16, 17)


@pytest.mark.parametrize(
    ("path", "options", "status", "words"),
    [
        ("descriptions", {"stiffness": dict.fromkeys(STIFFNESS, (0.3,) * 3)}, 422, "3 youngs_moduli for 2"),
        ("descriptions", {"stiffness": STIFFNESS | {"youngs_moduli": [1e-9, 1]}}, 422, "give 0 for a pore"),
        ("descriptions", {"stiffness": STIFFNESS | {"poisson_ratios": [0.5, 0.3]}}, 422, "0.499"),
        ("descriptions", {"permeability": {"phase": 2}}, 422, "only the phases 0 to 1"),
        ("descriptions", {"drainage": {"axis": "z"}}, 422, "no z axis"),
        ("descriptions", {"triple_phase_boundary": {}}, 422, "needs phase 2"),
        ("reconstructions", {"stiffness": STIFFNESS, "shape": [1000] * 3}, 413, "largest size that fits"),
        ("reconstructions", {"permeability": {}, "shape": [600] * 3}, 413, "largest size that fits"),
        ("studies", {"vary": {"coarsen": [1, 2]}}, 422, "needs transport"),
        ("studies", {"vary": {"coarsen": [1, 5]}, "transport": TRANSPORT}, 422, "divides every side"),
        ("studies", {"vary": {"shape": [[32] * 3, [1000] * 3]}, "transport": TRANSPORT}, 413, "largest size"),
        ("exports", {"formats": ["abaqus"]}, 422, "needs `stiffness`"),
        ("exports", {"formats": ["pybamm"]}, 422, "needs a volume"),
    ],
)  # fmt: skip
def test_what_cannot_be_solved_is_refused_when_posted(http, image, path, options, status, words):
    assert words in problem(http.post(f"/v1/{path}", json={"image_id": image, **options}), status)
