"""From references to nets: which to train, on what, and for how long."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from models.cutting import sections
from models.errors import InputError
from models.material import Material
from models.progress import Progress
from models.reconstruction.multiscale.cubes import count_cubes
from models.reconstruction.multiscale.learnt import ANY_PLANE, NORMALS, VOLUME, Learnt
from models.reconstruction.multiscale.nets.dense import Net, NetSize
from models.reconstruction.multiscale.nets.examples import Examples
from models.reconstruction.multiscale.nets.roles import Role, roles
from models.reconstruction.multiscale.nets.training import fit_net, unturned_net
from models.reconstruction.multiscale.settings import (
    SMALLEST_SIDE,
    feature_radius,
    level_count,
    mirrors,
    near_symmetries,
    typical_crops,
)
from models.reconstruction.multiscale.shapes.walls import find_walls
from models.reconstruction.multiscale.statistics import tracked_phases
from models.threads import side_by_side

_LARGE_IMAGE = 420**2  # in pixels; a smaller one would be learnt by heart, and its first sample would wait
_SLICES_PER_AXIS = 32  # of a volume: more add little to its statistics, and are all stored


class Lesson(NamedTuple):
    size: NetSize
    chunks: int


# A wide net takes twice as long to train and to run. It sees a curve where a narrow one sees a line.
_NARROW, _WIDE = NetSize(80, 32, 16), NetSize(120, 64, 32)
# A slice is soon learnt by heart. A volume repays far more steps, with better connected samples.
_LESSONS = {
    2: {
        "start": Lesson(_WIDE, 120),
        "close": Lesson(_WIDE, 50),
        "smooth": Lesson(_WIDE, 50),
        "refine": Lesson(_NARROW, 24),
    },
    3: {
        "start": Lesson(_WIDE, 1000),
        "close": Lesson(_WIDE, 250),
        "smooth": Lesson(_NARROW, 200),
        "refine": Lesson(_NARROW, 250),
    },
}


def learn(references: Sequence[Material], seed: int, progress: Progress) -> Learnt:
    blank = references[0].phase_count
    counts = np.sum([reference.phase_pixels for reference in references], axis=0)
    images, slices = _views(references)
    _check_content(counts)
    every_slice = [image for group in slices.values() for image in group]
    crops = typical_crops(every_slice, blank)
    radius, walls = feature_radius(crops, blank), find_walls(crops, blank)
    spacing = walls.thickness if walls else radius / 1.1
    levels = level_count(spacing, min(min(image.shape) for image in every_slice))
    examples = {
        view: Examples(
            group,
            blank,
            mirrors(3) if view == VOLUME else near_symmetries(typical_crops(group, blank), blank, radius),
        )
        for view, group in images.items()
    }
    nets, cubes = _train(examples, levels, seed, progress), _cubes(images.get(VOLUME, []), levels, blank)
    return Learnt(counts / np.sum(counts), levels, radius, walls, nets, slices, cubes)


def _train(
    examples: Mapping[str, Examples], levels: int, seed: int, progress: Progress
) -> dict[str, dict[Role, Net]]:
    """Structure looks much alike from one level to the next, so each net goes on from the coarser one."""
    chains: dict[tuple[str, str, int], dict[Role, Lesson]] = defaultdict(dict)
    for view, source in examples.items():
        for role in roles(levels, source.ndim):
            size, chunks = _LESSONS[source.ndim][role.task]
            chains[view, role.task, role.parity][role] = Lesson(size, chunks * _repeats(source, role))
    total = sum(lesson.chunks for chain in chains.values() for lesson in chain.values())
    done, lock = 0, threading.Lock()

    def after_chunk() -> None:
        nonlocal done
        with lock:
            done += 1
            progress("training", done / total)

    def fit(number: int, view: str, chain: dict[Role, Lesson]) -> dict[Role, Net]:
        rng, weights, nets = np.random.default_rng([seed, number]), None, {}
        for role in sorted(chain, reverse=True):
            weights = fit_net(examples[view], role, *chain[role], rng, after_chunk, weights)
            nets[role] = unturned_net(weights)
        return nets

    views = [view for view, _, _ in chains]
    nets: dict[str, dict[Role, Net]] = {view: {} for view in views}
    # The matrices are too small to share out, so whole nets train side by side.
    for view, own in zip(views, side_by_side(fit, range(len(views)), views, chains.values()), strict=True):
        nets[view] |= own
    return nets


def _repeats(source: Examples, role: Role) -> int:
    """A large reference has more to teach. In an image, the finest smoothing nets gain most by it."""
    if source.ndim == 3:
        return int(np.clip(np.cbrt(len(source.cells)) // 64, 1, 3))
    return 3 if len(source.cells) > _LARGE_IMAGE and role.task == "smooth" and role.level < 2 else 1


def _views(references: Sequence[Material]) -> tuple[dict[str, list[np.ndarray]], dict[str, list[np.ndarray]]]:
    """What the nets learn from, and the slices that give the statistics, with ignored cells blank."""
    images, slices = defaultdict(list), defaultdict(list)
    for reference in references:
        if min(reference.shape[-2:]) < SMALLEST_SIDE:
            raise InputError(
                f"The reference has shape {reference.shape}, which is too small to learn from. "
                f"The smallest size is {SMALLEST_SIDE} x {SMALLEST_SIDE}."
            )
        labels = np.minimum(reference.labels, np.uint8(reference.phase_count), order="C")
        if labels.ndim == 2:
            view = ANY_PLANE if reference.normal is None else NORMALS[reference.normal]
            images[view].append(labels)
            slices[view].append(labels)
        elif len(labels) < SMALLEST_SIDE:  # too thin to show the third dimension
            images[NORMALS[0]] += list(labels)
            slices[NORMALS[0]] += list(labels)
        else:
            images[VOLUME].append(labels)
            images[NORMALS[0]] += sections(labels, 0, _SLICES_PER_AXIS)
            for axis, view in enumerate(NORMALS):
                slices[view] += sections(labels, axis, _SLICES_PER_AXIS)
    return dict(images), dict(slices)


def _cubes(volumes: list[np.ndarray], levels: int, blank: int) -> np.ndarray:
    if not volumes:
        return np.zeros(0)
    counts = np.array(
        [
            sum(
                count_cubes(volume[::step, ::step, ::step], blank, tracked_phases(blank))
                for volume in volumes
            )
            for step in 1 << np.arange(levels)
        ]
    )
    return counts / np.maximum(counts.sum(-1, keepdims=True), 1)


def _check_content(counts: np.ndarray) -> None:
    if counts.sum() < SMALLEST_SIDE**2:
        raise InputError(
            f"Only {counts.sum():.0f} pixels are left outside the ignored regions. "
            f"The smallest size to learn from is {SMALLEST_SIDE} x {SMALLEST_SIDE}."
        )
    if np.count_nonzero(counts) < 2:
        raise InputError("The reference shows one phase only, so it has no structure to learn.")
