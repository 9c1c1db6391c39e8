"""Permeability, from Stokes flow through the pixels of one phase.

Velocities lie on the faces between pore cells and pressures in the cells. Fluid sticks to the solid, and
to sealed sides.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, minres

from models.errors import InputError
from models.material import Material
from models.progress import Progress, no_progress
from models.properties.descent import MOST_ITERATIONS, Operator, is_settled, not_converged
from models.properties.grids import differences, endless, following, numbered, spanning, stiffness_of
from models.properties.multigrid import multigrid
from models.threads import one_blas_thread

STAGE = "solving flow"
SETTLING_ITERATIONS = 4
"""The estimate swings about its limit, so a shorter pause can be a turning point."""
SWING = 2
"""Its range over that pause is about this many times the error that is left."""
WALL_OPENING = 5 / 6
"""What a face passes, for each wall beside it. This makes a slit exact, where full faces would let one of
n cells pass 2/n² too much."""
STEP_FRICTION = 1.1
"""Of a neighbour that is half in the solid, where a flat wall has 2. More makes a smooth surface as rough
as its voxels, and less opens the throats of a rock. Arrays of spheres and Berea sandstone bound it."""


class _Settled(Exception):
    """Ends SciPy's iteration, which can itself stop only on the residual."""


@dataclass(frozen=True)
class _Component:
    """The velocity along one axis. Each face belongs to the cell before it."""

    faces: np.ndarray
    openings: np.ndarray
    force: np.ndarray
    """On the fluid around each face, of which an inlet or outlet has half."""
    friction: sparse.csr_array
    gradient: sparse.csr_array


def stokes_flow(
    material: Material,
    phase: int,
    axis: int,
    *,
    periodic: bool = False,
    tolerance: float = 3e-3,
    progress: Progress = no_progress,
) -> tuple[float, np.ndarray]:
    """The permeability in pixel widths squared, and the speed in each cell.

    Unless it is `periodic`, the faces across `axis` are held at two pressures, and the others are sealed.
    """
    pores = material.labels == phase
    if periodic and pores.all():
        raise InputError("There is no solid to hold the flow back, so the permeability is infinite.")
    pores = endless(pores)[axis] if periodic else spanning(pores, axis)
    speeds = np.zeros(material.shape, np.float32)
    if not pores.any():
        return 0.0, speeds
    progress(STAGE, 0.0)
    pores = pores if periodic else np.pad(pores, (0, 1))  # round the wrap, one layer is both sides
    cells, inside = numbered(pores), tuple(map(slice, material.shape))
    parts = {
        along: part
        for along in range(pores.ndim)
        if (part := _component(cells, along, material.spacing, along == axis and not periodic))
    }
    with one_blas_thread():
        flow, velocities = _solve(
            list(parts.values()), pores, list(parts).index(axis), periodic, tolerance, progress
        )
    for (along, part), velocity in zip(parts.items(), velocities, strict=True):
        on_faces = np.zeros(pores.shape, np.float32)
        on_faces[part.faces] = velocity * part.openings
        speeds += ((on_faces + np.roll(on_faces, 1, along))[inside] / 2) ** 2
    return flow / material.labels.size, np.sqrt(speeds)


def _component(cells: np.ndarray, along: int, spacing: Sequence[float], is_open: bool) -> _Component | None:
    pores, outside = cells >= 0, np.zeros(cells.shape, bool)
    np.moveaxis(outside, along, 0)[-1] = is_open
    at_end = outside | following(outside, along)
    faces = np.where(at_end, pores | following(pores, along), pores & following(pores, along))
    if not faces.any():
        return None
    numbers, friction, walls = numbered(faces), [], np.zeros(faces.shape, np.uint8)
    solid = ~(pores | following(pores, along))
    for axis, step in enumerate(spacing):
        links = faces | following(faces, axis)
        if axis == along:  # such a link is the cell between two faces, and there is none outside
            links &= following(pores, along)
            weights = np.ones(np.count_nonzero(links))
        else:
            walls += ~following(faces, axis)
            walls += ~np.roll(faces, 1, axis)
            kinds = [(faces & following(faces, axis))[links], (solid | following(solid, axis))[links]]
            weights = np.select(kinds, [1.0, 2.0], STEP_FRICTION) / (1 + at_end[links])
        friction.append(stiffness_of(differences(numbers, axis, links), weights / step**2))
    openings = WALL_OPENING ** walls[faces]
    gradient = sparse.diags_array(openings / spacing[along], format="csr") @ differences(cells, along, faces)
    return _Component(
        faces, openings, openings / (1 + at_end[faces]), sum(friction[1:], friction[0]), gradient
    )


def _solve(
    parts: Sequence[_Component],
    pores: np.ndarray,
    driven: int,
    periodic: bool,
    tolerance: float,
    progress: Progress,
) -> tuple[float, list[np.ndarray]]:
    """The work of a unit force along one axis, and the velocities, by MINRES."""
    gradient = sparse.vstack([part.gradient for part in parts], format="csr")
    ends = np.cumsum([0, *(len(part.force) for part in parts), gradient.shape[1]])
    pieces = [slice(*pair) for pair in pairwise(ends)]
    force = np.zeros(ends[-1])
    force[pieces[driven]] = parts[driven].force
    inverses = [multigrid(part.friction, part.faces) for part in parts]
    inverses.append(_pressure_inverse(parts, inverses, gradient, pores, periodic))

    def apply(state: np.ndarray) -> np.ndarray:
        friction = [part.friction @ state[piece] for part, piece in zip(parts, pieces, strict=False)]
        result = np.concatenate([*friction, gradient.T @ state[: ends[-2]]])
        result[: ends[-2]] += gradient @ state[pieces[-1]]
        return result

    def precondition(residual: np.ndarray) -> np.ndarray:
        return np.concatenate([each(residual[piece]) for each, piece in zip(inverses, pieces, strict=True)])

    history: list[float] = []

    def work(state: np.ndarray) -> float:
        """Its error is quadratic in the state's."""
        return float(state @ (2 * force - apply(state)))

    def watch(state: np.ndarray) -> None:
        history.append(work(state))
        progress(STAGE, len(history) / (len(history) + 15))
        if is_settled(history, SETTLING_ITERATIONS, SWING * tolerance):
            raise _Settled(state)

    system, inverse = (LinearOperator((ends[-1],) * 2, each, dtype=float) for each in (apply, precondition))
    try:
        state, failed = minres(system, force, rtol=1e-13, maxiter=MOST_ITERATIONS, M=inverse, callback=watch)
    except _Settled as settled:
        state, failed = settled.args[0], False
    if failed:
        raise not_converged(STAGE)
    return work(state), [state[piece] for piece in pieces[:-1]]


def _pressure_inverse(
    parts: Sequence[_Component],
    inverses: Sequence[Operator],
    gradient: sparse.csr_array,
    pores: np.ndarray,
    periodic: bool,
) -> Operator:
    """Within a pore, pressure answers to viscosity alone. Between pores it follows Darcy's law."""
    mobilities = [
        np.maximum(inverse(part.force), 1 / part.friction.diagonal())
        for part, inverse in zip(parts, inverses, strict=True)
    ]
    darcy = multigrid(stiffness_of(gradient, np.concatenate(mobilities)), pores, periodic)
    return lambda residual: residual + darcy(residual)
