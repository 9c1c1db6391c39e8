"""Writes this release's data folder, which every later release must open: python -m tests.releases.write"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import numpy as np

from tests.support.http import finished, succeeded, upload
from tests.support.micrographs import blobs, encode, two_classes, zipped
from tests.support.service import running_service

SAMPLE = {"shape": [48, 48], "seed": 1}


def fill(http):
    """One of everything that is stored. Returns what a later release should still get from it."""
    image_id = upload(http, encode((255 * blobs((96, 96), size=2)).astype(np.uint8)), pixel_size_m=1e-6)["id"]
    drawn = [
        succeeded(
            http, http.post("/v1/reconstructions", json={"image_id": image_id, "method": method, **SAMPLE})
        )
        for method in ("multiscale", "paper")
    ]
    study = {"generator_id": drawn[0]["result"]["generator_id"], "count": 1, "vary": {"coarsen": [1, 2]}}
    succeeded(
        http, http.post("/v1/studies", json={**study, **SAMPLE, "transport": {"conductivities": [1, 5]}})
    )
    examples = two_classes()
    dataset = http.post("/v1/datasets", files={"file": zipped(examples)}).raise_for_status().json()
    options = {"dataset_id": dataset["id"], "backbone": "dinov2-small", "folds": 2, "seed": 0}
    classifier_id = succeeded(http, http.post("/v1/classifiers", json=options))["result"]["classifier_id"]
    micrograph = next(iter(examples.values()))
    answer = http.post(
        "/v1/classify-micrograph", files={"file": micrograph}, data={"classifier_id": classifier_id}
    )
    answer = succeeded(http, answer)["result"] if answer.status_code == 202 else answer.json()
    return micrograph, {
        "image_id": image_id,
        "reconstructions": [job["id"] for job in drawn],
        "dataset_id": dataset["id"],
        "classifier_id": classifier_id,
        "probabilities": answer["probabilities"],
    }


def write(target):
    with tempfile.TemporaryDirectory() as folder:
        data_dir = Path(folder, "data")
        with running_service(data_dir, workers=1, warm_up=()) as service:
            key = service.run("keys", "create", "test", "--shares-with", "local").stdout.strip()
            micrograph, facts = fill(service.client(key))
        with running_service(data_dir, workers=0, short_workers=0) as service, service.client(key) as http:
            cancelled, queued = (
                http.post("/v1/descriptions", json={"image_id": facts["image_id"]}) for _ in "12"
            )
            http.post(f"{cancelled.headers['location']}/cancel")
            assert finished(http, cancelled)["state"] == "cancelled"
        with closing(sqlite3.connect(data_dir / "mesoforge.sqlite")) as database:
            database.execute("VACUUM")  # and closing folds the write-ahead log into the file
        shutil.copytree(data_dir / "files", target / "data" / "files")
        shutil.copy(data_dir / "mesoforge.sqlite", target / "data")
    (target / "micrograph.png").write_bytes(micrograph)
    (target / "facts.json").write_text(
        json.dumps({**facts, "queued": queued.json()["id"], "key": key}, indent=2) + "\n"
    )


if __name__ == "__main__":
    write(Path(__file__).with_name(version("mesoforge")))
