import itertools
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from tests.support.deployments import PROBE, Deployment, deployment, running_servers
from tests.support.service import Process, Service, eventually

QUICK = {"lease_seconds": 4, "max_attempts": 3, "cancel_grace_seconds": 1, "stop_grace_seconds": 1}


@pytest.fixture(scope="package")
def servers():
    with running_servers() as running:
        yield running


@pytest.fixture(scope="package")
def indices():
    return itertools.count(1)


@dataclass
class Lab:
    """One API, and one `mesoforge worker` with two long workers and a short one."""

    deployment: Deployment
    api: Service
    workers: Process
    http: httpx.Client

    def post(self, **options):
        response = self.http.post("/v1/probes", json=options)
        assert response.status_code == 202, response.text
        return response.json()

    def get(self, job):
        return self.http.get(f"/v1/jobs/{job['id']}").raise_for_status().json()


@pytest.fixture(scope="package", params=["laptop", "cluster"])
def running_lab(request, tmp_path_factory):
    servers = request.getfixturevalue("servers") if request.param == "cluster" else None
    with ExitStack() as stack:
        running = stack.enter_context(
            deployment(tmp_path_factory.mktemp(request.param), servers, **PROBE, **QUICK)
        )
        # Started together on an empty database, so all of them migrate it at once.
        api, workers = running.add_api(), running.add_worker(long=2, short=1)
        yield Lab(running, api, workers, stack.enter_context(api.client()))


@pytest.fixture
def lab(running_lab):
    running_lab.api.wait_ready(workers=3)
    return running_lab


class Gate:
    """Holds probe jobs in their workers until it is opened."""

    def __init__(self, path):
        self.path = str(path)

    def holders(self, count=1):
        """The pids of the workers that have reached the gate, once there are `count`."""

        def arrived():
            marks = sorted(Path(self.path).parent.glob("gate.*"), key=lambda mark: mark.stat().st_mtime)
            return len(marks) >= count and [int(mark.suffix[1:]) for mark in marks]

        return eventually(arrived, what="a worker at the gate")

    def open(self):
        Path(self.path).touch()


@pytest.fixture
def gate(tmp_path):
    gate = Gate(tmp_path / "gate")
    yield gate
    gate.open()
