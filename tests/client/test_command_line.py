import csv
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

from mesoforge.cli import COMMANDS, main
from tests.support.micrographs import blobs, degrade, encode, two_classes, write_files
from tests.support.service import MESOFORGE, eventually, free_port

MASK = blobs((64, 64), size=2) * np.uint8(200)


@pytest.fixture
def run(service, capsys, tmp_path, monkeypatch):
    """Run a command against the shared service, in a folder that holds mask.png."""
    monkeypatch.chdir(write_files(tmp_path, {"mask.png": encode(MASK)}))
    monkeypatch.setenv("MESOFORGE_SERVER", service.url)
    handler = signal.getsignal(signal.SIGTERM)

    def command(line, *more, code=0):
        try:
            returned = main([*line.split(), *more])
        except SystemExit as stop:
            returned = stop.code
        out, err = capsys.readouterr()
        assert returned == code, err
        return json.loads(out) if "--json" in line else out + err

    yield command
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture
def generator(reconstruction):
    return reconstruction.result["generator_id"]


def test_help_loads_no_scientific_library():
    script = (
        "import sys, mesoforge.cli; mesoforge.cli.build_parser().format_help(); "
        "print({'numpy', 'scipy', 'PIL', 'tensorflow', 'numba', 'httpx', 'sqlalchemy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([name, "--help"])
    assert f"usage: mesoforge {name}" in capsys.readouterr().out


def test_reconstruct_keeps_earlier_results_unless_told(run, reconstruction, generator):
    line = f"reconstruct --generator {generator} -o out --seed 1 --shape 40x70"
    job = run(f"{line} -n 2 --export npy --json")
    assert np.array_equal(tifffile.imread("out/sample-001.tif"), reconstruction.sample(1))
    assert {"out/report.png", "out/metrics.json", "out/sample-001.npy"} <= set(job["files"])
    assert "--overwrite" in run(line, code=2)
    assert "Saved in out" in run(f"{line} --overwrite")
    assert not Path("out/sample-001.tif").exists()


def test_extend(run, generator):
    run(f"reconstruct mask.png --generator {generator} --extend --shape 96 96 -o out")
    assert np.array_equal(tifffile.imread("out/sample-000.tif")[16:80, 16:80], MASK)


def test_properties_studies_and_whole_decks(run, generator):
    elastic = "--youngs-moduli 10 200 --poisson-ratios 0.3 0.3"
    described = run(f"describe mask.png {elastic} --permeability --drainage")
    assert all(title in described for title in ("Young's modulus", "permeability (px^2)", "entry diameter"))
    assert "does not percolate along x" in run("describe mask.png --conductivities 0 1")
    assert "95% interval" in run(f"reconstruct --generator {generator} -o out {elastic}")
    studied = run(
        f"study --generator {generator} -o study --vary-shape 32x32 48x48 -n 3 --conductivities 1 5"
    )
    assert "are representative" in studied and Path("study/study.svg").exists()
    run(f"export mask.png -o decks --formats abaqus damask --absorb 1 {elastic}")
    assert "phase_1" not in Path("decks/image.material.yaml").read_text()
    assert "go together" in run("describe mask.png --youngs-moduli 1 2", code=2)


def test_upload_describe_export_list_delete(run):
    write_files(Path(), {"grey.png": encode(degrade(MASK // 200))})
    image = run("upload grey.png --pixel-size 0.5um --crop 0,0,48,64 --preview p.png --labels l.npy --json")
    assert (image["pixel_size_m"], np.load("l.npy").shape) == (5e-7, (64, 48))
    described = run(f"describe {image['id']} --conductivities 1 0.1")
    assert re.search(r"effective conductivity .* x 0\.\d+, y 0\.\d+", described)
    assert "matches" in run("describe mask.png mask.png")
    job = run(f"export {image['id']} --formats vti inp -o mesh --json")
    assert sorted(path.suffix for path in Path("mesh").iterdir()) == [".inp", ".vti"]
    assert len(run(f"job {job['id']} -o again --json")["files"]) == 2
    assert image["id"] in run("list images")
    run(f"delete image {image['id']}")
    assert image["id"] not in run("list images")


def test_exit_codes(run, generator):
    write_files(Path(), {"empty.png": b""})
    assert "no file" in run("reconstruct missing.png -o out", code=2)
    assert run("reconstruct empty.png -o out --json", code=2)["error"] == "empty.png: The file is empty."
    assert "with a unit" in run("upload mask.png --pixel-size 0.5", code=2)
    assert "sead: no such option" in run("reconstruct mask.png -o out --set sead=1", code=2)
    assert "No answer" in run(f"list jobs --server http://127.0.0.1:{free_port()}", code=3)
    job = run(f"reconstruct --generator {generator} -n 900 -o out --no-wait --json")
    run(f"job {job['id']} --cancel")
    assert "cancelled" in run(f"job {job['id']} --wait", code=1)
    assert not Path("out").exists()


def test_an_interrupt_cancels_the_job(client, generator, tmp_path):
    line = f"reconstruct --generator {generator} -n 901 -o out --server {client.url}"
    with subprocess.Popen([MESOFORGE, *line.split()], cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        job = eventually(
            lambda: next(
                (
                    j
                    for j in client.jobs(state="running")
                    if j.options.get("count") == 901 and j.progress > 0.02
                ),
                None,
            )
        )
        process.terminate()
    assert (process.returncode, job.refresh().state) == (130, "cancelled")


def test_train_then_sort_a_folder_by_class(run):
    write_files(Path("labelled"), two_classes(("fine", "grobkörnig")))
    trained = run("train labelled --backbone dinov2-small --folds 2 --seed 0 -o report --json")["result"]
    new = two_classes(("a", "b"), count=7)
    files = {
        "a/=é.png": new["a/6.png"],
        "b/=é.png": new["b/6.png"],
        "c/=é.png": new["b/5.png"],
        "bad.tif": b"II*\0",
    }
    write_files(Path("new"), files)
    classifier = trained["classifier_id"]
    line = f"classify new --classifier {classifier} --copy-to new/sorted -o table --overwrite --json"
    for _ in range(2):  # the second run finds neither its own copies nor anything new to copy
        answer = run(line)
        assert [item["label"] for item in answer["predictions"]] == ["fine", "grobkörnig", "grobkörnig"]
        assert [item["file"] for item in answer["unreadable"]] == ["bad.tif"]
        copies = sorted(path.as_posix() for path in Path("new/sorted").glob("*/*"))
        assert copies == [
            f"new/sorted/{name}.png" for name in ("fine/=é", "grobkörnig/=é (2)", "grobkörnig/=é")
        ]
    assert len(list(csv.reader(Path("table/predictions.csv").read_text("utf-8-sig").splitlines()))) == 5
    assert "fine" in run(f"classify new/a/=é.png --classifier {classifier} --heat-maps maps")
    assert Path("maps/=é.png.heat-map.png").read_bytes().startswith(b"\x89PNG")
    assert "truncated" in run(f"classify new/bad.tif --classifier {classifier}", code=2)


def test_audit_and_compare_selectors(run):
    files = two_classes()
    write_files(Path("labelled"), files | {"fine/copy.png": files["fine/0.png"], "fine/\x1b[2Jbad.png": b"x"})
    audit = run("dataset labelled")
    assert "duplicates: fine/0.png | fine/copy.png" in audit
    assert "\x1b" not in audit
    assert "macro_f1" in run(
        "compare-selectors labelled --selectors none l1 --backbone dinov2-small --folds 2"
    )


def test_the_client_builds_and_runs_alone(service, tmp_path):
    uv, python = Path(sys.executable).with_name("uv"), tmp_path / "env/bin/python"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, tmp_path / "env"], check=True)
    subprocess.run(
        [uv, "pip", "install", "--quiet", "--python", python, Path(__file__).parents[2] / "client"],
        check=True,
    )
    assert not list(tmp_path.glob("env/lib/*/site-packages/tensorflow*"))

    def alone(*words):
        inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [python.with_name("mesoforge"), *words]
        return subprocess.run(
            command, cwd=tmp_path, env=inherited, capture_output=True, text=True, check=False
        )

    assert alone("sample").returncode == 0
    assert json.loads(alone("upload", "sample.png", "--json", "--server", service.url).stdout)["shape"] == [
        256,
        256,
    ]
    assert "Only the client is installed" in alone("upload", "sample.png").stderr
