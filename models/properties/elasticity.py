"""The effective stiffness under periodic conditions, by finite elements on the voxels.

An image is in plane strain. The exact inverse for a uniform material, by FFT, is the preconditioner
(Leuschner and Fritzen 2018), so the iterations depend on the contrast and not on the size.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import NamedTuple

import numpy as np
from scipy import fft

from models.material import Material
from models.progress import Progress, no_progress
from models.properties.descent import Energy, dot, minimise
from models.properties.hexahedra import invert_uniform, make_scratch, nodal_forces, wave_factors
from models.threads import THREADS, side_by_side

STAGE = "solving stiffness"
COMPONENTS = {2: ("xx", "yy", "xy"), 3: ("xx", "yy", "zz", "yz", "xz", "xy")}
NEGLIGIBLE = 1e-6
"""Of the phases' mean stiffness. Loose pieces of solid keep about this much in single precision."""

_CACHED_VOXELS = 2**17  # transformed at a time: more leave the cache, and fewer add overhead
_NO_STRAIN = (np.float32(0),) * 6
_NO_STRESS = np.zeros((0, 0, 0))


def effective_stiffness(
    material: Material, constants: np.ndarray, *, tolerance: float = 1e-3, progress: Progress = no_progress
) -> tuple[np.ndarray, np.ndarray]:
    """The matrix for engineering shear strains, in the order of `COMPONENTS`, and a field to show.

    That is the von Mises stress in the middle slice, for a unit strain along x. `constants` are
    `Elasticity.lame`, and `tolerance` is the relative error aimed at.
    """
    loads = [COMPONENTS[3].index(name) for name in COMPONENTS[material.ndim]]
    if not (scale := constants[material.phase_pixels > 0, 1].max()):
        return np.zeros((len(loads),) * 2), np.zeros(material.shape[-2:])
    body, done = _Body(material, (constants / scale).astype(np.float32)), np.zeros(6)

    def relax(load: int) -> _Relaxed | None:
        def report(stage: str, share: float) -> None:
            done[load] = share
            progress(stage, done.sum() / len(loads))

        relaxed = body.relaxed(load, tolerance, report)
        report(STAGE, 1.0)
        return relaxed

    matrix, fields = np.zeros((6, 6)), {}
    for some in batched(loads, THREADS, strict=False):
        for load, relaxed in zip(some, side_by_side(relax, some), strict=True):
            if relaxed is None:
                continue
            fields[load] = relaxed.displacement
            # The work of one load's stress on another's strain, whose error is as small as the energy's.
            for other, moved in fields.items():
                work = relaxed.stress[other] - dot(moved, relaxed.residual) / material.labels.size
                matrix[load, other] = matrix[other, load] = work
    shown = body.von_mises(fields[0]) if 0 in fields else np.zeros(material.shape[-2:])
    return scale * matrix[np.ix_(loads, loads)], scale * shown


class _Relaxed(NamedTuple):
    displacement: np.ndarray
    """Its periodic part."""
    stress: np.ndarray
    """The mean."""
    residual: np.ndarray


