"""What is kept of a solver's field, to be shown."""

import io
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from models.cutting import centre

WIDEST = 1024  # in pixels: a panel cannot show more


class FieldSlice(NamedTuple):
    title: str
    values: np.ndarray

    @classmethod
    def of(cls, title: str, field: np.ndarray) -> Self:
        """The middle of an image, or of a volume's middle slice."""
        plane = field[len(field) // 2] if field.ndim == 3 else field
        return cls(title, centre(plane, np.minimum(plane.shape, WIDEST).tolist()).astype(np.float32))


def fields_to_bytes(fields: Mapping[str, FieldSlice]) -> bytes:
    buffer = io.BytesIO()
    arrays: dict[str, Any] = {f"{name}:{field.title}": field.values for name, field in fields.items()}
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def fields_from_bytes(data: bytes) -> dict[str, FieldSlice]:
    with np.load(io.BytesIO(data)) as arrays:
        return {key.partition(":")[0]: FieldSlice(key.partition(":")[2], arrays[key]) for key in arrays}
