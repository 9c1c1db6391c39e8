"""What the stored descriptions of images and generators say of their pixels."""

from collections.abc import Sequence
from dataclasses import replace

from models.requests import Header
from store.resources import Resource


def image_header(image: Resource) -> Header:
    """Of a segmented image."""
    surroundings = image.meta.get("surroundings") or {"fraction": 0}
    return replace(_header(image, image.meta["shape"]), in_view=1 - surroundings["fraction"])


def generator_headers(generator: Resource) -> list[Header]:
    """Of the references that a generator keeps."""
    shapes = generator.meta["reference_shapes"]
    normals = generator.meta.get("normals") or [None] * len(shapes)
    return [_header(generator, shape, normal) for shape, normal in zip(shapes, normals, strict=True)]


def _header(resource: Resource, shape: Sequence[int], normal: int | None = None) -> Header:
    meta = resource.meta
    return Header(
        resource.id,
        tuple(shape),
        [phase["value"] for phase in meta["phases"]],
        [phase["fraction"] for phase in meta["phases"]],
        meta["pixel_size_m"],
        meta["slice_spacing_m"],
        exact=meta["segmentation"]["method"] == "mask",
        normal=normal,
    )
