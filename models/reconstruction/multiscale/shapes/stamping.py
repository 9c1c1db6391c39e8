"""Drawing convex bodies into a field of depths."""

import numpy as np

from models.kernels import inlined, kernel

BALL, CAPSULE, CYLINDER, BOX = range(4)


@inlined
def _norm(form: int, a: float, b: float, c: float, aspect: float, cuts: np.ndarray) -> float:
    if form == BALL:
        return np.sqrt(a * a + b * b + c * c)
    if form == CAPSULE:
        return np.sqrt(max(1 + (abs(a) - 1) * aspect, 0.0) ** 2 + b * b + c * c)
    if form == CYLINDER:
        return max(abs(a), np.sqrt(b * b + c * c))
    norm = max(abs(a), abs(b), abs(c))
    for n in range(len(cuts)):
        norm = max(norm, a * cuts[n, 0] + b * cuts[n, 1] + c * cuts[n, 2])
    return norm


@inlined
def _square(vector: np.ndarray) -> float:
    return vector[0] ** 2 + vector[1] ** 2 + vector[2] ** 2


@kernel
def stamp(
    field: np.ndarray,
    box: np.ndarray,
    centres: np.ndarray,
    frames: np.ndarray,
    extents: np.ndarray,
    cuts: np.ndarray,
    form: int,
    reach: float,
    necks: float,
) -> None:
    """Lower the field to each cell's distance from a centre, in that body's own semi-axes."""
    for n in range(len(centres)):
        centre, frame, extent = centres[n], frames[n], extents[n]
        aspect = np.sqrt(_square(frame[1]) / _square(frame[0]))
        for z in range(int(np.ceil(centre[0] - extent[0])), int(np.floor(centre[0] + extent[0])) + 1):
            if z % box[0] >= field.shape[0]:
                continue
            for y in range(int(np.ceil(centre[1] - extent[1])), int(np.floor(centre[1] + extent[1])) + 1):
                if y % box[1] >= field.shape[1]:
                    continue
                dz, dy = z - centre[0], y - centre[1]
                start = (
                    frame[0, 0] * dz + frame[0, 1] * dy,
                    frame[1, 0] * dz + frame[1, 1] * dy,
                    frame[2, 0] * dz + frame[2, 1] * dy,
                )
                low, high = -extent[2], extent[2]
                for k in range(3):  # the part of this row that lies in the body's own box
                    slope = frame[k, 2] if abs(frame[k, 2]) > 1e-9 else 1e-9
                    first, last = (-reach - start[k]) / slope, (reach - start[k]) / slope
                    low, high = max(low, min(first, last)), min(high, max(first, last))
                if low > high:
                    continue
                row, left = field[z % box[0], y % box[1]], int(np.ceil(centre[2] + low))
                column = left % box[2]
                for x in range(left, int(np.floor(centre[2] + high)) + 1):
                    if column < len(row):
                        dx = x - centre[2]
                        a, b = start[0] + frame[0, 2] * dx, start[1] + frame[1, 2] * dx
                        norm = _norm(form, a, b, start[2] + frame[2, 2] * dx, aspect, cuts[n])
                        if norm < reach:
                            blend = max(necks - abs(norm - row[column]), 0.0)
                            row[column] = min(norm, row[column]) - blend * blend / (4 * necks + 1e-9)
                    column = column + 1 if column + 1 < box[2] else 0
