"""Choose the way to tell an image's phases apart, and run it."""

from dataclasses import dataclass, field, replace

import numpy as np

from models.errors import InputError
from models.io.micrograph import Micrograph
from models.material import Material
from models.segmentation.choosing import segment_greys
from models.segmentation.doubt import Labelling
from models.segmentation.masks import MaskReading, find_phases, read_mask
from models.segmentation.options import Method, SegmentOptions
from models.segmentation.recipes import Recipe
from models.segmentation.strokes.layers import find_layering
from models.threads import one_blas_thread

# Strokes are a fair sample of a uniform material, but may miss a whole layer, which then errs as one.
LAYERED_DOUBT = 3.5


@dataclass(frozen=True)
class Finding:
    """Classes of pixels, before any clean-up."""

    labelling: Labelling
    method: Method
    mask: Material | None = None  # as it was read, if the image is one
    classifier: dict[str, np.ndarray] = field(default_factory=dict)
    mask_outline_px: float = 0.0
    doubt_factor: float = 1.0

    @property
    def mask_values(self) -> np.ndarray | None:
        return None if self.mask is None else self.mask.values


def find_classes(
    image: Micrograph, options: SegmentOptions, outside: np.ndarray | None, recipe: Recipe | None
) -> Finding:
    # The matrices are small. On a busy machine, threads spend ten times the work waiting for each other.
    with one_blas_thread():
        return _find(image, options, outside, recipe)


def _find(
    image: Micrograph, options: SegmentOptions, outside: np.ndarray | None, recipe: Recipe | None
) -> Finding:
    if options.strokes or (recipe and recipe.classifier):
        return _by_strokes(image, options, outside, recipe)

    reading = None if options.thresholds else read_mask(image)
    if reading is not None:
        mask, values = reading.material, reading.material.values
        if recipe and set(values.tolist()) < set(recipe.mask_values):
            places = np.searchsorted(recipe.mask_values, values).astype(np.uint8)
            known = np.array(recipe.mask_values, values.dtype)
            return _as_mask(
                replace(reading, material=replace(mask, labels=places[mask.labels], values=known))
            )
        if options.phase_count in (None, len(values)) or (len(values) == 1 and not recipe):
            return _as_mask(reading)
        if options.phase_count and options.phase_count > len(values) and find_phases(image) is not None:
            raise InputError(
                f"`phase_count` is {options.phase_count}, but the image has only {len(values)} values."
            )
    return Finding(*segment_greys(image.grey, options, outside, is_mask=reading is not None))


def _as_mask(reading: MaskReading) -> Finding:
    mask = reading.material
    sure = np.broadcast_to(np.uint8(0), mask.shape)
    method = Method("mask", reading.summary, warnings=reading.warnings)
    return Finding(
        Labelling(mask.labels, sure, sure, mask.phase_count), method, mask, mask_outline_px=reading.outline_px
    )


def _by_strokes(
    image: Micrograph, options: SegmentOptions, outside: np.ndarray | None, recipe: Recipe | None
) -> Finding:
    # Numba takes long to import, and nothing else here needs it.
    from models.segmentation.strokes.classifier import Classifier, classify_pixels, learn_strokes

    if recipe:
        numbers, source = recipe.numbers, "the strokes of a saved segmentation"
        classifier = Classifier.from_arrays(recipe.classifier)
    else:
        strokes = options.strokes or ()
        numbers, source = tuple(sorted({stroke.phase for stroke in strokes})), "the strokes"
        classifier = learn_strokes(image, strokes, outside)
    summary = f"Segmented into {len(numbers)} phases by a pixel classifier on learnt features, from {source}."
    method = Method("strokes", summary, stroke_phases=numbers)
    return Finding(
        classify_pixels(image, classifier, outside),
        method,
        classifier=classifier.to_arrays(),
        doubt_factor=LAYERED_DOUBT if find_layering(image.grey)[1] else 1.0,
    )
