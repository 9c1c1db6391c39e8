"""Effective conductivity or diffusivity, from steady transport through the pixels.

Cell-centred finite volumes: neighbours exchange flux through their shared face with the harmonic
mean of their conductivities. The two outer faces across the axis are held at 1 and 0, half a cell
from the nearest centres, and the other faces are sealed.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from models.material import Material
from models.progress import Progress, no_progress
from models.properties.descent import Energy, Operator, minimise
from models.properties.grids import spanning
from models.properties.multigrid import algebraic_cycle
from models.properties.resistors import Network, build_network
from models.requests import check_per_phase
from models.threads import one_blas_thread

STAGE = "solving transport"
COARSE_WEIGHT = 2.0
"""A field that is constant within groups is too stiff, so its correction falls short."""


def conduct(
    material: Material,
    conductivities: Sequence[float],
    axis: int,
    *,
    tolerance: float = 1e-3,
    progress: Progress = no_progress,
) -> tuple[float, np.ndarray]:
    """The effective conductivity along `axis`, in the unit of `conductivities`, and the potential.

    They are 0 and NaN where nothing conducts from face to face. `tolerance` is the relative error aimed at.
    """
    check_per_phase(conductivities, "conductivities", material.phase_count)
    labels, table = material.labels, np.array(conductivities, float)
    active = spanning((table > 0)[labels], axis)
    if not active.any():
        return 0.0, np.full(labels.shape, np.nan, np.float32)
    progress(STAGE, 0.0)
    network = build_network(material, active, table / table.max(), axis)
    with one_blas_thread():
        conductance, field = _conductance(network, tolerance, progress)
    potential = np.append(field, np.nan).astype(np.float32)[network.numbers].reshape(labels.shape)
    return float(table.max() * conductance * labels.shape[axis] ** 2 / labels.size), potential


def harmonic_mean(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return 2 * first * second / np.maximum(first + second, 1e-30)


def _conductance(network: Network, tolerance: float, progress: Progress) -> tuple[float, np.ndarray]:
    """The least power that the network can dissipate, and each cell's potential then.

    White cells follow from their black neighbours, which halves both the unknowns and the iterations.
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

    def state(field: np.ndarray) -> tuple[float, np.ndarray]:
        residual = source - outflow(field)
        return grounded_power - field @ (source + residual), residual

    field = 1 - network.depth[:blacks]
    energy = Energy(STAGE, state, outflow, _preconditioner(network, black_diagonal))
    power = minimise(energy, field, tolerance, progress)
    return power, np.concatenate([field, white_start + white_inverse * (reverse @ field)])


def _preconditioner(network: Network, black_diagonal: np.ndarray) -> Operator:
    """Jacobi for the detail, plus a cycle of algebraic multigrid on the groups for the rest."""
    between = network.group_links.tocsr()
    between = between + between.T
    count = between.shape[0]
    diagonal = between.sum(axis=1) + np.bincount(network.groups, network.inlet + network.outlet, count)
    cycle = algebraic_cycle(sparse.diags_array(diagonal, format="csr") - between)
    groups, inverse = network.groups[: len(black_diagonal)].astype(np.intp), 1 / black_diagonal

    def apply(residual: np.ndarray) -> np.ndarray:
        coarse = COARSE_WEIGHT * cycle(np.bincount(groups, residual, count))
        return inverse * residual + coarse.take(groups)

    return apply
