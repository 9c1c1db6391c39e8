"""Measure images and volumes: one, a folder of them, or a reconstruction's samples."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from mesoforge._connection import JobOptions
from mesoforge._documents import id_of, path_of
from mesoforge._errors import ApiError
from mesoforge._files import StrPath, find_images, is_id
from mesoforge._images import Image, ImageLike, ImageMethods, ImageOptions
from mesoforge._jobs import Job
from mesoforge._properties import Solving

MAX_IMAGES = 1000
_SCALE = {"pixel_size_m", "scale_bar_m"}


class Particles(TypedDict, total=False):
    phase: int
    split: bool
    min_diameter_px: float


class Grains(TypedDict, total=False):
    boundaries: Literal["dark", "bright", "contrast"]
    phase: int


class Arms(TypedDict, total=False):
    lenient: bool


class Measuring(TypedDict, total=False):
    """`{}` asks for a measure with its defaults."""

    particles: Particles
    grains: Grains
    arm_spacing: Arms


class DescriptionOptions(JobOptions, Solving, Measuring, total=False):
    report_formats: Sequence[Literal["png", "svg", "pdf"]]
    max_lag: int


class SetOptions(JobOptions, Measuring, total=False):
    pass


class DescriptionMethods(ImageMethods):
    def describe(
        self,
        image: ImageLike,
        compare: ImageLike | None = None,
        *,
        ignore: ImageLike | None = None,
        **choices: Unpack[DescriptionOptions],
    ) -> Job:
        """Measure an image, and judge `compare` against it."""
        images = {"image_id": image, "compare_image_id": compare, "ignore_mask_id": ignore}
        return self._run(
            "/v1/descriptions", {name: self._image_id(each) for name, each in images.items()} | dict(choices)
        )

    def measure(
        self,
        images: Job | Image | StrPath | Iterable[Image | StrPath],
        *,
        specimens: Mapping[str, str] | None = None,
        upload: ImageOptions | None = None,
        **choices: Unpack[SetOptions],
    ) -> Job:
        """Measure files, folders and stored images as one set, or else a reconstruction's samples.

        Files are uploaded with the options in `upload`, and one that is refused fails its own row.
        `specimens` goes by an image's name or id. By default, each folder is a specimen.
        """
        if isinstance(images, Job):
            return self._run("/v1/descriptions", {"job_id": images.id, **choices})
        listed = [images] if isinstance(images, Image | str | os.PathLike) else list(images)
        stored = [
            each for each in listed if isinstance(each, Image) or (isinstance(each, str) and is_id(each))
        ]
        paths = [Path(each) for each in listed if not isinstance(each, Image) and each not in stored]
        files = find_images(paths) if paths else {}
        if (count := len(files) + len(stored)) > MAX_IMAGES:
            raise ValueError(f"There are {count:,} images, and a set holds at most {MAX_IMAGES:,}.")
        named = {each.id: each.name for each in stored if isinstance(each, Image)}
        named |= {each: self.image(each).name for each in stored if isinstance(each, str)}
        if strays := (specimens or {}).keys() - {*files, *named, *named.values()}:
            raise ValueError(f"The specimens name {min(strays)!r}, which is not among the images.")
        refused, upload = [], upload or {}
        if choices.keys() & Measuring.__annotations__ == {"arm_spacing"} and upload.keys() <= _SCALE:
            upload = {"segment": False, **upload}  # arms are found in the greys
        for name, image in self.upload_each(files, **upload):
            if isinstance(image, ApiError):
                refused.append({"name": _printable(name)[-200:], "error": image.detail[:2000]})
            else:
                named[image.id] = name
        if refused and not named:
            raise ValueError("No file could be read. {name}: {error}".format(**refused[0]))
        chosen = specimens or {}
        by_id = {key: own for key, name in named.items() if (own := chosen.get(key) or chosen.get(name))}
        body = {"image_ids": list(named), "specimens": by_id or None, "unreadable": refused or None}
        return self._run("/v1/descriptions", body | dict(choices))

    def strike_out(
        self,
        job: Job | str,
        image: Image | str,
        *,
        particles: Sequence[int] = (),
        grain_boundaries: Sequence[int] = (),
        arm_rows: Sequence[int] = (),
        wait: bool = True,
    ) -> Job:
        """A new job with the measurements of `job`, but for these, which are all that is struck in `image`.

        `image` is a stored one, or the name or key of a row. The numbers are those of its overlays.
        """
        job = self.job(job) if isinstance(job, str) else job
        rows = job.survey()["images"] if job.result.get("survey") else []
        keys = [row["key"] for row in rows if id_of(image) in (row["key"], row["name"])]
        if len(keys) != 1:
            raise ValueError(f"Job {job.id} has measured {len(keys)} images called {id_of(image)!r}.")
        body = {"particles": particles, "grain_boundaries": grain_boundaries, "arm_rows": arm_rows}
        return self._run(path_of("descriptions", job.id, "strikes"), {"key": keys[0], "wait": wait, **body})


def _printable(name: str) -> str:
    return "".join(char if char.isprintable() else "?" for char in name)
