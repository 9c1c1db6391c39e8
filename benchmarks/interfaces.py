"""Wall-clock time of each feature through HTTP, the client, the command line and the page.

    python -m benchmarks.interfaces [--only TEXT ...] [--large-via INTERFACE ...]

Each time runs from the user's file to the saved or shown result, on a ready service. Every run gets images
that were not seen before, so nothing is served from a cache.
"""

import argparse
import itertools
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

import mesoforge
from tests.support.browser import card, chromium, open_tab, press
from tests.support.http import succeeded
from tests.support.micrographs import blobs, degrade, encode, zipped
from tests.support.service import MESOFORGE, environment, running_service

INTERFACES = ("http", "client", "command", "page")
STIFFNESS = {"stiffness": {"youngs_moduli": [1, 10], "poisson_ratios": [0.3, 0.3]}}
SIZES = {"shape": [[64, 64], [128, 128]]}
seeds = itertools.count(1)


def mask(side, dimensions=2):
    return blobs((side,) * dimensions, size=3, seed=next(seeds)) * np.uint8(255)


def photograph(height=480, width=640, size=3):
    small = degrade(blobs((240, 320), size=size, seed=next(seeds)))
    return encode(Image.fromarray(small).resize((width, height)).convert("RGB"), "JPEG", quality=90)


