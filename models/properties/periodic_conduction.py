"""The conductivity tensor of a material that tiles space, with the finite volumes of `conduction`."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from models.material import Material
from models.progress import Progress, no_progress, portion
from models.properties.conduction import STAGE, harmonic_mean
from models.properties.descent import Energy, minimise
from models.properties.grids import differences, endless, following, numbered, stiffness_of
from models.properties.multigrid import multigrid
from models.threads import one_blas_thread


def conductivity_tensor(
    material: Material,
    conductivities: Sequence[float],
    shown_axis: int = -1,
    *,
    tolerance: float = 1e-3,
    progress: Progress = no_progress,
) -> tuple[np.ndarray, np.ndarray]:
    """In the order of the array's axes, and the potential under a unit gradient along `shown_axis`."""
    ndim, scale = material.ndim, max(conductivities)
    local = (np.array(conductivities) / scale)[material.labels]
    winding = endless(local > 0)
    active, tensor = winding.any(axis=0), np.zeros((ndim, ndim))
    potential = np.full(material.shape, np.nan, np.float32)
    if not active.any():
        return tensor, potential
    progress(STAGE, 0.0)
    numbers, links = numbered(active), [active & following(active, axis) for axis in range(ndim)]
    slopes = sparse.vstack(
        [differences(numbers, axis, links[axis]) / step for axis, step in enumerate(material.spacing)], "csr"
    )
    weights = np.concatenate(
        [harmonic_mean(local[own], following(local, axis)[own]) for axis, own in enumerate(links)]
    )
    directions = np.repeat(np.arange(ndim, dtype=np.uint8), [np.count_nonzero(own) for own in links])
    matrix = stiffness_of(slopes, weights)
    inverse = multigrid(matrix, active, floating=True)

    def relaxed(axis: int) -> np.ndarray:
        """The whole gradient in each link."""

        def state(field: np.ndarray) -> tuple[float, np.ndarray]:
            gradient = slopes @ field + (directions == axis)
            return weights @ gradient**2, -(slopes.T @ (weights * gradient))

        field, own = np.zeros(matrix.shape[0]), portion(progress, axis / ndim, (axis + 1) / ndim)
        minimise(Energy(STAGE, state, matrix.dot, inverse), field, tolerance, own)
        if axis == shown_axis % ndim:
            potential[active] = field + np.nonzero(active)[axis] * material.spacing[axis]
        return slopes @ field + (directions == axis)

    with one_blas_thread():
        axes = [axis for axis in range(ndim) if winding[axis].any()]
        gradients = np.array([relaxed(axis) for axis in axes])
        tensor[np.ix_(axes, axes)] = scale * (gradients * weights) @ gradients.T / active.size
    return tensor, potential
