"""Approximate inverses of a network's matrix.

Cells are gathered into groups, the well-connected parts of small blocks, and PyAMG takes over from there.
On the cells themselves it would take five times as long.
"""

import numpy as np
import pyamg
from scipy import sparse

from models.kernels import kernel
from models.properties.descent import Operator

BLOCK_SIDE = 3  # a larger one is cheaper, and leaves more to the iterations
COARSE_WEIGHT = 1.6
"""A field that is constant within groups is too stiff, so its correction falls short."""
_WEAK_LINK = 0.05  # of a cell's links together: a weaker one joins no group
_LEAK = 1e-10  # of each group to the ground: a periodic network has none, and more would slow its descent


def algebraic_cycle(matrix: sparse.csr_array) -> Operator:
    return (
        pyamg.ruge_stuben_solver(
            matrix,
            CF=("RS", {"second_pass": True}),  # or islands of a good conductor would stall the descent
            interpolation="direct",
            presmoother=("gauss_seidel", {"sweep": "forward"}),
            postsmoother=("gauss_seidel", {"sweep": "backward"}),  # the solvers need symmetry
            max_coarse=500,
            coarse_solver="splu",
        )
        .aspreconditioner()
        .matvec
    )


def multigrid(matrix: sparse.csr_array, active: np.ndarray, floating: bool = False) -> Operator:
    """One symmetric cycle, for a matrix over the `active` cells. A `floating` network is not grounded."""
    diagonal, links = matrix.diagonal(), sparse.tril(matrix, -1, format="coo")
    count, groups = _groups(links, diagonal, active)
    spread = sparse.csr_array((np.ones(len(groups)), groups, np.arange(len(groups) + 1, dtype=np.int32)))
    leak = sparse.diags_array(floating * _LEAK * np.bincount(groups, diagonal), format="csr")
    coarse = algebraic_cycle(spread.T.tocsr() @ (matrix @ spread) + leak)
    lower, inverse = links.tocsr(), 1 / diagonal
    below = lower.indptr.view(np.uint32), lower.indices.view(np.uint32), lower.data

    def cycle(residual: np.ndarray) -> np.ndarray:
        field, left = np.empty_like(residual), np.zeros_like(residual)
        _sweep(*below, inverse, residual, field, left, False)
        correction = COARSE_WEIGHT * coarse(np.bincount(groups, left, count))
        field += correction.take(groups)
        left[:] = residual
        _sweep(*below, inverse, left, field, left, True)
        return field

    return cycle


def _groups(links: sparse.coo_array, diagonal: np.ndarray, active: np.ndarray) -> tuple[int, np.ndarray]:
    blocks = np.ravel_multi_index([each // BLOCK_SIDE for each in np.nonzero(active)], active.shape)
    rows, columns = links.coords
    joined = blocks[rows] == blocks[columns]
    joined &= -links.data > _WEAK_LINK * np.maximum(diagonal[rows], diagonal[columns])
    graph = sparse.coo_array((joined[joined], (rows[joined], columns[joined])), shape=links.shape)
    return sparse.csgraph.connected_components(graph, directed=False)


@kernel
def _sweep(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    inverse: np.ndarray,
    source: np.ndarray,
    field: np.ndarray,
    left: np.ndarray,
    backward: bool,
) -> None:
    """Gauss-Seidel, given the part below the diagonal. What the part above takes is charged to `left`.

    Forward, from a field of zeros, that is the residual. Backward, `left` must be the source itself.
    """
    for n in range(len(field)):
        row = len(field) - 1 - n if backward else n
        total = source[row]
        for entry in range(starts[row], starts[row + 1]):
            total -= values[entry] * field[columns[entry]]
        field[row] = own = total * inverse[row]
        for entry in range(starts[row], starts[row + 1]):
            left[columns[entry]] -= values[entry] * own
