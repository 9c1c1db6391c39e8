"""What the service benchmarks share: the two set-ups, and a saved generator to draw from."""

import argparse
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.deployments import ROOT, deployment, running_servers
from tests.support.http import succeeded, upload

SAMPLE = ROOT / "client" / "mesoforge" / "sample.png"
SETUPS = ("laptop", "cluster")


def arguments(description, **counts):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--setup", nargs="+", choices=SETUPS, default=SETUPS)
    for name, default in counts.items():
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    return parser.parse_args()


@contextmanager
def setup(name, **settings):
    """A deployment with no process started yet. All settings but those given are the defaults."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mesoforge-")))
        servers = stack.enter_context(running_servers()) if name == "cluster" else None
        yield stack.enter_context(deployment(folder, servers, **settings))


def reconstruct(http, **options):
    return http.post("/v1/reconstructions", json=options)


def train(http):
    """Upload the sample image and train on it. Return the finished job."""
    image_id = upload(http, SAMPLE.read_bytes())["id"]
    return succeeded(http, reconstruct(http, image_id=image_id, shape=[32, 32], seed=0))


def verdict(met):
    return "met" if met else "MISSED"
