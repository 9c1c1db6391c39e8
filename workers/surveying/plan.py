"""Settles what is measured in which fields, from their headers alone: in the API, and again in the worker."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

from pydantic import BaseModel

from models.errors import InputError
from models.material import phase_name
from models.memory import check_memory
from models.requests import NO_PHYSICS, Header
from models.surveys.requests import (
    BYTES_PER_PIXEL,
    ArmRequest,
    GrainRequest,
    ParticleRequest,
    Request,
    Standard,
    Subject,
)
from store.resources import Resource
from workers.microstructure.headers import image_header
from workers.microstructure.made import Made
from workers.schemas.description import DescriptionOptions
from workers.schemas.export import sample_stem
from workers.schemas.properties import Solving
from workers.schemas.survey import Measuring

ONE_SPECIMEN = "all"


class Entry(BaseModel):
    """A row of the table. One with an `error` is not measured."""

    key: str
    name: str
    specimen: str = ONE_SPECIMEN
    image_id: str | None = None
    error: str | None = None
    pixels: int = 0


class SurveyPlan(BaseModel):
    request: Request
    standard: Standard
    entries: list[Entry]

    @classmethod
    def of(cls, options: Measuring, fields: Sequence[tuple[Entry, Subject]], memory: int) -> Self:
        """Raises unless at least one field can be measured by a worker with this much `memory`."""
        standard = Standard.of([subject for _, subject in fields])
        request, errors = _request(options, standard), []
        for entry, subject in fields:
            try:
                standard.check(subject, request)
                extra = 0 if request.is_empty else BYTES_PER_PIXEL
                check_memory(subject.header.shape, [subject.header], memory, NO_PHYSICS, extra_bytes=extra)
                entry.pixels = subject.header.size
            except InputError as error:
                entry.error = str(error)
                errors.append(error)
        if len(errors) == len(fields):
            raise errors[0]
        return cls(request=request, standard=standard, entries=[entry for entry, _ in fields])


def plan_images(options: DescriptionOptions, images: Sequence[Resource], memory: int) -> SurveyPlan:
    specimens = options.specimens or {}
    plan = SurveyPlan.of(options, [(_entry(image, specimens), _subject(image)) for image in images], memory)
    for file in options.unreadable or ():
        plan.entries.append(Entry(key="", name=file.name, specimen=_folder(file.name), error=file.error))
    return plan


def plan_samples(
    options: Measuring, count: int, sample: Header, phase_names: Sequence[str], memory: int
) -> SurveyPlan:
    subject, names = Subject(sample, phase_names), [f"{sample_stem(index)}.tif" for index in range(count)]
    return SurveyPlan.of(options, [(Entry(key=name, name=name), subject) for name in names], memory)


def plan_made(options: Measuring, made: Made, memory: int) -> SurveyPlan:
    """For the samples of a finished reconstruction."""
    return plan_samples(options, made.count, made.header, made.phase_names, memory)


def gives_statistics(options: DescriptionOptions, image: Resource) -> bool:
    """Of a lone image. Grains and arms are also measured where there are no phases to describe."""
    is_asked = any(getattr(options, name) for name in ("compare_image_id", "max_lag", *Solving.model_fields))
    is_asked |= not options.measures_objects
    return is_asked or len(image.meta["phases"] or ()) > 1


def _request(options: Measuring, standard: Standard) -> Request:
    particles = None
    if asked := options.particles:
        phase = standard.particle_phase if asked.phase is None else asked.phase
        particles = ParticleRequest(phase, asked.split, asked.min_diameter_px)
    grains = GrainRequest(options.grains.boundaries, options.grains.phase) if options.grains else None
    arms = ArmRequest(options.arm_spacing.lenient) if options.arm_spacing else None
    return Request(particles, grains, arms)


def _entry(image: Resource, specimens: Mapping[str, str]) -> Entry:
    specimen = specimens.get(image.id) or _folder(image.name)
    return Entry(key=image.id, name=image.name, specimen=specimen, image_id=image.id)


def _folder(name: str) -> str:
    return name.rpartition("/")[0] or ONE_SPECIMEN


def _subject(image: Resource) -> Subject:
    meta = image.meta
    if not meta["phases"]:
        return Subject(Header(image.name, tuple(meta["shape"]), (), (), meta["pixel_size_m"]), ())
    names = [phase_name(index, phase.get("name")) for index, phase in enumerate(meta["phases"])]
    return Subject(replace(image_header(image), name=image.name), names, bool(meta.get("object_count")))
