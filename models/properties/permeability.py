"""Permeability along each axis."""

import math
from dataclasses import dataclass

from models.descriptors.summary import number
from models.labels import axis_names
from models.material import Material
from models.progress import Progress, no_progress, portion
from models.properties.fields import FieldSlice
from models.properties.flow import stokes_flow
from models.requests import Flow, chosen_axes

MILLIDARCY_M2 = 9.869233e-16


@dataclass(frozen=True)
class AxisPermeability:
    effective: float | None
    millidarcy: float | None
    wall_factor: float | None
    """About how much more permeable the material is without the sealed sides."""
    percolates: bool
    note: str | None


@dataclass(frozen=True)
class Permeability:
    phase: int
    periodic: bool
    shape: tuple[int, ...]
    unit: str
    porosity: float | None
    axes: dict[str, AxisPermeability]


def solve_permeability(
    material: Material, flow: Flow, progress: Progress = no_progress
) -> tuple[Permeability, FieldSlice]:
    axes, size, along = chosen_axes(flow.axes, material.ndim), material.pixel_size_m, {}
    for done, axis in enumerate(axes):
        name, step = (
            axis_names(material.ndim)[axis],
            portion(progress, done / len(axes), (done + 1) / len(axes)),
        )
        found, speeds = stokes_flow(material, flow.phase, axis, periodic=flow.periodic, progress=step)
        along[name] = AxisPermeability(
            effective=number(found * (size or 1) ** 2),
            millidarcy=size and number(found * size**2 / MILLIDARCY_M2),
            wall_factor=1.0 if flow.periodic else number(_wall_factor(material, flow.phase, axis, found)),
            percolates=found > 0,
            note=None if found else f"{material.phase_names[flow.phase]} does not percolate along {name}.",
        )
    unit, porosity = "m^2" if size else "px^2", number(material.fractions[flow.phase])
    return (
        Permeability(flow.phase, flow.periodic, material.shape, unit, porosity, along),
        FieldSlice.of(f"Speed of flow along {name}", speeds),
    )


def _wall_factor(material: Material, phase: int, axis: int, permeability: float) -> float:
    """By Brinkman's equation, a wall stills a layer as thick as the root of permeability over porosity."""
    layer = math.sqrt(permeability / (material.fractions[phase] or 1))
    widths = [side * step for side, step in zip(material.shape, material.spacing, strict=True)]
    return math.prod(1 + 2 * layer / width for across, width in enumerate(widths) if across != axis)
