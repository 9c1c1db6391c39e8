"""Drainage by pore morphology (Hilpert and Miller 2001).

At each pressure, the entering fluid fills the balls of the matching size that can roll in from the inlet.
The fluid that it displaces is never trapped, as where films drain it.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from models.descriptors.clusters import touched_faces
from models.descriptors.pores import DIAMETERS, ball_classes, covering_classes
from models.descriptors.summary import Numbers, number
from models.labels import axis_names
from models.material import Material
from models.progress import Progress, no_progress
from models.properties.fields import FieldSlice
from models.requests import Invasion


@dataclass(frozen=True)
class Drainage:
    phase: int
    axis: str
    shape: tuple[int, ...]
    diameters: Numbers
    """From the widest to the narrowest."""
    pressures: Numbers | None
    """In Pa. It needs the pixel size."""
    saturations: Numbers
    """The share of the pores that is not yet invaded."""
    entry_diameter: float | None
    """Of the largest ball that passes from the inlet to the opposite face."""
    entry_pressure: float | None
    note: str | None


def solve_drainage(
    material: Material, invasion: Invasion, progress: Progress = no_progress
) -> tuple[Drainage, FieldSlice]:
    names, size = axis_names(material.ndim), material.pixel_size_m
    axis, centres = names.index(invasion.axis or names[0]), ball_classes(material, invasion.phase)
    classes, reached, entry = np.unique(centres[centres > 0])[::-1], np.zeros_like(centres), 0
    for done, size_class in enumerate(classes):
        progress("draining", done / len(classes))
        numbers, total = ndimage.label(centres >= size_class)
        inlet, outlet = touched_faces(numbers, total)[axis]
        np.maximum(reached, size_class * inlet[numbers], out=reached)
        entry = entry or size_class * (inlet & outlet).any()
    filled = covering_classes(reached, material, invasion.phase)
    counts = np.bincount(filled[material.labels == invasion.phase], minlength=len(DIAMETERS) + 1)
    pull = 2 * (material.ndim - 1) * invasion.surface_tension * math.cos(math.radians(invasion.contact_angle))
    diameters = np.r_[0, DIAMETERS] * (size or 1)
    found = Drainage(
        phase=invasion.phase,
        axis=names[axis],
        shape=material.shape,
        diameters=list(map(number, diameters[classes])),
        pressures=list(map(number, pull / diameters[classes])) if size else None,
        saturations=list(map(number, 1 - counts[classes].cumsum() / counts.sum())),
        entry_diameter=number(diameters[entry]) if entry else None,
        entry_pressure=number(pull / diameters[entry]) if entry and size else None,
        note=None
        if entry
        else f"{material.phase_names[invasion.phase]} does not percolate along {names[axis]}.",
    )
    shown = FieldSlice.of(f"Size at which it drains along {names[axis]}", filled)
    return found, shown._replace(values=diameters[shown.values.astype(int)])
