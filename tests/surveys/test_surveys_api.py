"""Particles, grains and arms of images, folders and samples, as users reach them."""

import csv
import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from skimage import draw

import mesoforge
from mesoforge.cli import main
from tests.support.http import artifact, problem, succeeded, upload
from tests.support.metallography import dendrites, etched, grain_map
from tests.support.micrographs import blobs, encode, write_files


def discs(radius, shape=(90, 120)):
    """Twelve, and one more that the edge cuts."""
    mask = np.zeros(shape, np.uint8)
    for centre in [(0, 0), *((y, x) for y in (22, 46, 70) for x in (24, 48, 72, 96))]:
        mask[draw.disk(centre, radius, shape=shape)] = 255
    return mask


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


@pytest.fixture(scope="module")
def client(service):
    with mesoforge.Client(service.url) as connected:
        yield connected


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    files = {
        f"{name}/{n}.png": encode(discs(r + n / 4)) for name, r in (("=珠$x$", 5), ("b", 8)) for n in (0, 1)
    }
    files |= {"b/broken.png": b"no picture", "b/three.png": encode(blobs(fractions=(0.5, 0.2, 0.3)) * 100)}
    return write_files(tmp_path_factory.mktemp("folder"), files)


@pytest.fixture(scope="module")
def survey(client, folder):
    upload = {"pixel_size_m": 2e-6, "find_surroundings": False}
    return client.measure(folder, particles={}, upload=upload)


def test_an_image_gives_its_particles_beside_its_statistics(http):
    image = upload(http, discs(8), pixel_size_m=1e-6, names="iron,graphite")
    request = {"image_id": image["id"], "particles": {"phase": 1}, "report_formats": ["svg", "pdf"]}
    job = succeeded(http, http.post("/v1/descriptions", json=request))
    found, listed = job["result"]["particles"], rows(artifact(http, job, "particles.csv"))
    assert (found["count"], [row["touches_edge"] for row in listed]) == (13, ["True"] + ["False"] * 12)
    assert float(listed[5]["equivalent_diameter"]) == pytest.approx(16e-6, rel=0.03)
    assert found["mean_diameter"]["value"] == pytest.approx(16e-6, rel=0.03)
    assert job["result"]["measures"]["phase_fraction"]["labels"] == ["iron", "graphite"]
    assert "Particles of graphite" in artifact(http, job, "methods.txt").decode()
    assert "graphite" in "".join(ElementTree.fromstring(artifact(http, job, "report.svg")).itertext())
    assert artifact(http, job, "report.pdf").startswith(b"%PDF")
    tidy = {(row["phase"], row["quantity"]): row for row in rows(artifact(http, job, "statistics.csv"))}
    assert float(tidy["graphite", "phase_fraction"]["value"]) == pytest.approx(
        discs(8).mean() / 255, rel=1e-4
    )
    assert tidy["iron", "interface_density"]["unit"] == "1/m"


def test_a_folder_gets_a_row_for_each_file_and_specimen(survey):
    images = {row["image"]: row for row in rows(survey.read("images.csv"))}
    assert {name for name, row in images.items() if row["error"]} == {"b/broken.png", "b/three.png"}
    assert "has 3 phases" in images["b/three.png"]["error"]
    assert float(images["b/0.png"]["mean_diameter"]) == pytest.approx(32e-6, rel=0.03)
    fine, coarse = rows(survey.read("specimens.csv"))
    assert (fine["specimen"], fine["images"], coarse["particles"]) == ("'=珠$x$", "2", "26")
    low, value, high = (float(coarse[f"mean_diameter{end}"]) for end in ("_low", "", "_high"))
    assert low < float(images["b/0.png"]["mean_diameter"]) < value < high
    assert survey.result["survey"] | {"quantities": None} == {
        **{"images": 4, "failed": 2, "specimens": 2},
        **{"length_unit": "m", "quantities": None},
    }
    assert len(rows(survey.read("particles.csv"))) == survey.result["particles"]["count"] == 52


def test_a_folder_gives_figures_and_a_report_with_names_as_text(survey):
    assert "=珠$x$" in "".join(ElementTree.fromstring(survey.read("survey.svg")).itertext())
    assert survey.read("survey.pdf").startswith(b"%PDF")
    units = {row["quantity"]: row["unit"] for row in rows(survey.read("measurements.csv"))}
    assert (units["mean_diameter"], units["particles_per_area"]) == ("m", "1/m^2")
    overlay = np.array(
        Image.open(io.BytesIO(survey.read(survey.survey()["images"][0]["overlays"]["particles"])))
    )
    assert (overlay[..., 1].astype(int) - overlay[..., 0] > 150).any()


def test_striking_out_changes_the_table_and_can_be_undone(client, survey):
    struck = client.strike_out(survey, "b/1.png", particles=[2, 3])
    before, after = survey.survey()["images"], struck.survey()["images"]
    assert [row["name"] for row, old in zip(after, before, strict=True) if row != old] == ["b/1.png"]
    marks = json.loads(struck.read(next(row["marks"] for row in after if row["name"] == "b/1.png")))
    assert [spot["number"] for spot in marks["particles"] if spot["struck_out"]] == [2, 3]
    assert struck.result["particles"]["count"] == 50
    assert "struck out 2" in struck.read("methods.txt").decode()
    assert client.strike_out(struck, "b/1.png").read("images.csv") == survey.read("images.csv")
    with pytest.raises(mesoforge.JobError, match=r"b/1\.png.*particle 99"):
        client.strike_out(survey, "b/1.png", particles=[99])
    with pytest.raises(mesoforge.ApiError, match="does not measure"):
        client.strike_out(survey, "b/1.png", arm_rows=[1])


