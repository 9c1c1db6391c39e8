"""What turns a voxel mesh into a whole Abaqus deck: materials, periodic constraints, and a step per strain.

The mean strains are the displacements of two extra nodes. So their reactions, over the volume, are the
mean stresses, and each step gives one column of the stiffness.
"""

import math
from pathlib import Path

import numpy as np

from models.material import Material
from models.requests import Elasticity

STRAIN = 1e-3
PORE_STIFFNESS = 1e-7
"""Of the softest solid. With none, loose pieces would make the matrix singular."""
_PAIRS = ((0, 0), (1, 1), (2, 2), (1, 2), (0, 2), (0, 1))  # Voigt's order


def solid_moduli(elasticity: Elasticity, pore_stiffness: float) -> list[float]:
    softest = min(modulus for modulus in elasticity.youngs_moduli if modulus)
    return [modulus or pore_stiffness * softest for modulus in elasticity.youngs_moduli]


def append_deck(phases: Material, path: Path, spacing: tuple[float, ...], elasticity: Elasticity) -> None:
    """To the mesh in `path`. `spacing` is along x, y and z."""
    ndim, nodes = phases.ndim, tuple(side + 1 for side in phases.shape)
    lengths, last = np.multiply(phases.shape[::-1], spacing[:ndim]), math.prod(nodes)
    strains = {pair: (last + 1 + n // 3, n % 3 + 1) for n, pair in enumerate(_PAIRS) if max(pair) < ndim}
    lines = [
        f"** Each step has a strain of {STRAIN}.",
        f"** Mean stress = reaction at the nodes STRAINS / {lengths.prod():.10g}",
        "** The first node has xx, yy and zz, and the second the engineering shears yz, xz and xy.",
        f"*NODE, NSET=STRAINS\n{last + 1}, 0., 0., 0.\n{last + 2}, 0., 0., 0.",
    ]
    for phase, modulus in enumerate(solid_moduli(elasticity, PORE_STIFFNESS)):
        if phases.phase_pixels[phase]:
            lines += [
                f"*MATERIAL, NAME=MATERIAL_{phase}\n*ELASTIC",
                f"{modulus:.9e}, {elasticity.poisson_ratios[phase]:.9f}",
                f"*SOLID SECTION, ELSET=PHASE_{phase}, MATERIAL=MATERIAL_{phase}" + "\n1." * (ndim == 2),
            ]
    lines += ["*EQUATION", *_equations(nodes, lengths, strains), f"*BOUNDARY\n1, 1, {ndim}"]
    for loaded in strains:
        lines += [f"** Strain {'xyz'[loaded[0]]}{'xyz'[loaded[1]]}", "*STEP\n*STATIC\n*BOUNDARY"]
        lines += [
            f"{node}, {dof}, {dof}, {STRAIN * (pair == loaded)}" for pair, (node, dof) in strains.items()
        ]
        lines += ["*NODE PRINT, NSET=STRAINS\nRF\n*END STEP"]
    with path.open("a", encoding="ascii", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def _equations(
    nodes: tuple[int, ...], lengths: np.ndarray, strains: dict[tuple[int, int], tuple[int, int]]
) -> list[str]:
    """Each node on a far face follows its image on the near faces, by the mean strain."""
    far = np.zeros(nodes, bool)
    for axis in range(len(nodes)):
        np.moveaxis(far, axis, 0)[-1] = True
    places = np.argwhere(far)
    wraps = places == np.subtract(nodes, 1)
    own, images = (np.ravel_multi_index(tuple(each.T), nodes) + 1 for each in (places, places * ~wraps))
    lines = []
    for node, image, wrapped in zip(own.tolist(), images.tolist(), wraps[:, ::-1].tolist(), strict=True):
        for component in range(len(nodes)):
            terms = [f"{node}, {component + 1}, 1., {image}, {component + 1}, -1."]
            for axis in (axis for axis, wrap in enumerate(wrapped) if wrap):
                driver, dof = strains[min(axis, component), max(axis, component)]
                terms.append(f"{driver}, {dof}, {-lengths[axis] / (1 + (axis != component)):.10e}")
            # Abaqus reads four terms to a line.
            lines += [str(len(terms) + 1), ", ".join(terms[:3]), *terms[3:]]
    return lines