def dataset(count):
    return zipped(
        {f"{size}/{index}.jpg": photograph(size=size) for size in (2, 6) for index in range(count // 2)}
    )


@dataclass
class Case:
    title: str
    feature: str
    suffix: str
    make: Callable[[], bytes]
    shape: tuple[int, ...] = ()
    is_large: bool = False
    options: dict = field(default_factory=dict)


CASES = [
    Case("Upload a 256² mask", "upload", "png", lambda: encode(mask(256))),
    Case("Upload a 4096² mask", "upload", "tif", lambda: encode(np.tile(mask(1024), (4, 4)), "TIFF")),
    Case("Upload a 256³ mask", "upload", "tif", lambda: encode(np.tile(mask(64, 3), (4, 4, 4)), "TIFF")),
    Case("Segment a grey 512² image", "upload", "png", lambda: encode(degrade(mask(512)))),
    Case(
        "Segment a grey 4096² image",
        "upload",
        "tif",
        lambda: encode(degrade(np.tile(mask(1024), (4, 4))), "TIFF"),
        is_large=True,
    ),
    Case("Describe 256²", "describe", "png", lambda: encode(mask(256))),
    Case(
        "Describe 4096²",
        "describe",
        "tif",
        lambda: encode(np.tile(mask(1024), (4, 4)), "TIFF"),
        is_large=True,
    ),
    Case("Particles, 1024²", "describe", "png", lambda: encode(mask(1024)), options={"particles": {}}),
    Case("Stiffness, 256²", "describe", "png", lambda: encode(mask(256)), options=STIFFNESS),
    Case("Stiffness, 128³", "describe", "tif", lambda: encode(mask(128, 3), "TIFF"), (), True, STIFFNESS),
    Case(
        "Permeability, 48³",
        "describe",
        "tif",
        lambda: encode(mask(48, 3), "TIFF"),
        options={"permeability": {}},
    ),
    Case("Study 64² and 128²", "study", "png", lambda: encode(mask(256)), options=STIFFNESS),
    Case("Export 64³ to Abaqus", "export", "tif", lambda: encode(mask(64, 3), "TIFF")),
    Case("Reconstruct 256²", "reconstruct", "png", lambda: encode(mask(256)), (256, 256)),
    Case("Reconstruct 2048² from 256²", "reconstruct", "png", lambda: encode(mask(256)), (2048, 2048), True),
    Case("Reconstruct 64³ from 256²", "reconstruct", "png", lambda: encode(mask(256)), (64, 64, 64), True),
    Case("Classify a 0.3 MP JPEG", "classify", "jpg", photograph),
    Case("Classify a 24 MP JPEG", "classify", "jpg", lambda: photograph(4000, 6000), is_large=True),
    Case("Classify a batch of 8", "batch", "zip", lambda: dataset(8), is_large=True),
    Case("Audit a dataset of 40", "audit", "zip", lambda: dataset(40)),
    Case("Train on 12 images", "train", "zip", lambda: dataset(12), is_large=True),
]


def through_http(http, case, path):
    def send(route):
        with path.open("rb") as file:
            return http.post(route, files={"file": file}).raise_for_status()

    def save(response):
        for artifact in succeeded(http, response)["artifacts"]:
            (path.parent / Path(artifact["name"]).name).write_bytes(http.get(artifact["url"]).content)

    match case.feature:
        case "upload" | "classify" | "audit":
            send(
                {"upload": "/v1/images", "classify": "/v1/classify-micrograph", "audit": "/v1/datasets"}[
                    case.feature
                ]
            )
        case "batch":
            save(send("/v1/classification-batches"))
        case "train":
            save(http.post("/v1/classifiers", json={"dataset_id": send("/v1/datasets").json()["id"]}))
        case _:
            route, options = {
                "describe": ("/v1/descriptions", case.options),
                "study": ("/v1/studies", {"vary": SIZES, **case.options}),
                "export": ("/v1/exports", {"formats": ["inp"]}),
                "reconstruct": ("/v1/reconstructions", {"shape": case.shape}),
            }[case.feature]
            save(http.post(route, json={"image_id": send("/v1/images").json()["id"], **options}))


def through_client(client, case, path):
    outcome = {
        "upload": lambda: client.upload(path),
        "describe": lambda: client.describe(path, **case.options),
        "study": lambda: client.study(path, vary=SIZES, **case.options),
        "export": lambda: client.export(path, ["inp"]),
        "reconstruct": lambda: client.reconstruct(path, shape=case.shape),
        "classify": lambda: client.classify(path),
        "batch": lambda: client.classify_batch(path),
        "audit": lambda: client.upload_dataset(path),
        "train": lambda: client.train(path),
    }[case.feature]()
    if isinstance(outcome, mesoforge.Job):
        outcome.download(path.parent / "out")


def through_command(settings, case, path):
    words = {
        "upload": ["upload", path],
        "describe": ["describe", path, "-o", "out"],
        "study": ["study", path, "-o", "out", "--vary-shape", "64x64", "128x128"],
        "export": ["export", path, "-o", "out", "--formats", "inp"],
        "reconstruct": ["reconstruct", path, "-o", "out", "--shape", *case.shape],
        "classify": ["classify", path],
        "batch": ["classify", path, "-o", "out"],
        "audit": ["dataset", path],
        "train": ["train", path, "-o", "out"],
    }[case.feature]
    words += [f"--set={name}={json.dumps(option)}" for name, option in case.options.items()]
    command = [MESOFORGE, *map(str, words), "--json"]
    done = subprocess.run(
        command, cwd=path.parent, env=environment(settings), capture_output=True, check=False
    )
    assert done.returncode == 0, json.loads(done.stdout)


def through_page(page, case, path):
    page.locator(".drop input").set_input_files(path)
    if case.feature == "reconstruct":
        for label, side in zip(("Columns", "Rows", "Slices"), reversed(case.shape), strict=False):
            page.get_by_label(label, exact=True).fill(str(side))
        page.get_by_label("Samples", exact=True).fill("1")
    button = {
        "describe": "Measure",
        "study": "Study",
        "reconstruct": "Reconstruct",
        "classify": "Classify",
        "train": "Train",
    }.get(case.feature)
    if case.feature in ("describe", "classify", "study"):
        open_tab(page, button)
    if case.feature == "study":
        page.get_by_label("Sides, in pixels").fill("64, 128")
    for name in case.options:
        if name == "stiffness":
            for phase, modulus in enumerate(("1", "10")):
                page.locator(f"[name='youngs_moduli.{phase}']").fill(modulus)
        else:
            page.get_by_label(name.capitalize(), exact=True).check()
    if case.feature == "classify":
        page.get_by_label("Show where the evidence lies").uncheck()
    if button:
        press(page, button)
    shown = {"upload": "Preview", "audit": "Audit"}.get(case.feature, "Files and options")
    card(page, shown).wait_for()
    while page.locator("p[aria-busy], img[data-loading=true]").count():
        page.wait_for_timeout(10)


def timed(run, through, case, root):
    path = Path(tempfile.mkdtemp(dir=root), f"input.{case.suffix}")
    path.write_bytes(case.make())
    start = time.perf_counter()
    run(through, case, path)
    return f"{time.perf_counter() - start:.2f}"


def warm(service, cases, large_via, root):
    print("| Seconds | HTTP | Client | Command line | Page |\n|---|---|---|---|---|")
    with (
        service.client() as http,
        mesoforge.Client(service.url, progress=False) as client,
        chromium() as browser,
    ):
        for case in cases:
            with browser.new_page() as page:
                page.set_default_timeout(120_000 if case.is_large else 30_000)
                page.goto(
                    service.url
                    + {"batch": "#/batch", "audit": "#/train", "train": "#/train"}.get(case.feature, "")
                )
                ways = {
                    "http": (through_http, http),
                    "client": (through_client, client),
                    "command": (through_command, {"server": service.url}),
                    "page": (through_page, page),
                }
                cells = []
                for name, way in ways.items():
                    skipped = (case.is_large and name not in large_via) or (name, case.feature) == (
                        "page",
                        "export",
                    )
                    cells.append("-" if skipped else timed(*way, case, root))
            print(f"| {case.title} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--only", nargs="+", default=[""], metavar="TEXT", help="run cases whose title has this"
    )
    parser.add_argument(
        "--large-via", nargs="*", choices=INTERFACES, default=INTERFACES, help="for the slow cases"
    )
    args = parser.parse_args()
    cases = [case for case in CASES if any(text in case.title for text in args.only)]
    with tempfile.TemporaryDirectory() as root:
        start = time.perf_counter()
        with running_service(Path(root, "data"), workers=1) as service:
            print(f"`mesoforge serve --workers 1` is ready after {time.perf_counter() - start:.1f} s.\n")
            warm(service, cases, args.large_via, root)


if __name__ == "__main__":
    main()
