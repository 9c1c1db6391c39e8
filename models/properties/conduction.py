"""Effective conductivity or diffusivity, from steady transport through the pixels.

Cell-centred finite volumes: neighbours exchange flux through their shared face with the harmonic
mean of their conductivities. The two outer faces across the axis are held at 1 and 0, half a cell
from the nearest centres, and the other faces are sealed, also for a periodic sample.
"""

from collections.abc import Sequence

import numpy as np
import pyamg
from scipy import ndimage, sparse
from scipy.sparse.linalg import LinearOperator, cg

from models.descriptors.clusters import touched_faces
from models.errors import InputError
from models.labels import IGNORED
from models.material import Material
from models.progress import Progress, no_progress
from models.properties.resistors import Network, build_network
from models.requests import check_per_phase
from models.threads import one_blas_thread

STAGE = "solving transport"
MOST_ITERATIONS = 2000
SETTLING_ITERATIONS = 3
COARSE_WEIGHT = 2.0
"""A field that is constant within groups is too stiff, so its correction falls short."""
RESTART_FACTOR = 1e3
"""A descent that lowers the power by more than this has lost digits, and is repeated from its end."""


class _Settled(Exception):
    """Ends SciPy's iteration, which can itself stop only on the residual."""


def effective_conductivity(
    material: Material,
    conductivities: Sequence[float],
    axis: int,
    *,
    tolerance: float = 1e-3,
    progress: Progress = no_progress,
) -> float:
    """The effective conductivity along `axis`, in the unit of `conductivities` (one per phase).

    It is 0 where nothing conducts from face to face. `tolerance` is the relative error aimed at.
    """
    check_per_phase(conductivities, "conductivities", material.phase_count)
    labels, table = material.labels, np.array(conductivities, float)
    if material.masked and (labels == IGNORED).any():
        raise InputError("Transport cannot be solved through ignored pixels. Crop the image or repair it.")
    scale = table.max()
    if scale == 0:
        return 0.0
    table /= scale
    spanning = _spanning((table > 0)[labels], axis)
    if not spanning.any():
        return 0.0
    progress(STAGE, 0.0)
    network = build_network(material, spanning, table, axis)
    with one_blas_thread():
        conductance = _conductance(network, tolerance, progress)
    return float(scale * conductance * labels.shape[axis] ** 2 / labels.size)


def _spanning(conducts: np.ndarray, axis: int) -> np.ndarray:
    """The clusters that join both faces. Others carry no flux, and would make the system singular."""
    numbers, total = ndimage.label(conducts)
    return touched_faces(numbers, total)[axis].all(axis=0).take(numbers)


def _conductance(network: Network, tolerance: float, progress: Progress) -> float:
    """The least power that the network can dissipate, which conjugate gradients approach from above.

    Its error is quadratic in that of the field, so it settles long before the fluxes agree. White
    cells follow from their black neighbours, which halves both the unknowns and the iterations.
    """
    links, reverse, blacks = network.links, network.links.T, network.links.shape[0]
    diagonal = network.inlet + network.outlet
    diagonal += np.concatenate([links @ np.ones(links.shape[1]), reverse @ np.ones(blacks)])
    black_diagonal, white_inverse = diagonal[:blacks], 1 / diagonal[blacks:]
    white_start = white_inverse * network.inlet[blacks:]
    source = network.inlet[:blacks] + links @ white_start
    grounded_power = network.inlet.sum() - network.inlet[blacks:] @ white_start

    def outflow(field: np.ndarray) -> np.ndarray:
        return black_diagonal * field - links @ (white_inverse * (reverse @ field))

    system = LinearOperator((blacks, blacks), outflow, dtype=float)
    preconditioner = _preconditioner(network, black_diagonal)
    field, before = 1 - network.depth[:blacks], np.inf
    powers: list[float] = []
    while True:
        residual = source - outflow(field)
        power = grounded_power - field @ (source + residual)
        if before < RESTART_FACTOR * power:
            return power
        powers.append(power)
        field += _descend(system, preconditioner, residual, powers, tolerance, progress)
        before = power


def _descend(
    system: LinearOperator,
    preconditioner: LinearOperator,
    residual: np.ndarray,
    powers: list[float],
    tolerance: float,
    progress: Progress,
) -> np.ndarray:
    """A correction to the field, improved until the power has stopped falling.

    `powers` is the history so far, and is extended. The slower the descent was, the longer a pause it needs.
    """
    power, first = powers[-1], len(powers)

    def watch(correction: np.ndarray) -> None:
        powers.append(power - residual @ correction)
        progress(STAGE, len(powers) / (len(powers) + 30))
        span = max(SETTLING_ITERATIONS, len(powers) // 4)
        if len(powers) - first >= span and powers[-span - 1] - powers[-1] < tolerance * max(
            powers[-1], 1e-6 * power
        ):
            raise _Settled(correction)

    try:
        correction, failed = cg(
            system, residual, rtol=1e-12, maxiter=MOST_ITERATIONS, M=preconditioner, callback=watch
        )
    except _Settled as settled:
        return settled.args[0]
    if failed:
        raise InputError("The transport solver did not converge. Reduce the contrast between the phases.")
    return correction


def _preconditioner(network: Network, black_diagonal: np.ndarray) -> LinearOperator:
    """Jacobi for the detail, plus a cycle of algebraic multigrid on the groups for the rest."""
    between = network.group_links.tocsr()
    between = between + between.T
    count = between.shape[0]
    diagonal = between.sum(axis=1) + np.bincount(network.groups, network.inlet + network.outlet, count)
    cycle = pyamg.ruge_stuben_solver(
        sparse.diags_array(diagonal, format="csr") - between,
        CF=("RS", {"second_pass": True}),  # or islands of a good conductor would stall the descent
        interpolation="direct",
        presmoother=("gauss_seidel", {"sweep": "forward"}),
        postsmoother=("gauss_seidel", {"sweep": "backward"}),  # conjugate gradients need symmetry
        max_coarse=500,
        coarse_solver="splu",
    ).aspreconditioner()
    groups, inverse = network.groups[: len(black_diagonal)].astype(np.intp), 1 / black_diagonal

    def apply(residual: np.ndarray) -> np.ndarray:
        coarse = COARSE_WEIGHT * cycle.matvec(np.bincount(groups, residual, count))
        return inverse * residual + coarse.take(groups)

    return LinearOperator((len(groups),) * 2, apply, dtype=float)