@dataclass
class _Body:
    material: Material
    constants: np.ndarray

    @cached_property
    def labels(self) -> np.ndarray:
        return np.ascontiguousarray(self.material.labels).reshape((1, *self.material.shape)[-3:])

    @cached_property
    def moduli(self) -> np.ndarray:
        """(phase that is present, 2): bulk and shear."""
        lame, shear = self.constants[self.material.phase_pixels > 0].T.astype(float)
        return np.column_stack([lame + 2 * shear / self.material.ndim, shear])

    def relaxed(self, load: int, tolerance: float, progress: Progress) -> _Relaxed | None:
        """Under one unit strain. None if that meets no stiffness."""
        solid, size = self.moduli[self.moduli[:, 1] > 0], self.labels.size
        reference = np.sqrt(solid.min(axis=0) * solid.max(axis=0))
        field, residual, spare = (np.zeros(3 * size, np.float32) for _ in range(3))
        spectrum = np.empty((3, *self.labels.shape[:2], self.labels.shape[2] // 2 + 1), np.complex64)
        stress = np.zeros((6, *self.labels.shape[1:]))

        def state(field: np.ndarray) -> tuple[float, np.ndarray]:
            stress.fill(0)
            np.negative(self._forces(self.labels, _unit_strain(load), field, residual, stress), out=residual)
            return stress[load].sum() - dot(field, residual), residual

        mean = self.material.fractions @ self.constants[:, 1] * size
        energy = Energy(
            STAGE,
            state,
            lambda field: self._forces(self.labels, _NO_STRAIN, field, spare, _NO_STRESS),
            lambda forces: self._uniform_response(forces, spectrum, spare, *reference),
            least_eigenvalue=float((self.moduli / reference).min()),
            negligible=NEGLIGIBLE * mean * (len(solid) < len(self.moduli)),
        )
        # Near incompressibility, Young's modulus is a small difference of large entries.
        tolerance *= min(1.0, 3 * (solid[:, 1] / solid[:, 0]).min())
        if not minimise(energy, field, tolerance, progress):
            return None
        return _Relaxed(field, stress.sum(axis=(1, 2)) / size, residual)

    def von_mises(self, field: np.ndarray) -> np.ndarray:
        """The middle slice is solved as a box of two, whose second layer has no stiffness."""
        depth, stress = len(self.labels), np.zeros((6, *self.labels.shape[1:]))
        layers = field.reshape(3, *self.labels.shape)[:, [depth // 2, (depth // 2 + 1) % depth]].ravel()
        labels = np.stack([self.labels[depth // 2], np.full_like(self.labels[0], len(self.constants))])
        self._forces(labels, _unit_strain(0), layers, np.empty_like(layers), stress)
        deviator = stress[:3] - stress[:3].mean(axis=0)
        return np.sqrt(1.5 * (deviator**2).sum(axis=0) + 3 * (stress[3:] ** 2).sum(axis=0))

    def _forces(
        self, labels: np.ndarray, strain: tuple, field: np.ndarray, forces: np.ndarray, stress: np.ndarray
    ) -> np.ndarray:
        constants, shape = np.pad(self.constants, ((0, 1), (0, 0))), (3, *labels.shape)
        moved, pushed = field.reshape(shape), forces.reshape(shape)
        nodal_forces(
            labels, constants, self.material.z_stretch, strain, moved, pushed, stress, make_scratch()
        )
        return forces

    @cached_property
    def _waves(self) -> list[np.ndarray]:
        steps, halves = (self.material.z_stretch, 1.0, 1.0), (False, False, True)
        return list(map(wave_factors, self.labels.shape, steps, halves, strict=True))

    def _uniform_response(
        self, forces: np.ndarray, spectrum: np.ndarray, response: np.ndarray, bulk: float, shear: float
    ) -> np.ndarray:
        """By FFT, in pieces that fit the cache: planes, then lines along z, then planes again."""
        (slices, rows, columns), (of_z, of_y, of_x) = self.labels.shape, self._waves
        planes, step = spectrum.reshape(3 * slices, rows, -1), max(1, _CACHED_VOXELS // (rows * columns))
        for first in range(0, len(planes), step):
            planes[first : first + step] = fft.rfft2(forces.reshape(-1, rows, columns)[first : first + step])
        lines = max(1, _CACHED_VOXELS // (3 * slices * columns))
        for part in (slice(top, top + lines) for top in range(0, rows, lines)):
            waves, lame = fft.fft(spectrum[:, :, part], axis=1), bulk - 2 * shear / self.material.ndim
            invert_uniform(waves.view(np.float32), of_z, of_y[:, part].copy(), of_x, lame, shear)
            spectrum[:, :, part] = fft.ifft(waves, axis=1, overwrite_x=True)
        for first in range(0, len(planes), step):
            waves = fft.ifft(planes[first : first + step], axis=1, overwrite_x=True)
            response.reshape(-1, rows, columns)[first : first + step] = fft.irfft(waves, columns)
        return response


def _unit_strain(load: int) -> tuple:
    return tuple(np.eye(6, dtype=np.float32)[load])
