"""Grains for DAMASK's grid solver: their numbers, a material file and a load."""

import numpy as np
from scipy import ndimage
from skimage.segmentation import expand_labels

from models.descriptors.clusters import wrapped_numbers
from models.errors import InputError
from models.handover.abaqus import solid_moduli
from models.material import Material
from models.requests import Elasticity

PORE_STIFFNESS = 1e-3
"""Of the softest solid. The spectral solver converges ever more slowly below it."""
_IRON = (233.3e9, 135.5e9, 118.0e9)
LOAD = """\
# An example: tension along x to a strain of 0.001, with free sides.
solver: {mechanical: spectral_basic}
loadstep:
  - boundary_conditions:
      mechanical:
        dot_F: [[1.0e-3, 0, 0], [0, x, 0], [0, 0, x]]
        P: [[x, x, x], [x, 0, x], [x, x, 0]]
    discretization: {t: 1.0, N: 1}
"""


def number_grains(phases: Material, boundary_phase: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's grain, from 0, and each grain's phase.

    Grains are the file's own numbered objects, and elsewhere the connected pieces of each phase. The
    `boundary_phase` is shared out among the nearest grains.
    """
    numbers = np.zeros(phases.shape, np.int32) if phases.objects is None else phases.objects.astype(np.int32)
    for phase in (phase for phase in range(phases.phase_count) if phase != boundary_phase):
        pieces, total = ndimage.label((phases.labels == phase) & (numbers == 0))
        if phases.periodic:
            pieces = wrapped_numbers(pieces, total)[pieces]
        numbers += (pieces + numbers.max()) * (pieces > 0)
    if not numbers.any():
        raise InputError("There are no grains: all is the `boundary_phase`.")
    kinds = np.zeros(numbers.max() + 1, np.uint8)
    kinds[numbers] = phases.labels
    used = np.flatnonzero(np.bincount(numbers.ravel())[1:]) + 1
    if not numbers.all():
        numbers = expand_labels(numbers, np.inf, phases.spacing)
    return np.searchsorted(used, numbers), kinds[used]


def material_file(kinds: np.ndarray, elasticity: Elasticity | None) -> str:
    """For grains of these phases. The same grains always get the same orientations."""
    turns = np.random.default_rng(0).normal(size=(len(kinds), 4))
    turns /= np.linalg.norm(turns, axis=1, keepdims=True) * np.sign(turns[:, :1])
    given = "isotropic, as given; DAMASK takes them for Pa" if elasticity else "placeholders, those of iron"
    lines = [
        "# From Mesoforge. The orientations are RANDOM: drawn uniformly, and not measured.",
        f"# The elastic constants are {given}. Add your own plasticity.",
        "homogenization:\n  direct: {N_constituents: 1, mechanical: {type: pass}}\nphase:",
    ]
    for phase in np.unique(kinds):
        constants = "C_11: {:.9e}, C_12: {:.9e}, C_44: {:.9e}".format(*_cubic(elasticity, phase))
        lines.append(f"  phase_{phase}:\n    lattice: cI\n    mechanical:\n      output: [F, P]")
        lines.append(f"      elastic: {{type: Hooke, {constants}}}")
    lines.append("material:")
    for phase, turn in zip(kinds.tolist(), turns.tolist(), strict=True):
        parts = ", ".join(f"{part:.15f}" for part in turn)
        lines.append(
            f"  - homogenization: direct\n    constituents: [{{phase: phase_{phase}, v: 1.0, O: [{parts}]}}]"
        )
    return "\n".join(lines) + "\n"


def _cubic(elasticity: Elasticity | None, phase: int) -> tuple[float, float, float]:
    if elasticity is None:
        return _IRON
    lame, shear = Elasticity(solid_moduli(elasticity, PORE_STIFFNESS), elasticity.poisson_ratios).lame[phase]
    return lame + 2 * shear, lame, shear
