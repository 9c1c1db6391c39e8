"""The ways to install: a wheel, a git URL, and the Dockerfile's steps. No Docker engine is needed."""

import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.deployments import PASSWORDS, ROOT, compose_config, deployment
from tests.support.http import artifact, succeeded, upload
from tests.support.service import Process, Service, environment, free_port, run_command

UV = Path(sys.executable).with_name("uv")
PACKAGES = ("app", "workers", "store", "models", "mesoforge")


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stderr[-3000:]
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_a_wheel_reconstructs_outside_the_checkout(wheel, tmp_path):
    run(UV, "venv", "--python", sys.executable, tmp_path / "env")
    run(UV, "pip", "install", "--python", tmp_path / "env", "--constraint", ROOT / "requirements.lock", wheel)
    installed = next(tmp_path.glob("env/lib/*/site-packages"))
    for stored in ROOT.glob("models/**/__pycache__/*.nb[ic]"):  # `make kernels` has shown that they compile
        (folder := installed / stored.parent.relative_to(ROOT)).mkdir(exist_ok=True)
        shutil.copy(stored, folder)
    (tmp_path / "models").mkdir()
    for name in ("app.py", "models/__init__.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    outside = {"cwd": tmp_path, "env": environment({"data_dir": tmp_path / "data", "PYTHONPATH": ""})}

    run(tmp_path / "env/bin/mesoforge", "sample", **outside)
    run(tmp_path / "env/bin/mesoforge", "reconstruct", "sample.png", "-o", "out", **outside)

    assert {"sample-000.tif", "metrics.json", "report.png"} <= {
        path.name for path in (tmp_path / "out").iterdir()
    }
    shutil.rmtree(tmp_path / "env")


def test_a_git_url_installs_the_same_files_as_the_wheel(wheel, tmp_path):
    if not (ROOT / ".git").exists() or run("git", "status", "--porcelain", cwd=ROOT):
        pytest.skip("needs a git checkout with everything committed")
    run(
        UV,
        "pip",
        "install",
        "--python",
        sys.executable,
        "--no-deps",
        "--target",
        tmp_path,
        f"git+{ROOT.as_uri()}",
    )

    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if name.startswith(tuple(f"{p}/" for p in PACKAGES))]
        assert "store/migrations/versions/0001_tables.py" in names
        assert [name for name in names if (tmp_path / name).read_bytes() != archive.read(name)] == []


def test_the_dockerfiles_install_steps_give_a_service_that_passes_its_health_check(tmp_path):
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ").replace("/opt/", f"{tmp_path}/opt/")
    _, build, final = re.split(r"^FROM .*$", text, flags=re.MULTILINE)
    allowed = (ROOT / ".dockerignore").read_text().split()
    (source := tmp_path / "source").mkdir()
    for instruction, arguments in re.findall(r"^(COPY|RUN) (.*)$", build, flags=re.MULTILINE):
        if instruction == "RUN":
            run("sh", "-c", re.sub(r"^python ", f"{sys.executable} ", arguments), cwd=source)
        else:
            for name in arguments.split()[:-1]:
                assert f"!{name}" in allowed
                run("cp", "-r", ROOT / name, source)
    shutil.rmtree(source)

    programs, port = tmp_path / "opt/mesoforge/bin", free_port()
    python, *check = json.loads(re.search(r"HEALTHCHECK .* CMD (.*)", final)[1].replace(":8000", f":{port}"))

    def is_healthy():
        return subprocess.run([programs / python, *check], capture_output=True, check=False).returncode == 0

    assert not is_healthy()
    variables = environment({"data_dir": tmp_path / "data", "PYTHONPATH": ""})
    api = Process(
        [programs / "mesoforge", "api", "--port", port], tmp_path / "log", env=variables, cwd=tmp_path
    )
    try:
        api.wait_until(is_healthy)
    finally:
        api.stop()
    assert re.search(r"^USER [1-9]", final, flags=re.MULTILINE)
    shutil.rmtree(tmp_path / "opt")


@pytest.mark.parametrize("missing", PASSWORDS)
def test_the_compose_file_has_no_default_password(missing):
    result = compose_config({name: "given" for name in PASSWORDS if name != missing})

    assert result.returncode != 0
    assert missing in result.stderr


def test_the_compose_file_publishes_only_the_api_and_only_on_loopback():
    services = json.loads(compose_config(dict.fromkeys(PASSWORDS, "given")).stdout)["services"]
    published = [
        (name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", ())
    ]

    assert published == [("api", "127.0.0.1")]
    assert services["seaweedfs"]["network_mode"] == "none"


def test_the_compose_files_own_commands_run_a_job(servers, indices, tmp_path):
    with deployment(tmp_path, servers, index=next(indices), warm_up="none") as running:
        key = run_command("keys", "create", "first", **running.settings).stdout.strip()
        port = free_port()
        here = {"0.0.0.0": "127.0.0.1", "8000": port}
        api, *_ = (
            running.launch([here.get(word, word) for word in servers.compose["services"][name]["command"]])
            for name in ("api", "worker", "short-worker", "image-worker")
        )
        service = Service(f"http://127.0.0.1:{port}", tmp_path, api, running.settings)
        service.wait_ready()

        with service.client(key) as http:
            image = upload(http, (ROOT / "client/mesoforge/sample.png").read_bytes())
            job = succeeded(http, http.post("/v1/descriptions", json={"image_id": image["id"]}))
            assert artifact(http, job, "report.png").startswith(b"\x89PNG")
