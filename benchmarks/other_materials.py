"""Isotropic materials that are made by other rules than our fitted models, as periodic arrays of 0 and 1."""

import numpy as np
from scipy import ndimage, spatial


def _distances(shape, centres, nearest=1):
    tree = spatial.KDTree(centres % shape % shape, boxsize=shape)
    found, which = tree.query(np.indices(shape).reshape(3, -1).T, nearest)
    return found.reshape(*shape, *found.shape[1:]), which.reshape(*shape, *found.shape[1:])


def _lowest(depth, fraction):
    return (depth <= np.quantile(depth, fraction)).astype(np.uint8)


def _points(shape, per_cell, rng):
    return rng.random((round(per_cell * np.prod(shape)), 3)) * shape


def _directions(count, rng):
    vectors = rng.normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def coarsened_blend(shape, seed):
    """Two phases that unmix and coarsen under surface tension, as in dealloyed gold."""
    field = np.random.default_rng(seed).random(shape, np.float32)
    for _ in range(8):
        labels = _lowest(-ndimage.gaussian_filter(field, 1.8, mode="wrap"), 0.35)
        field = labels.astype(np.float32)
    return labels


def hollow_spheres(shape, seed):
    """Shells that merge where they meet."""
    distance, _ = _distances(shape, _points(shape, 1 / 16000, np.random.default_rng(seed)))
    return _lowest(np.abs(distance - 10), 0.25)


def aggregates(shape, seed):
    """Crooked chains of beads, as in carbon black or an aerogel."""
    rng = np.random.default_rng(seed)
    chain = [_points(shape, 1 / 12000, rng)]
    heading = _directions(len(chain[0]), rng)
    for _ in range(13):
        heading = heading + 0.9 * _directions(len(heading), rng)
        heading /= np.linalg.norm(heading, axis=1, keepdims=True)
        chain.append(chain[-1] + 5.5 * heading)
    return _lowest(_distances(shape, np.concatenate(chain))[0], 0.2)


def two_sizes(shape, seed):
    """Large and small spheres, which may overlap."""
    rng = np.random.default_rng(seed)
    large, small = (_distances(shape, _points(shape, share, rng))[0] for share in (1 / 28000, 1 / 1300))
    return _lowest(np.minimum(large / 11, small / 3.5), 0.28)


def duplex_grains(shape, seed):
    """Grains of a polycrystal, each of one of two phases."""
    rng = np.random.default_rng(seed)
    centres = _points(shape, 1 / 2500, rng)
    second = rng.permutation(len(centres)) < 0.4 * len(centres)
    return second[_distances(shape, centres)[1]].astype(np.uint8)


def cemented_sand(shape, seed):
    """Overlapping rough grains, whose narrowest pores are filled. The pores conduct."""
    rng = np.random.default_rng(seed)
    noise = ndimage.gaussian_filter(rng.normal(size=shape), 2, mode="wrap")
    depth = _distances(shape, _points(shape, 1 / 2200, rng))[0] + 0.7 * noise / noise.std()
    return _lowest(ndimage.gaussian_filter(depth, 1.2, mode="wrap"), 0.75)


def tubes(shape, seed):
    """Straight hollow fibres."""
    rng = np.random.default_rng(seed)
    starts = _points(shape, 1 / 26000, rng)
    lines = starts + np.arange(70)[:, None, None] * _directions(len(starts), rng)
    return _lowest(np.abs(_distances(shape, lines.reshape(-1, 3))[0] - 5), 0.2)


def fibres_and_spheres(shape, seed):
    """Two fillers in one matrix."""
    rng = np.random.default_rng(seed)
    starts = _points(shape, 1 / 12000, rng)
    lines = starts + np.arange(60)[:, None, None] * _directions(len(starts), rng)
    fibres, spheres = (
        _distances(shape, each)[0] for each in (lines.reshape(-1, 3), _points(shape, 1 / 14000, rng))
    )
    return _lowest(np.minimum(fibres / 2.5, spheres / 8), 0.22)


def bubbles(shape, seed):
    """Overlapping round pores of many sizes, as in a slag or a bread. The pores conduct."""
    rng = np.random.default_rng(seed)
    depths = [
        _distances(shape, _points(shape, 0.1 / (4.19 * radius**3), rng))[0] / radius
        for radius in (4, 6, 8, 11, 14)
    ]
    return 1 - _lowest(np.min(depths, axis=0), 0.42)


def rough_walls(shape, seed):
    """A closed foam whose walls wander and have holes."""
    rng = np.random.default_rng(seed)
    distance, _ = _distances(shape, _points(shape, 1 / 15000, rng), 2)
    noise = ndimage.gaussian_filter(rng.normal(size=shape), 3, mode="wrap")
    return _lowest(distance[..., 1] - distance[..., 0] + noise / noise.std(), 0.22)


DEVELOPED_ON = (coarsened_blend, hollow_spheres, aggregates, two_sizes, duplex_grains, cemented_sand)
HELD_OUT = (tubes, fibres_and_spheres, bubbles, rough_walls)
"""No setting was chosen by these. Once one is, it belongs above, and a new material here."""
MATERIALS = {make.__name__: make for make in DEVELOPED_ON + HELD_OUT}
