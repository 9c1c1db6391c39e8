"""Trilinear finite elements, one per voxel, in a periodic box. An image is a layer one voxel thick.

A displacement has the shape (x, y or z component, z, y, x). Within an element it is a sum of eight modes,
1, x, y, xy, z, xz, yz and xyz, whose strains are orthogonal. So they are integrated exactly, with a third
of the arithmetic of an element matrix.
"""

import numpy as np

from models.kernels import inlined, kernel

# Elements along x are worked on together, in rows of one array, whose fixed offsets let them be vectorised.
_LANES, _ROW = 64, 72
# Where rows begin: displacements along the elements' 4 x-edges, forces at each end of those, Lamé's
# constants and the stresses.
_FORCES, _CONSTANTS, _STRESSES, _END = (_ROW * rows for rows in (12, 36, 38, 44))
_single = np.float32

Modes = tuple[float, ...]


def make_scratch() -> np.ndarray:
    return np.zeros(_END, _single)


@inlined
def _to_modes(work: np.ndarray, at: int, per_z: float) -> Modes:
    """The coefficients of x, y, z, yz, xz, xy and xyz."""
    a, b, c, d = work[at], work[at + 1], work[at + _ROW], work[at + _ROW + 1]
    e, f, g, h = work[at + 2 * _ROW], work[at + 2 * _ROW + 1], work[at + 3 * _ROW], work[at + 3 * _ROW + 1]
    half, quarter = _single(0.5), _single(0.25)
    x0, y0, xy0 = (b - a) + (d - c), (c + d) - (a + b), (d - c) - (b - a)
    x1, y1, xy1 = (f - e) + (h - g), (g + h) - (e + f), (h - g) - (f - e)
    return (
        quarter * (x0 + x1),
        quarter * (y0 + y1),
        quarter * per_z * ((e - a) + (f - b) + (g - c) + (h - d)),
        half * per_z * (y1 - y0),
        half * per_z * (x1 - x0),
        half * (xy0 + xy1),
        per_z * (xy1 - xy0),
    )


@inlined
def _to_nodes(work: np.ndarray, at: int, per_z: float, modes: Modes) -> None:
    """The transpose of `_to_modes`."""
    half, quarter = _single(0.5), _single(0.25)
    x, y, z = quarter * modes[0], quarter * modes[1], quarter * per_z * modes[2]
    yz, xz, xy, xyz = half * per_z * modes[3], half * per_z * modes[4], half * modes[5], per_z * modes[6]
    _to_corners(work, at, -z, x - xz, y - yz, xy - xyz)
    _to_corners(work, at + 4 * _ROW, z, x + xz, y + yz, xy + xyz)


@inlined
def _to_corners(work: np.ndarray, at: int, mean: float, x: float, y: float, xy: float) -> None:
    """Forces at the far end of an edge lie one place on, under their own node."""
    work[at], work[at + _ROW + 1] = (mean - y) - (x - xy), (mean - y) + (x - xy)
    work[at + 2 * _ROW], work[at + 3 * _ROW + 1] = (mean + y) - (x + xy), (mean + y) + (x + xy)


@kernel
def _respond(work: np.ndarray, strain: tuple[float, ...], depth: float) -> None:
    """Turn nodal displacements into forces, and give the mean stress of each element."""
    per_z, flat = _single(1 / depth), _single(1 / 12)  # `flat` is the mean of x² or y², and `deep` of z²
    deep = _single(depth * depth / 12)
    for i in range(_LANES):
        ux, uy, uz, uyz, uxz, uxy, uxyz = _to_modes(work, i, per_z)
        vx, vy, vz, vyz, vxz, vxy, vxyz = _to_modes(work, i + 4 * _ROW, per_z)
        wx, wy, wz, wyz, wxz, wxy, wxyz = _to_modes(work, i + 8 * _ROW, per_z)
        lame, shear = work[_CONSTANTS + i], work[_CONSTANTS + _ROW + i]
        twice = shear + shear
        exx, eyy, ezz = ux + strain[0], vy + strain[1], wz + strain[2]
        mean = lame * (exx + eyy + ezz)
        xx, yy, zz = mean + twice * exx, mean + twice * eyy, mean + twice * ezz
        yz, xz = shear * (vz + wy + strain[3]), shear * (uz + wx + strain[4])
        xy = shear * (uy + vx + strain[5])
        # The swelling, and the shear across each axis, that grow along that axis.
        swell_x, swell_y, swell_z = lame * (vxy + wxz), lame * (uxy + wyz), lame * (uxz + vyz)
        shear_x, shear_y, shear_z = shear * (vxz + wxy), shear * (uyz + wxy), shear * (uyz + vxz)
        bend, twist = shear * flat * (flat + deep + deep), (lame + shear) * flat
        of_u = (
            xx,
            xy,
            xz,
            flat * shear_y + deep * shear_z,
            deep * (swell_z + twice * uxz) + flat * shear * uxz,
            flat * (swell_y + (twice + shear) * uxy),
            (bend + twist * deep) * uxyz,
        )
        of_v = (
            xy,
            yy,
            yz,
            deep * (swell_z + twice * vyz) + flat * shear * vyz,
            flat * shear_x + deep * shear_z,
            flat * (swell_x + (twice + shear) * vxy),
            (bend + twist * deep) * vxyz,
        )
        of_w = (
            xz,
            yz,
            zz,
            flat * (swell_y + twice * wyz) + deep * shear * wyz,
            flat * (swell_x + twice * wxz) + deep * shear * wxz,
            flat * (shear_x + shear_y),
            (bend + twist * flat) * wxyz,
        )
        _to_nodes(work, _FORCES + i, per_z, of_u)
        _to_nodes(work, _FORCES + 8 * _ROW + i, per_z, of_v)
        _to_nodes(work, _FORCES + 16 * _ROW + i, per_z, of_w)
        at = _STRESSES + i
        work[at], work[at + _ROW], work[at + 2 * _ROW] = xx, yy, zz
        work[at + 3 * _ROW], work[at + 4 * _ROW], work[at + 5 * _ROW] = yz, xz, xy


