"""The stiffness tensor, its engineering constants, and the bounds beside them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from models.descriptors.summary import Numbers, number
from models.material import Material
from models.progress import Progress, no_progress
from models.properties.elasticity import COMPONENTS, NEGLIGIBLE, effective_stiffness
from models.properties.fields import FieldSlice
from models.requests import Elasticity

_LEAST_SHARE = 1e-4
"""Of a diagonal entry. A modulus below it is within the solver's error of none, as across a slanted crack."""


@dataclass(frozen=True)
class Moduli:
    """Of an isotropic material. An image has those of plane strain."""

    bulk_modulus: float | None
    shear_modulus: float | None
    youngs_modulus: float | None
    poisson_ratio: float | None


@dataclass(frozen=True)
class Bounds:
    lower: Moduli
    upper: Moduli


@dataclass(frozen=True)
class Stiffness:
    shape: tuple[int, ...]
    order: tuple[str, ...]
    matrix: list[Numbers]
    youngs_moduli: dict[str, float | None]
    shear_moduli: dict[str, float | None]
    poisson_ratios: dict[str, float | None]
    """`xy` is the contraction along y under a stress along x."""
    isotropic: Moduli
    """Of the nearest isotropic tensor."""
    hashin_shtrikman: Bounds
    note: str | None


def solve_stiffness(
    material: Material, elasticity: Elasticity, progress: Progress = no_progress
) -> tuple[Stiffness, FieldSlice]:
    constants, ndim = elasticity.lame, material.ndim
    matrix, von_mises = effective_stiffness(material, constants, progress=progress)
    order, axes = COMPONENTS[ndim], "xyz"[:ndim]
    strengths, turns = np.linalg.eigh(matrix)
    compliance = turns / strengths.clip(NEGLIGIBLE**2 * (matrix.max() or 1)) @ turns.T
    moduli = 1 / compliance.diagonal()
    moduli *= (moduli > _LEAST_SHARE * matrix.diagonal()) & (matrix.diagonal() > 0)
    limp = [name for name, modulus in zip(order, moduli, strict=True) if not modulus]
    found = Stiffness(
        shape=material.shape,
        order=order,
        matrix=[list(map(number, row)) for row in matrix],
        youngs_moduli=dict(zip(axes, map(number, moduli), strict=False)),
        shear_moduli=dict(zip(order[ndim:], map(number, moduli[ndim:]), strict=True)),
        poisson_ratios={
            axes[a] + axes[b]: number(-compliance[a, b] * moduli[a]) if moduli[a] * moduli[b] else None
            for a, b in combinations(range(ndim), 2)
        },
        isotropic=_nearest_isotropic(matrix, ndim),
        hashin_shtrikman=hashin_shtrikman(constants, material.fractions, ndim),
        note=f"The solid does not hold together under the stress {', '.join(limp)}." if limp else None,
    )
    return found, FieldSlice.of("Von Mises stress, strained along x", von_mises)


def hashin_shtrikman(constants: np.ndarray, fractions: np.ndarray, ndim: int) -> Bounds:
    """For any number of phases, as Walpole (1966) has them. They hold for an isotropic arrangement."""
    (lame, shear), shares = constants[fractions > 0].T, fractions[fractions > 0]
    bulk = lame + 2 * shear / ndim

    def mixed(moduli: np.ndarray, offset: float) -> float:
        return 1 / (shares @ (1 / (moduli + offset))) - offset if (moduli + offset).all() else 0.0

    def bound(stiff: float, rigid: float) -> Moduli:
        offset = rigid and rigid * (ndim * stiff / 2 + (ndim + 1) * (ndim - 2) * rigid / ndim) / (
            stiff + 2 * rigid
        )
        return _moduli(mixed(bulk, 2 * (ndim - 1) * rigid / ndim), mixed(shear, offset), ndim)

    return Bounds(bound(bulk.min(), shear.min()), bound(bulk.max(), shear.max()))


def _nearest_isotropic(matrix: np.ndarray, ndim: int) -> Moduli:
    bulk = matrix[:ndim, :ndim].sum() / ndim**2
    deviatoric = matrix[:ndim, :ndim].trace() + 2 * matrix[ndim:, ndim:].trace() - ndim * bulk
    return _moduli(bulk, deviatoric / (2 * (len(matrix) - 1)), ndim)


def _moduli(bulk: float, shear: float, ndim: int) -> Moduli:
    if min(bulk, shear) <= 0:
        return Moduli(number(max(bulk, 0)), number(max(shear, 0)), 0.0, None)
    youngs = 1 / (1 / (ndim**2 * bulk) + (ndim - 1) / (2 * ndim * shear))
    return Moduli(*map(number, (bulk, shear, youngs, youngs / (2 * shear) - 1)))
