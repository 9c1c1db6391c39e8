"""One method for each thing that the service does."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, Unpack

import httpx

from mesoforge import _options as options
from mesoforge._errors import MesoforgeError
from mesoforge._files import Source, StrPath, Upload, find_images, is_id, opened, zipped
from mesoforge._jobs import Job, State, Watcher
from mesoforge._resources import Classification, Classifier, Dataset, Generator, Image
from mesoforge._session import Session, path_of

if TYPE_CHECKING:
    import numpy as np

DEFAULT_URL = "http://127.0.0.1:8000"
ImageLike: TypeAlias = "Image | Source"
Reference: TypeAlias = "ImageLike | Mapping[str, Any]"


class Client:
    """A connection to a Mesoforge service.

    `url` and `key` default to MESOFORGE_SERVER and MESOFORGE_API_KEY. `progress` is True for a bar while a
    job runs, or a function that is given each state; by default there is a bar in terminals and notebooks.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        progress: bool | Watcher | None = None,
        timeout: float = 300,
        retry_seconds: float = 60,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self.url = url or os.environ.get("MESOFORGE_SERVER") or DEFAULT_URL
        self.progress = (sys.stderr.isatty() or "ipykernel" in sys.modules) if progress is None else progress
        key = key or os.environ.get("MESOFORGE_API_KEY")
        self._session = Session(self.url, key, timeout, retry_seconds, transport)

    def close(self) -> None:
        self._session.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    # Images

    def upload(self, source: Source, **choices: Unpack[options.ImageOptions]) -> Image:
        """Store a file, its bytes, an array, or a folder of slices."""
        with opened(source) as file:
            return Image.of(self._create("/v1/images", {"file": file}, choices))

    def adjust(
        self,
        image: Image | str,
        *,
        strokes: Sequence[options.Stroke] | None = None,
        **choices: Unpack[options.ImageOptions],
    ) -> Image:
        """Read and segment the same file again, as a new image."""
        path = path_of("images", _id(image), "adjust")
        body = _plain({**choices, "strokes": strokes})
        return Image.of(self._session.request("POST", path, json=body, repeatable=False).json())

    def labels(self, image: Image | str) -> "np.ndarray":
        """Each pixel's index in the image's `phases`."""
        import numpy as np

        return np.load(io.BytesIO(self._session.get(path_of("images", _id(image), "labels")).content))

    def preview(
        self,
        image: Image | str,
        show: Literal["overlay", "original", "phases"] = "overlay",
        *,
        axis: options.Axis = "z",
        index: int | None = None,
    ) -> bytes:
        """A PNG file of the image, its phases, or the one tinted by the other."""
        return self._session.get(
            path_of("images", _id(image), "preview"), show=show, axis=axis, index=index
        ).content

    def original(self, image: Image | str) -> bytes:
        return self._session.get(path_of("images", _id(image), "original")).content

    # Reconstruction

    def reconstruct(
        self,
        image: "ImageLike | None" = None,
        *,
        references: Sequence[Reference] | None = None,
        generator: Generator | str | None = None,
        ignore: "ImageLike | None" = None,
        keep: "ImageLike | None" = None,
        fill: "ImageLike | None" = None,
        offset: Sequence[int] | None = None,
        **choices: Unpack[options.ReconstructionOptions],
    ) -> Job:
        """Make new samples from one `image`, several `references` or a saved `generator`.

        A reference is an image, or a dict of `image` and optional `ignore` and `normal`. The pixels of `keep`
        (by default `image`, if `fill` or `offset` is given) stay as they are, except under the mask `fill`.
        """
        image_id = self._image_id(image)
        condition = {
            "image_id": image_id if keep is image and keep is not None else self._image_id(keep),
            "fill_mask_id": self._image_id(fill),
            "offset": offset,
        }
        body = {
            "image_id": image_id,
            "ignore_mask_id": self._image_id(ignore),
            "references": references and [self._reference(reference) for reference in references],
            "generator_id": generator and _id(generator),
            "condition": _given(condition) or None,
        }
        return self._run("/v1/reconstructions", {**body, **choices})

    def describe(
        self,
        image: ImageLike,
        compare: "ImageLike | None" = None,
        *,
        ignore: "ImageLike | None" = None,
        **choices: Unpack[options.DescriptionOptions],
    ) -> Job:
        """Measure an image, and judge `compare` against it."""
        images = {"image_id": image, "compare_image_id": compare, "ignore_mask_id": ignore}
        return self._run(
            "/v1/descriptions", {name: self._image_id(each) for name, each in images.items()} | dict(choices)
        )

    def export(
        self,
        source: "Job | ImageLike",
        formats: Sequence[options.Format],
        **choices: Unpack[options.ExportOptions],
    ) -> Job:
        """Write a reconstruction's sample, or an image's phases, for a solver."""
        origin = {"job_id": source.id} if isinstance(source, Job) else {"image_id": self._image_id(source)}
        return self._run("/v1/exports", {**origin, "formats": formats, **choices})

    # Classification

    def classify(
        self,
        source: Source,
        classifier: Classifier | str | None = None,
        *,
        threshold: float | None = None,
        heat_map: bool = False,
        **reading: Unpack[options.PlaneOptions],
    ) -> Classification:
        """Say what one micrograph shows; by default, whether it is dendritic."""
        form = {
            "classifier_id": classifier and _id(classifier),
            "threshold": threshold,
            "heat_map": heat_map,
            "reading": json.dumps(_plain(reading)) if reading else None,
        }
        with opened(source) as file:
            response = self._session.submit(
                "/v1/classify-micrograph", files={"file": file}, data=_given(form)
            )
        answer = response.json()
        if response.status_code == httpx.codes.ACCEPTED:
            job = self._finish(self._job(answer))
            answer = {"job_id": job.id} | job.result
        picture = (
            self._session.get(path_of("jobs", answer["job_id"], "artifacts", "heat-map.png"))
            if heat_map
            else None
        )
        return Classification.of(answer, heat_map=picture and picture.content)

    def classify_batch(
        self,
        sources: "StrPath | Iterable[StrPath] | Mapping[str, Path]",
        classifier: Classifier | str | None = None,
        **choices: Unpack[options.BatchOptions],
    ) -> Job:
        """Classify a zip, or files and folders, as one job. A mapping names each file in the result."""
        is_one = isinstance(sources, str | os.PathLike)
        if isinstance(sources, str | os.PathLike) and Path(sources).suffix.lower() == ".zip":
            upload = opened(sources)
        elif isinstance(sources, Mapping):
            upload = zipped(sources)
        else:
            upload = zipped(find_images([sources] if is_one else sources))  # type: ignore[list-item, arg-type]
        with upload as file:
            form = {"classifier_id": classifier and _id(classifier), **choices}
            return self._run("/v1/classification-batches", form, files={"file": file})

    def upload_dataset(
        self,
        source: "StrPath | bytes",
        *,
        table: "StrPath | bytes | None" = None,
        group_pattern: str | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Store a folder or a zip with a folder per class. `table` is a CSV of labels or specimen groups."""
        with ExitStack() as stack:
            files = {
                field: stack.enter_context(opened(each))
                for field, each in _given({"file": source, "table": table}).items()
            }
            return Dataset.of(
                self._create("/v1/datasets", files, {"group_pattern": group_pattern, "name": name})
            )

    def audit(self, dataset: Dataset | str) -> dict[str, Any]:
        """A dataset's whole audit; `Dataset.audit` cuts long lists short."""
        return self._session.get(path_of("datasets", _id(dataset), "audit")).json()

    def train(self, dataset: "Dataset | StrPath", **choices: Unpack[options.TrainingOptions]) -> Job:
        """Train a classifier. The result holds `classifier_id` and held-out `metrics`."""
        return self._run("/v1/classifiers", {"dataset_id": self._dataset_id(dataset), **choices})

    def compare_selectors(
        self, dataset: "Dataset | StrPath", **choices: Unpack[options.ComparisonOptions]
    ) -> Job:
        return self._run("/v1/selector-comparisons", {"dataset_id": self._dataset_id(dataset), **choices})

    # What is stored. Lists run newest first.

    def job(self, job_id: str) -> Job:
        return self._job(self._session.get(path_of("jobs", job_id)).json())

    def jobs(self, *, state: State | None = None, kind: str | None = None) -> Iterator[Job]:
        return map(self._job, self._session.pages("/v1/jobs", state=state, kind=kind))

    def image(self, image_id: str) -> Image:
        return Image.of(self._session.get(path_of("images", image_id)).json())

    def images(self) -> Iterator[Image]:
        return map(Image.of, self._session.pages("/v1/images"))

    def generator(self, generator_id: str) -> Generator:
        return Generator.of(self._session.get(path_of("generators", generator_id)).json())

    def generators(self) -> Iterator[Generator]:
        return map(Generator.of, self._session.pages("/v1/generators"))

    def dataset(self, dataset_id: str) -> Dataset:
        return Dataset.of(self._session.get(path_of("datasets", dataset_id)).json())

    def datasets(self) -> Iterator[Dataset]:
        return map(Dataset.of, self._session.pages("/v1/datasets"))

    def classifier(self, classifier_id: str) -> Classifier:
        return Classifier.of(self._session.get(path_of("classifiers", classifier_id)).json())

    def classifiers(self) -> Iterator[Classifier]:
        return map(Classifier.of, self._session.pages("/v1/classifiers"))

    def delete(self, stored: Job | Image | Generator | Dataset | Classifier) -> None:
        self._session.request("DELETE", path_of(f"{type(stored).__name__.lower()}s", stored.id))

    def account(self) -> dict[str, Any]:
        """What this key has stored and queued, and its limits."""
        return self._session.get("/v1/account").json()

    def is_ready(self) -> bool:
        """Whether the service answers and has a warm worker."""
        with suppress(httpx.TransportError):
            return self._session.http.get("/readyz").is_success
        return False

    def _create(self, path: str, files: Mapping[str, Upload], form: Mapping[str, Any]) -> dict[str, Any]:
        patient = httpx.Timeout(
            3600, connect=10
        )  # the server reads every image of a dataset before it answers
        content = {"files": files, "data": _plain(_given(form)), "timeout": patient}
        return self._session.request("POST", path, repeatable=False, **content).json()

    def _run(self, path: str, choices: Mapping[str, Any], files: Mapping[str, Upload] | None = None) -> Job:
        body = _plain(_given(choices))
        wait, key = body.pop("wait", True), body.pop("idempotency_key", None)
        content = {"files": files, "data": body} if files else {"json": body}
        job = self._job(self._session.submit(path, key, **content).json())
        return self._finish(job) if wait else job

    def _finish(self, job: Job) -> Job:
        try:
            return job.wait(progress=self.progress)
        except KeyboardInterrupt:
            with suppress(MesoforgeError):  # the caller never got the job, so nobody else would stop it
                job.cancel()
            raise

    def _job(self, raw: dict[str, Any]) -> Job:
        return Job.of(raw, _session=self._session)

    def _image_id(self, image: "ImageLike | None") -> str | None:
        if image is None:
            return None
        if isinstance(image, Image):
            return image.id
        return image if isinstance(image, str) and is_id(image) else self.upload(image).id

    def _dataset_id(self, dataset: "Dataset | StrPath") -> str:
        if isinstance(dataset, Dataset):
            return dataset.id
        return dataset if isinstance(dataset, str) and is_id(dataset) else self.upload_dataset(dataset).id

    def _reference(self, reference: Reference) -> dict[str, Any]:
        parts = dict(reference) if isinstance(reference, Mapping) else {"image": reference}
        ids = {
            "image_id": self._image_id(parts.pop("image")),
            "ignore_mask_id": self._image_id(parts.pop("ignore", None)),
        }
        return _given(ids | parts)


def _id(stored: Image | Generator | Dataset | Classifier | str) -> str:
    return stored if isinstance(stored, str) else stored.id


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """Options may hold NumPy's numbers and arrays, and tuples."""
    return json.loads(json.dumps(values, default=lambda value: value.tolist()))
