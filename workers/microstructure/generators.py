"""Stores and loads generators."""

from models.comparison.assessor import Assessor
from models.progress import Progress, portion
from models.reconstruction import catalogue
from models.reconstruction.method import Generator, SampleRequest
from models.references import References, place
from models.requests import Header
from store.resources import Resource
from workers.context import JobContext
from workers.microstructure.findings import segmentation_warnings
from workers.microstructure.loading import list_phases, load_source
from workers.microstructure.plan import check_learnable, kept_source, plan_reconstruction, reference_sources
from workers.schemas.reconstruction import MATERIAL_FILE, MODEL_FILE, Sampling


class LoadedGenerator:
    """A trained model with its references, which are measured when first needed."""

    def __init__(self, model: Generator, references: References) -> None:
        self.model, self.references = model, references
        self._assessor: Assessor | None = None

    def assessor(self, progress: Progress) -> Assessor:
        if self._assessor is None:
            self._assessor = Assessor(self.references, progress=progress)
        return self._assessor


_last_loaded: dict[str, LoadedGenerator] = {}


def load_generator(job: JobContext, generator_id: str) -> LoadedGenerator:
    """The stored generator. The last one stays loaded, since a job's steps mostly follow each other."""
    if generator_id not in _last_loaded:
        _last_loaded.clear()
        method = job.resource(generator_id).meta["method"]
        _last_loaded[generator_id] = LoadedGenerator(
            catalogue.load_generator(method, job.read(generator_id, MODEL_FILE)),
            References.from_bytes(job.read(generator_id, MATERIAL_FILE)),
        )
    return _last_loaded[generator_id]


def sample_request(
    job: JobContext, options: Sampling, references: References, stored: Resource | None = None
) -> SampleRequest:
    """What the job asks of a generator, which is `stored` unless the job is about to train it."""
    kept = None
    if source := kept_source(options):
        kept = references.adopt(load_source(job, source), source.image_id)
    headers = [Header.of(stored.id if stored else "reference", image) for image in references.images]
    plan = plan_reconstruction(options, headers, Header.of("condition", kept) if kept else None, stored)
    return SampleRequest(
        plan.shape,
        options.seed or 0,
        periodic=options.periodic,
        scatter=options.scatter,
        phase_fractions=plan.phase_fractions,
        through_thickness=plan.through_thickness,
        known=None if kept is None else place(kept, plan.shape, plan.offset),
    )


def prepare(job: JobContext, options: Sampling, generator_id: str) -> tuple[LoadedGenerator, SampleRequest]:
    generator = load_generator(job, generator_id)
    return generator, sample_request(job, options, generator.references, job.resource(generator_id))


def train_and_store(job: JobContext, options: Sampling, progress: Progress) -> str:
    """Train on the job's references, and return the new generator's id."""
    _last_loaded.clear()
    sources = reference_sources(options)
    image_ids = [source.image_id for source in sources]
    references = References.of([load_source(job, source) for source in sources])
    headers = list(map(Header.of, image_ids, references.images, strict=True))
    check_learnable(headers)  # again, since only pixels tell what the masks have left
    method, first = options.method or "multiscale", references.first
    request = sample_request(job, options, references)
    paper = catalogue.PaperSettings(**options.paper.model_dump()) if options.paper else None
    model = catalogue.train_generator(
        method, references.images, seed=options.seed or 0, paper=paper, progress=portion(progress, 0, 0.6)
    )
    model.prepare(request, portion(progress, 0.6, 1))
    description = {
        "method": method,
        "phases": [phase.model_dump() for phase in list_phases(first, references.fractions.tolist())],
        "reference_shapes": [list(image.shape) for image in references.images],
        "normals": [image.normal for image in references.images],
        "image_ids": image_ids,
        "pixel_size_m": first.pixel_size_m,
        "slice_spacing_m": first.slice_spacing_m,
        "segmentation": job.resource(image_ids[0]).meta["segmentation"],
        "warnings": segmentation_warnings(job, image_ids),
        "settings": model.summary(),
    }
    files = {MODEL_FILE: model.to_bytes(), MATERIAL_FILE: references.to_bytes()}
    generator_id = job.create_resource("generator", description, files).id
    _last_loaded[generator_id] = LoadedGenerator(model, references)
    return generator_id
