"""The properties that a job can solve for."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from mesoforge._documents import Axis


class Transport(TypedDict):
    conductivities: Sequence[float]
    axes: NotRequired[Sequence[Axis]]
    periodic: NotRequired[bool]


class Stiffness(TypedDict):
    youngs_moduli: Sequence[float]
    poisson_ratios: Sequence[float]


class Permeability(TypedDict, total=False):
    phase: int
    axes: Sequence[Axis]
    periodic: bool


class Drainage(TypedDict, total=False):
    phase: int
    axis: Axis
    surface_tension: float
    contact_angle: float


class TriplePhaseBoundary(TypedDict, total=False):
    phases: Sequence[int]


class Solving(TypedDict, total=False):
    transport: Transport
    stiffness: Stiffness
    permeability: Permeability
    drainage: Drainage
    triple_phase_boundary: TriplePhaseBoundary
