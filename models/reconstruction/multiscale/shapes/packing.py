"""Pushing ellipsoids apart in a periodic box."""

import numpy as np

from models.kernels import inlined, kernel

JAMMED = 0.64
"""The share of space that equal spheres fill when they are packed at random."""

# Neighbours are listed once a round. More rounds leave less overlap in a jammed packing, and take longer.
_PUSHES_PER_ROUND = (4, 8, 16, 32)
_APART = 0.99  # a contact that is half a percent too close shows in no pixel
_SKIN = 1.25  # pairs this much too far apart to touch are listed too, since they move within a round


def pushed_apart(centres: np.ndarray, axes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """New centres for ellipsoids, whose semi-axes are the rows of each matrix in `axes`."""
    forms = axes.transpose(0, 2, 1) @ axes
    radii = np.sqrt(np.einsum("nij,nij->ni", axes, axes).max(1))
    sizes, sides = np.cbrt(np.abs(np.linalg.det(axes))), box.astype(float)
    for pushes in _PUSHES_PER_ROUND:
        centres = centres % sides
        if not _push(centres, forms, sizes, near_pairs(centres, _SKIN * radii, sides), sides, pushes):
            break
    return centres


def near_pairs(centres: np.ndarray, radii: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The balls that overlap in a periodic box. The larger of two finds the other, through a grid of bins."""
    width = max(2 * np.median(radii), np.cbrt(box.prod() / (8 * len(centres))))
    bins = np.maximum(box // width, 1).astype(np.int64)
    places = np.ravel_multi_index(tuple((centres * bins // box).astype(np.int64).T), tuple(bins), mode="clip")
    order = np.argsort(places, kind="stable")
    starts = np.append(0, np.bincount(places, minlength=bins.prod()).cumsum())
    grid = (centres[order], radii[order], box, bins, starts)
    pairs = np.empty((12 * len(centres), 2), np.int64)
    if (count := _list_pairs(*grid, pairs)) > len(pairs):
        _list_pairs(*grid, pairs := np.empty((count, 2), np.int64))
    return order[pairs[:count]]


@inlined
def _bins_within(place: float, reach: float, side: float, bins: int) -> tuple[int, int]:
    """The first of them, wrapped, and their number."""
    first, last = int(np.floor((place - reach) * bins / side)), int(np.floor((place + reach) * bins / side))
    return first % bins, min(last - first + 1, bins)


@kernel
def _list_pairs(
    centres: np.ndarray,
    radii: np.ndarray,
    box: np.ndarray,
    bins: np.ndarray,
    starts: np.ndarray,
    pairs: np.ndarray,
) -> int:
    """Counts them all, and stores those that there is room for."""
    count, depth, height, width = 0, box[0], box[1], box[2]
    for a in range(len(centres)):
        z, slabs = _bins_within(centres[a, 0], 2 * radii[a], depth, bins[0])
        y, rows = _bins_within(centres[a, 1], 2 * radii[a], height, bins[1])
        x, columns = _bins_within(centres[a, 2], 2 * radii[a], width, bins[2])
        for slab in range(z, z + slabs):
            for row in range(y, y + rows):
                first = (slab % bins[0] * bins[1] + row % bins[1]) * bins[2]
                wrapped = max(x + columns - bins[2], 0)
                for low, high in ((x, x + columns - wrapped), (0, wrapped)):
                    for b in range(starts[first + low], starts[first + high]):
                        dz, dy = abs(centres[a, 0] - centres[b, 0]), abs(centres[a, 1] - centres[b, 1])
                        dx = abs(centres[a, 2] - centres[b, 2])
                        square = (
                            min(dz, depth - dz) ** 2 + min(dy, height - dy) ** 2 + min(dx, width - dx) ** 2
                        )
                        larger = (radii[a] > radii[b]) | (radii[a] == radii[b]) & (a < b)
                        if count < len(pairs):
                            pairs[count, 0], pairs[count, 1] = a, b
                        count += larger & (square < (radii[a] + radii[b]) ** 2)
    return count


@kernel
def _push(
    centres: np.ndarray, forms: np.ndarray, sizes: np.ndarray, pairs: np.ndarray, box: np.ndarray, pushes: int
) -> bool:
    """Whether any overlapped, by Perram and Wertheim's (1985) contact at the weight that suits spheres."""
    for done in range(pushes):
        closest = 1.0
        for n in range(len(pairs)):
            a, b = pairs[n, 0], pairs[n, 1]
            z, y, x = (
                centres[a, 0] - centres[b, 0],
                centres[a, 1] - centres[b, 1],
                centres[a, 2] - centres[b, 2],
            )
            z -= box[0] * np.rint(z / box[0])
            y -= box[1] * np.rint(y / box[1])
            x -= box[2] * np.rint(x / box[2])
            p, q = 1 + sizes[b] / sizes[a], 1 + sizes[a] / sizes[b]
            zz, zy = p * forms[a, 0, 0] + q * forms[b, 0, 0], p * forms[a, 0, 1] + q * forms[b, 0, 1]
            zx, yy = p * forms[a, 0, 2] + q * forms[b, 0, 2], p * forms[a, 1, 1] + q * forms[b, 1, 1]
            yx, xx = p * forms[a, 1, 2] + q * forms[b, 1, 2], p * forms[a, 2, 2] + q * forms[b, 2, 2]
            # The normal at the contact is that matrix's inverse times the offset, here by cofactors.
            c0, c1, c2 = yy * xx - yx * yx, zx * yx - zy * xx, zy * yx - zx * yy
            c3, c4, c5 = zz * xx - zx * zx, zy * zx - zz * yx, zz * yy - zy * zy
            normal = (c0 * z + c1 * y + c2 * x, c1 * z + c3 * y + c4 * x, c2 * z + c4 * y + c5 * x)
            along = z * normal[0] + y * normal[1] + x * normal[2]
            contact = along / (zz * c0 + zy * c1 + zx * c2)
            if 0 < contact < 1:
                closest = min(closest, contact)
                # Overshooting a little settles a jam sooner. The smaller of the two gives way.
                step = 1.4 * along * (contact**-0.5 - 1) / (normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2)
                share = sizes[b] ** 2 / (sizes[a] ** 2 + sizes[b] ** 2)
                for axis in range(3):
                    centres[a, axis] += share * step * normal[axis]
                    centres[b, axis] -= (1 - share) * step * normal[axis]
        if closest > _APART:
            return done > 0
    return True
