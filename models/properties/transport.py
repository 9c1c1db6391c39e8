"""Effective conductivity and tortuosity factor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.descriptors.summary import Numbers, number
from models.labels import axis_names
from models.material import Material
from models.progress import Progress, no_progress, portion
from models.properties.conduction import conduct, harmonic_mean
from models.properties.fields import FieldSlice
from models.properties.periodic_conduction import conductivity_tensor
from models.requests import Conduction, chosen_axes


@dataclass(frozen=True)
class AxisTransport:
    effective: float | None
    relative: float | None
    tortuosity: float | None
    percolates: bool
    note: str | None


@dataclass(frozen=True)
class Transport:
    conductivities: list[float]
    shape: tuple[int, ...]
    """Of the part that was solved."""
    axes: dict[str, AxisTransport]
    periodic: bool
    matrix: list[Numbers] | None
    """Under periodic conditions: the tensor, in the order x, y, z."""


def solve_transport(
    material: Material, conduction: Conduction, progress: Progress = no_progress
) -> tuple[Transport, FieldSlice]:
    conductivities, names = conduction.conductivities, axis_names(material.ndim)
    axes, matrix, found = chosen_axes(conduction.axes, material.ndim), None, {}
    if conduction.periodic:
        tensor, potential = conductivity_tensor(material, conductivities, axes[-1], progress=progress)
        found = {axis: tensor[axis, axis] for axis in axes}
        matrix = [list(map(number, row)) for row in tensor[::-1, ::-1]]
    else:
        for done, axis in enumerate(axes):
            step = portion(progress, done / len(axes), (done + 1) / len(axes))
            found[axis], potential = conduct(material, conductivities, axis, progress=step)
    along = {
        names[axis]: AxisTransport(
            effective=number(effective),
            relative=number(effective / max(conductivities)),
            tortuosity=number(np.dot(conductivities, material.fractions) / effective) if effective else None,
            percolates=bool(effective > 0),
            note=None if effective else f"The conducting material does not percolate along {names[axis]}.",
        )
        for axis, effective in found.items()
    }
    flux = FieldSlice.of(f"Flux, driven along {names[axes[-1]]}", _flux(material, conductivities, potential))
    return Transport(list(conductivities), material.shape, along, conduction.periodic, matrix), flux


def _flux(material: Material, conductivities: Sequence[float], potential: np.ndarray) -> np.ndarray:
    """Its size in an image, or in the three middle slices of a volume."""
    depth = len(potential)
    slab = np.clip(np.arange(-1, 2) + depth // 2, 0, depth - 1) if material.ndim == 3 else slice(None)
    local = (np.array(conductivities) / max(conductivities)).astype(np.float32)[material.labels[slab]]
    squares = np.zeros_like(local)
    for axis, step in enumerate(material.spacing):
        own, levels, total = (np.moveaxis(each, axis, 0) for each in (local, potential[slab], squares))
        crossing = np.nan_to_num(harmonic_mean(own[1:], own[:-1]) * np.diff(levels, axis=0) / step) ** 2 / 2
        total[1:] += crossing
        total[:-1] += crossing
    return np.sqrt(squares)
