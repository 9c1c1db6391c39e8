import subprocess
import sys
from contextlib import closing

from store.jobs import JobRequest
from store.settings import Settings
from store.store import Store
from tests.support.deployments import PROBE
from tests.support.service import environment

COMMAND = """
import sys
import httpx
from app.embedded import service

with service() as url, httpx.Client(base_url=url) as http:
    done = http.post("/v1/probes", json={"queue": "short", "parts": 2}).json()["id"]
    http.get(f"/v1/jobs/{done}?wait=60", timeout=70)
    print(done, http.post("/v1/probes", json={"gate": sys.argv[1]}).json()["id"])
"""


def test_the_embedded_service_keeps_results_and_touches_only_its_own_jobs(tmp_path, gate):
    with closing(Store(Settings(data_dir=tmp_path / "data"))) as store:
        foreign, _ = store.jobs.submit(JobRequest("local", "probe", "long", {}))
        variables = environment({"data_dir": tmp_path / "data", **PROBE})

        command = [sys.executable, "-c", COMMAND, gate.path]
        result = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)

        states = [store.jobs.get("local", job_id).state for job_id in (*result.stdout.split(), foreign.id)]
        assert states == ["succeeded", "cancelled", "queued"]
        assert (result.stderr, store.presence.alive()) == ("", [])
