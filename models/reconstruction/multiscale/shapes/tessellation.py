"""The nearest seeds of each voxel in a Laguerre tessellation, and its depth in the cells."""

import numpy as np

from models.kernels import inlined, kernel

NEAREST = 3


@inlined
def _square(metric: np.ndarray, z: float, y: float, x: float) -> float:
    return (
        (metric[0, 0] * z + metric[0, 1] * y + metric[0, 2] * x) ** 2
        + (metric[1, 0] * z + metric[1, 1] * y + metric[1, 2] * x) ** 2
        + (metric[2, 0] * z + metric[2, 1] * y + metric[2, 2] * x) ** 2
    )


@kernel
def rank_seeds(seeds: tuple, most: float, top: int, powers: np.ndarray, nearest: np.ndarray) -> None:
    """For each cell from row `top` on, the seeds of least power: squared distance less squared radius."""
    centres, radii, extents, metric, box = seeds
    bend = _square(metric, 0.0, 0.0, 1.0)
    for n in range(len(centres)):
        centre, extent = centres[n], extents[n]
        for z in range(int(np.ceil(centre[0] - extent[0])), int(np.floor(centre[0] + extent[0])) + 1):
            if z % box[0] >= powers.shape[0]:
                continue
            for y in range(int(np.ceil(centre[1] - extent[1])), int(np.floor(centre[1] + extent[1])) + 1):
                if not 0 <= y % box[1] - top < powers.shape[1]:
                    continue
                # Along a row the power is a parabola, which stays below `most` between two roots.
                dz, dy = z - centre[0], y - centre[1]
                middle = _square(metric, dz, dy, 0.0) - radii[n] ** 2
                slope = (_square(metric, dz, dy, 1.0) - _square(metric, dz, dy, -1.0)) / 2
                room = slope * slope - 4 * bend * (middle - most)
                if room <= 0:
                    continue
                power, seed = powers[z % box[0], y % box[1] - top], nearest[z % box[0], y % box[1] - top]
                left = int(np.ceil(centre[2] - (slope + np.sqrt(room)) / (2 * bend)))
                column = left % box[2]
                for x in range(left, int(np.floor(centre[2] - (slope - np.sqrt(room)) / (2 * bend))) + 1):
                    if column < len(power):
                        own = middle + (x - centre[2]) * (slope + bend * (x - centre[2]))
                        rank = NEAREST
                        while rank and own < power[column, rank - 1]:
                            rank -= 1
                            if rank + 1 < NEAREST:
                                power[column, rank + 1] = power[column, rank]
                                seed[column, rank + 1] = seed[column, rank]
                        if rank < NEAREST:
                            power[column, rank], seed[column, rank] = own, n
                    column = column + 1 if column + 1 < box[2] else 0


@inlined
def _to_wall(seeds: tuple, power: np.ndarray, seed: np.ndarray, rank: int, taper: float) -> float:
    """The distance to the plane between the nearest seed and another."""
    centres, radii, _, metric, box = seeds
    if power[rank] > 1e29:
        return 1e6
    a, b = seed[0], seed[rank]
    z, y, x = centres[a, 0] - centres[b, 0], centres[a, 1] - centres[b, 1], centres[a, 2] - centres[b, 2]
    z, y = z - box[0] * np.rint(z / box[0]), y - box[1] * np.rint(y / box[1])
    between = np.sqrt(_square(metric, z, y, x - box[2] * np.rint(x / box[2])))
    by_way_of_here = np.sqrt(abs(power[0] + radii[a] ** 2)) + np.sqrt(abs(power[rank] + radii[b] ** 2))
    if a == b:  # the sample is so small that a cell meets itself
        between = by_way_of_here
    return (power[rank] - power[0]) / (2 * ((1 - taper) * between + taper * by_way_of_here))


@kernel
def measure_depth(
    seeds: tuple,
    top: int,
    powers: np.ndarray,
    nearest: np.ndarray,
    struts: float,
    taper: float,
    filled: np.ndarray,
    field: np.ndarray,
) -> None:
    for z in range(powers.shape[0]):
        for y in range(powers.shape[1]):
            for x in range(powers.shape[2]):
                second = _to_wall(seeds, powers[z, y, x], nearest[z, y, x], 1, taper)
                third = _to_wall(seeds, powers[z, y, x], nearest[z, y, x], 2, taper)
                if len(filled):  # only walls between the phases count, and the inside is negative
                    own = filled[nearest[z, y, x, 0]]
                    second += 1e3 * (filled[nearest[z, y, x, 1]] == own)
                    third += 1e3 * (filled[nearest[z, y, x, 2]] == own)
                    field[z, top + y, x] = min(second, third) * (1 - 2 * own)
                else:
                    field[z, top + y, x] = (1 - struts) * min(second, third) + struts * max(second, third)


@kernel
def measure_lamellae(
    seeds: tuple, top: int, nearest: np.ndarray, waves: np.ndarray, field: np.ndarray
) -> None:
    """The distance to the middle of a lamella, in periods. Each cell has a wave vector and a shift."""
    centres, _, _, _, box = seeds
    for z in range(nearest.shape[0]):
        for y in range(nearest.shape[1]):
            for x in range(nearest.shape[2]):
                own = nearest[z, y, x, 0]
                periods = waves[own, 3]
                for axis, place in enumerate((z, top + y, x)):
                    offset = place - centres[own, axis]
                    periods += waves[own, axis] * (offset - box[axis] * np.rint(offset / box[axis]))
                field[z, top + y, x] = abs(periods - np.rint(periods))
