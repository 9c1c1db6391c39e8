"""Effective conductivity or diffusivity, from steady transport through the pixels.

Cell-centred finite volumes: neighbours exchange flux through their shared face with the harmonic
mean of their conductivities. The two outer faces across the axis are held at 1 and 0, half a cell
from the nearest centres, and the other faces are sealed, also for a periodic sample.
"""

from collections.abc import Sequence

import numba
import numpy as np
import pyamg
from scipy import ndimage, sparse
from scipy.sparse.linalg import LinearOperator, cg

from models.descriptors.clusters import touched_faces
from models.descriptors.counts import relative_spacing
from models.errors import InputError
from models.progress import Progress, no_progress

MOST_ITERATIONS = 2000
SETTLING_ITERATIONS = 4


class _Settled(Exception):
    """Ends SciPy's iteration, which can itself stop only on the residual."""


def effective_conductivity(
    labels: np.ndarray,
    conductivities: Sequence[float],
    axis: int,
    *,
    z_stretch: float = 1.0,
    tolerance: float = 1e-3,
    progress: Progress = no_progress,
) -> float:
    """The effective conductivity along `axis`, in the unit of `conductivities` (one per phase).

    It is 0 where nothing conducts from face to face. `tolerance` is the relative error aimed at.
    """
    table = np.zeros(256)
    table[: len(conductivities)] = conductivities
    scale = table.max()
    if scale == 0:
        return 0.0
    table /= scale
    spanning = _spanning((table > 0)[labels], axis)
    if not spanning.any():
        return 0.0
    progress("solving transport", 0.0)
    spacing = relative_spacing(labels.ndim, z_stretch)
    weights = (spacing[axis] / np.array((1.0, *spacing)[-3:])) ** 2
    volume = np.ascontiguousarray(labels).reshape((1, *labels.shape)[-3:])
    *matrix, inflow, guess = _assemble(
        volume, spanning.reshape(volume.shape), table, weights, axis + 3 - labels.ndim
    )
    system = sparse.csr_array(tuple(matrix), shape=(len(inflow),) * 2)
    conductance = _least_dissipation(system, inflow, guess, tolerance, progress)
    return float(scale * conductance * labels.shape[axis] ** 2 / labels.size)


def _spanning(conducts: np.ndarray, axis: int) -> np.ndarray:
    """The clusters that join both faces. Others carry no flux, and would make the system singular."""
    numbers, total = ndimage.label(conducts)
    return touched_faces(numbers, total)[axis].all(axis=0)[numbers]


def _least_dissipation(
    system: sparse.csr_array, inflow: np.ndarray, guess: np.ndarray, tolerance: float, progress: Progress
) -> float:
    """The conductance, as the dissipated power that conjugate gradients minimise.

    Its error is quadratic in that of the field, so it settles long before the fluxes agree.
    """
    powers: list[float] = []

    def watch(field: np.ndarray) -> None:
        powers.append(inflow @ (1 - field) + field @ (system @ field - inflow))
        progress("solving transport", len(powers) / (len(powers) + 10))
        recent = powers[-SETTLING_ITERATIONS - 1 :]
        if len(recent) > SETTLING_ITERATIONS and recent[0] - recent[-1] < tolerance * recent[-1]:
            raise _Settled

    try:
        field, failed = cg(
            system, inflow, guess, rtol=1e-14, maxiter=MOST_ITERATIONS, M=_multigrid(system), callback=watch
        )
        if failed:
            raise InputError("The transport solver did not converge. Reduce the contrast between the phases.")
        watch(field)
    except _Settled:
        pass
    return powers[-1]


def _multigrid(system: sparse.csr_array) -> LinearOperator:
    # Classical coarsening follows narrow throats and strong contrasts; the cycle must be symmetric.
    return pyamg.ruge_stuben_solver(
        system,
        interpolation="direct",
        presmoother=("gauss_seidel", {"sweep": "forward"}),
        postsmoother=("gauss_seidel", {"sweep": "backward"}),
        max_coarse=300,
        coarse_solver="splu",
    ).aspreconditioner()


@numba.njit(cache=True, nogil=True)
def _assemble(
    labels: np.ndarray, active: np.ndarray, table: np.ndarray, weights: np.ndarray, axis: int
) -> tuple[np.ndarray, ...]:
    """The CSR matrix of the active cells, their links to the inlet, and a linear first guess."""
    shape = labels.shape
    strides = (shape[1] * shape[2], shape[2], 1)
    phases, is_active = labels.ravel(), active.ravel()
    unknown = np.empty(len(phases), np.int32)
    total = 0
    for cell in range(len(phases)):
        unknown[cell] = total
        total += is_active[cell]
    values, columns = np.empty(7 * total), np.empty(7 * total, np.int32)
    starts, inflow, guess = np.zeros(total + 1, np.int32), np.zeros(total), np.empty(total)
    used, cell = 0, -1
    for position in np.ndindex(shape):
        cell += 1
        if not is_active[cell]:
            continue
        row, own = unknown[cell], table[phases[cell]]
        diagonal, diagonal_at = 0.0, 0
        for slot in range(-3, 4):  # in the order of the columns: -z, -y, -x, itself, +x, +y, +z
            if slot == 0:
                diagonal_at = used
                used += 1
                continue
            along, sign = 3 - abs(slot), 1 if slot > 0 else -1
            other = cell + sign * strides[along]
            if not 0 <= position[along] + sign < shape[along]:
                if along == axis:
                    diagonal += 2 * own
                    inflow[row] += 2 * own * (sign < 0)
            elif is_active[other]:
                theirs = table[phases[other]]
                link = weights[along] * 2 * own * theirs / (own + theirs)
                diagonal += link
                values[used], columns[used] = -link, unknown[other]
                used += 1
        values[diagonal_at], columns[diagonal_at] = diagonal, row
        starts[row + 1] = used
        guess[row] = 1 - (position[axis] + 0.5) / shape[axis]
    return values[:used], columns[:used], starts, inflow, guess