def test_a_large_set_is_measured_in_parts_and_its_fractions_pooled(http):
    masks = [
        np.kron(blobs((50, 50), size=2, seed=n)[: 50 - n], np.ones((20, 20), np.uint8)) for n in range(4)
    ]
    ids = [upload(http, mask, find_surroundings=False)["id"] for mask in masks]
    job = succeeded(
        http, http.post("/v1/descriptions", json={"image_ids": ids, "specimens": {ids[0]: "one"}})
    )
    listed = rows(artifact(http, job, "images.csv"))
    assert [float(row["phase_1_fraction"]) for row in listed] == pytest.approx(
        [mask.mean() for mask in masks]
    )
    assert [row["specimen"] for row in listed] == ["one", "all", "all", "all"]
    pooled = job["result"]["phases"][1]
    assert pooled["low"] < pooled["fraction"] == pytest.approx(np.concatenate(masks).mean())


def test_grains_need_no_segmentation_and_have_no_arms(client):
    grains = grain_map((256, 256), 1, size=28)
    numbered = client.upload(grains.astype(np.uint16), pixel_size_m=1e-6)
    picture = client.upload(etched(grains, 1, scratches=1, pits=10), pixel_size_m=1e-6, segment=False)
    true, found = (client.describe(each, grains={}, arm_spacing={}).result for each in (numbered, picture))
    assert true["grains"]["count"] == grains.max()
    assert found["grains"]["astm_g"]["value"] == pytest.approx(true["grains"]["astm_g"]["value"], abs=0.25)
    assert (found["arm_spacing"], true["arm_spacing"]) == (None, None)
    assert "not measurable" in found["summary"]


def test_classifying_gives_the_spacing_of_dendritic_images_only(client, tmp_path):
    picture = encode(dendrites((320, 320), 1, spacing=16))
    found = client.classify(picture, threshold=1e-6, arm_spacing=True, pixel_size_m=2e-6)
    assert (found.arm_spacing["value"], found.length_unit) == (pytest.approx(32e-6, rel=0.15), "m")
    assert client.classify(picture, threshold=1 - 1e-9, arm_spacing=True).length_unit is None
    batch = client.classify_batch(write_files(tmp_path, {"a.png": picture}), threshold=1e-6, arm_spacing=True)
    (row,) = rows(batch.read("predictions.csv"))
    assert (2e-6 * float(row["arm_spacing"]), row["length_unit"]) == (
        pytest.approx(found.arm_spacing["value"]),
        "px",
    )


def test_samples_are_measured_as_they_are_made_or_later(client):
    made = client.reconstruct(blobs((64, 64), size=2), count=2, seed=1, periodic=True, particles={"phase": 1})
    later = client.measure(made, particles={"phase": 1})
    assert made.result["estimates"]["mean_diameter"]["value"] > 2
    assert later.read("particles.csv") == made.read("particles.csv")
    struck = client.strike_out(
        made, "sample-001.tif", particles=[int(rows(made.read("particles.csv"))[-1]["number"])]
    )
    assert struck.result["particles"]["count"] == made.result["particles"]["count"] - 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "exactly one of"),
        ({"image_ids": ["ID", "ID"]}, "twice"),
        ({"image_ids": ["ID"] * 1001}, "at most 1000"),
        ({"image_ids": ["ID"], "max_lag": 4}, "goes with image_id"),
        ({"image_ids": ["ID"], "specimens": {"other": "a"}}, "not among image_ids"),
        ({"image_id": "ID", "particles": {"phase": 2}}, "phases are 0 to 1"),
        ({"image_id": "ID", "arm_spacing": {}}, "2D section"),
        ({"image_id": "ID", "particles": {}, "strike_out": {"other": {}}}, "not among the images"),
    ],
)
def test_refusals_name_their_cause(http, options, cause):
    body = json.dumps(options).replace("ID", upload(http, blobs((12, 24, 24), size=1))["id"])
    assert cause in problem(http.post("/v1/descriptions", json=json.loads(body)), 422)


def test_the_command_line_measures_a_folder_and_strikes_out(service, folder, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    (tmp_path / "heats.csv").write_text("Image;Specimen\n")
    common = ["--server", service.url, "-o", str(tmp_path / "out"), "--overwrite"]
    flags = ["--particles", "--pixel-size", "2um", "--specimens", str(tmp_path / "heats.csv")]
    assert main(["measure", str(folder / "b"), *flags, *common]) != 0
    assert "no row with both an image and a specimen" in capsys.readouterr().err
    (tmp_path / "heats.csv").write_text(
        "Image;Specimen\n0.png;heat 1\n1.png;heat\N{NO-BREAK SPACE}2\n", "utf-8"
    )
    assert main(["measure", str(folder / "b"), *flags, *common]) == 0
    out, err = capsys.readouterr()
    assert "broken.png was not measured" in err
    assert "mean diameter (µm)" in out
    assert "heat 2" in out
    job = next(line for line in out.splitlines() if line.startswith("job: ")).split()[1]
    assert main(["strike-out", job, "0.png", "--particles", "2", *common]) == 0
    assert rows((tmp_path / "out" / "images.csv").read_bytes())[0]["particles"] == "12"
