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


def _noise(shape, width, rng):
    noise = ndimage.gaussian_filter(rng.normal(size=shape), width, mode="wrap")
    return noise / noise.std()


def _lines(shape, per_cell, length, rng):
    """Points along straight lines, one cell apart."""
    starts = _points(shape, per_cell, rng)
    return (starts + np.arange(length)[:, None, None] * _directions(len(starts), rng)).reshape(-1, 3)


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
    noise = _noise(shape, 2, rng)
    depth = _distances(shape, _points(shape, 1 / 2200, rng))[0] + 0.7 * noise
    return _lowest(ndimage.gaussian_filter(depth, 1.2, mode="wrap"), 0.75)


def tubes(shape, seed):
    """Straight hollow fibres."""
    lines = _lines(shape, 1 / 26000, 70, np.random.default_rng(seed))
    return _lowest(np.abs(_distances(shape, lines)[0] - 5), 0.2)


def fibres_and_spheres(shape, seed):
    """Two fillers in one matrix."""
    rng = np.random.default_rng(seed)
    lines = _lines(shape, 1 / 12000, 60, rng)
    fibres, spheres = (_distances(shape, each)[0] for each in (lines, _points(shape, 1 / 14000, rng)))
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
    return _lowest(distance[..., 1] - distance[..., 0] + _noise(shape, 3, rng), 0.22)


def closed_foam(shape, seed):
    """Walls between cells that grew from random points."""
    distance, _ = _distances(shape, _points(shape, 1 / 14000, np.random.default_rng(seed)), 2)
    return _lowest(distance[..., 1] - distance[..., 0], 0.18)


def rough_pores(shape, seed):
    """Pores with detail on every scale, as in a soil. They conduct."""
    rng = np.random.default_rng(seed)
    return 1 - _lowest(sum(width * _noise(shape, width, rng) for width in (4, 2, 1)), 0.27)


def pellets(shape, seed):
    """Short rods with round ends."""
    return _lowest(_distances(shape, _lines(shape, 1 / 4500, 18, np.random.default_rng(seed)))[0], 0.22)


def stars(shape, seed):
    """Six arms from each centre, as in equiaxed dendrites."""
    rng = np.random.default_rng(seed)
    centres = _points(shape, 1 / 14000, rng)
    arms = spatial.transform.Rotation.random(len(centres), rng).as_matrix()
    points = centres[:, None] + np.arange(-17, 18)[:, None, None, None] * arms
    return _lowest(_distances(shape, points.reshape(-1, 3))[0], 0.2)


def clumps(shape, seed):
    """Spheres that gather in clumps, as a badly mixed filler does."""
    rng = np.random.default_rng(seed)
    parents = _points(shape, 1 / 22000, rng)
    centres = parents + rng.normal(0, 7, (22, *parents.shape))
    return _lowest(_distances(shape, centres.reshape(-1, 3))[0], 0.25)


def crumpled_flakes(shape, seed):
    """Patches of wavy sheets, as in vermicular graphite."""
    rng = np.random.default_rng(seed)
    return _lowest(np.abs(_noise(shape, 6, rng)) + np.maximum(_noise(shape, 5, rng), 0), 0.15)


def edge_pores(shape, seed):
    """Channels along the edges of uneven grains, as melt in a rock. They conduct."""
    distance, _ = _distances(shape, _points(shape, 1 / 7000, np.random.default_rng(seed)), 3)
    return 1 - _lowest(ndimage.gaussian_filter(distance[..., 2] - distance[..., 0], 1, mode="wrap"), 0.18)


def coated_pores(shape, seed):
    """A fine sponge with large round pores, as left by a pore former."""
    rng = np.random.default_rng(seed)
    large = _distances(shape, _points(shape, 1 / 14000, rng))[0] < 11
    return _lowest(_noise(shape, 1.8, rng) + 10 * large, 0.3)


def eutectic_colonies(shape, seed):
    """Grains of parallel lamellae, each with its own direction."""
    rng = np.random.default_rng(seed)
    centres = _points(shape, 1 / 30000, rng)
    which = _distances(shape, centres)[1]
    offsets = (np.moveaxis(np.indices(shape), 0, -1) - centres[which] + np.divide(shape, 2)) % shape
    return _lowest(np.cos((offsets * _directions(len(centres), rng)[which]).sum(-1) * 2 * np.pi / 11), 0.35)


def cracked_grains(shape, seed):
    """Large spheres that thin, wandering cracks run through, as in a cycled electrode."""
    rng = np.random.default_rng(seed)
    depth = _distances(shape, _points(shape, 1 / 16000, rng))[0] + 100 * (
        np.abs(_noise(shape, 7, rng)) < 0.12
    )
    return _lowest(depth, 0.4)


def ribbons(shape, seed):
    """Long flat strips, as in a paper."""
    rng = np.random.default_rng(seed)
    starts = _points(shape, 1 / 12000, rng)
    along, across, _ = np.swapaxes(spatial.transform.Rotation.random(len(starts), rng).as_matrix(), 0, 1)
    points = starts + np.arange(50)[:, None, None, None] * along + np.arange(9)[:, None, None] * across
    return _lowest(_distances(shape, points.reshape(-1, 3))[0], 0.2)


def ligaments(shape, seed):
    """Winding threads that seldom branch, as in a polymer aerogel."""
    rng = np.random.default_rng(seed)
    return _lowest(np.hypot(_noise(shape, 4, rng), _noise(shape, 4, rng)), 0.2)


def loose_grit(shape, seed):
    """Angular grains that shrank from each other, with some missing. The pores conduct."""
    rng = np.random.default_rng(seed)
    centres = _points(shape, 1 / 9000, rng)
    distance, which = _distances(shape, centres, 2)
    gap = (distance[..., 0] - distance[..., 1]) * (rng.random(len(centres)) > 0.1)[which[..., 0]]
    return _lowest(ndimage.gaussian_filter(gap, 1.5, mode="wrap"), 0.7)


DEVELOPED_ON = (
    *(coarsened_blend, hollow_spheres, aggregates, two_sizes, duplex_grains, cemented_sand),
    *(tubes, fibres_and_spheres, closed_foam, rough_pores, pellets, clumps, eutectic_colonies),
)
HELD_OUT = (
    bubbles,
    rough_walls,
    stars,
    crumpled_flakes,
    edge_pores,
    coated_pores,
    cracked_grains,
    ribbons,
    ligaments,
    loose_grit,
)
"""No setting was chosen by these. Once one is, it belongs above, and a new material here."""
MATERIALS = {make.__name__: make for make in DEVELOPED_ON + HELD_OUT}