@kernel
def nodal_forces(
    labels: np.ndarray,
    constants: np.ndarray,
    depth: float,
    strain: tuple[float, ...],
    displacement: np.ndarray,
    forces: np.ndarray,
    stress: np.ndarray,
    work: np.ndarray,
) -> None:
    """The forces under a uniform `strain` and a periodic `displacement`, for a voxel of unit volume.

    `constants` is (phase, Lamé's two). `stress` is (6, y, x), and gains the sum of the stresses over z,
    unless it is empty.
    """
    slices, rows, columns = labels.shape
    forces[:, 0] = 0
    for z in range(slices):
        if z + 1 < slices:
            forces[:, z + 1] = 0
        for y in range(rows):
            layers, lines = (z, (z + 1) % slices), (y, (y + 1) % rows)
            for left in range(0, columns, _LANES):
                count = min(_LANES, columns - left)
                beyond = (left + count) % columns
                for edge in range(12):
                    line = displacement[edge >> 2, layers[edge >> 1 & 1], lines[edge & 1]]
                    own, copy = line[left:], work[edge * _ROW :]
                    for i in range(count):
                        copy[i] = own[i]
                    copy[count] = line[beyond]
                phases, lame, shear = labels[z, y, left:], work[_CONSTANTS:], work[_CONSTANTS + _ROW :]
                for i in range(count):
                    lame[i], shear[i] = constants[phases[i], 0], constants[phases[i], 1]
                _respond(work, strain, depth)
                for edge in range(12):
                    line = forces[edge >> 2, layers[edge >> 1 & 1], lines[edge & 1]]
                    own, near = line[left:], work[_FORCES + 2 * edge * _ROW :]
                    far = near[_ROW:]
                    for i in range(count):
                        own[i] += near[i] + far[i]
                    line[beyond] += far[count]
                for component in range(len(stress)):
                    total, own = stress[component, y, left:], work[_STRESSES + component * _ROW :]
                    for i in range(count):
                        total[i] += own[i]


def wave_factors(size: int, step: float, half: bool = False) -> np.ndarray:
    """(3, wave): what a wave along one axis makes of the second derivative, the mean and the first.

    The `half` spectrum, along x, has each wave twice: for its real and its imaginary part.
    """
    angles = 2 * np.pi * (np.fft.rfftfreq(size).repeat(2) if half else np.fft.fftfreq(size))
    factors = (2 * np.sin(angles / 2) / step) ** 2, (2 + np.cos(angles)) / 3, np.sin(angles) / step
    return np.array(factors, _single)


@kernel
def invert_uniform(
    spectrum: np.ndarray, of_z: np.ndarray, of_y: np.ndarray, of_x: np.ndarray, lame: float, shear: float
) -> None:
    """Turn the spectrum of forces into that of a uniform material's displacement. `of_z`: `wave_factors`."""
    coupling, rigidity = _single(lame + shear), _single(shear)
    second, mean, first = of_x[0], of_x[1], of_x[2]
    for z in range(spectrum.shape[1]):
        for y in range(spectrum.shape[2]):
            us, vs, ws = spectrum[0, z, y], spectrum[1, z, y], spectrum[2, z, y]
            for_xx, for_yy, for_zz = of_y[1, y] * of_z[1, z], of_y[0, y] * of_z[1, z], of_y[1, y] * of_z[0, z]
            for_yz, for_xz, for_xy = of_y[2, y] * of_z[2, z], of_y[1, y] * of_z[2, z], of_y[2, y] * of_z[1, z]
            for x in range(len(us)):
                xx, yy, zz = second[x] * for_xx, mean[x] * for_yy, mean[x] * for_zz
                trace = rigidity * (xx + yy + zz)
                a, b, c = coupling * xx + trace, coupling * yy + trace, coupling * zz + trace
                d, e = coupling * mean[x] * for_yz, coupling * first[x] * for_xz
                f = coupling * first[x] * for_xy
                aa, ab, ac = b * c - d * d, d * e - f * c, f * d - b * e
                bb, bc, cc = a * c - e * e, e * f - a * d, a * b - f * f
                scale = _single(1) / max(a * aa + f * ab + e * ac, _single(1e-30))  # the mean gets 0
                u, v, w = us[x], vs[x], ws[x]
                us[x] = scale * (aa * u + ab * v + ac * w)
                vs[x] = scale * (ab * u + bb * v + bc * w)
                ws[x] = scale * (ac * u + bc * v + cc * w)
