"""One sample, coarse to fine: draw a level with the causal nets, then smooth it."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from models.progress import Progress
from models.reconstruction.drawing import Temper, draw_rows
from models.reconstruction.lattice import Lattice, interior, make_lattice, row_starts
from models.reconstruction.nets import make_scratch
from models.reconstruction.plan import Plan
from models.reconstruction.smoothing import Steering
from models.reconstruction.targets import Aim, layout_for
from models.reconstruction.windows import REACH, Role, parity_bits, window
from models.reconstruction.tune import T

_CHUNK_CELLS = 1 << 18
_TRIAL_SHAPES = {2: (80, 80), 3: (28, 28, 28)}
_TRIALS = 10
_SEARCHED_CELLS = 1 << 15

Advance = Callable[[float], None]


def _ignore(done: float) -> None:
    pass


def sample(
    plan: Plan,
    shape: tuple[int, ...],
    aim: Aim,
    periodic: bool,
    known: np.ndarray | None,
    rng: np.random.Generator,
    progress: Progress,
) -> np.ndarray:
    """`known` has the phase count in the cells to fill. The result is a view."""
    top, blank = plan.generator.levels - 1, plan.generator.phase_count
    coarser = None
    for level in range(top, -1, -1):
        start, end = 3.0 ** -(level + 1) * (level < top), 3.0**-level
        middle = start + 0.25 * (end - start)

        def report(stage: str, low: float, high: float) -> Advance:
            return lambda done: progress(stage, low + (high - low) * done)

        level_shape = tuple(-(-side >> level) for side in shape)
        layout = layout_for(plan, level, level_shape, aim)
        reach = max(REACH, layout.line_reach, layout.pair_reach)
        given = None if known is None else known[(slice(None, None, 1 << level),) * len(shape)]
        labels = np.full(level_shape, blank, np.uint8) if given is None else given.copy()
        kept = None if given is None else given != blank
        best = None
        tries = 1 if level < top else int(np.clip(_SEARCHED_CELLS // labels.size, 1, T['best']))
        for _ in range(tries):
            if coarser is not None:
                labels[(slice(None, None, 2),) * len(shape)] = coarser
            lattice = make_lattice(labels, blank, reach, periodic=periodic, kept=kept)
            if coarser is None:
                _draw_coarsest(plan, lattice, _fitted_temper(plan, aim), rng, report("drawing", start, middle))
            else:
                _refine(plan, level, lattice, rng, report("drawing", start, middle))
            steering = Steering(plan, level, layout, aim, lattice)
            if best is None or steering.energy() < best.energy():
                best = steering
        assert best is not None
        del labels
        if 'hook' in T: T['hook'](level, 'draw', best)
        best.smooth(rng, report("smoothing", middle, end))
        if 'hook' in T: T['hook'](level, 'smooth', best)
        coarser = interior(best.lattice)
    assert coarser is not None
    return coarser


def _draw(
    plan: Plan,
    lattice: Lattice,
    roles: tuple[Role, Role],
    closing: np.ndarray,
    temper: Temper,
    rng: np.random.Generator,
    advance: Advance,
) -> None:
    role = roles[0]
    step = 2 if role.task == "refine" else 1
    z, y, x = parity_bits(role.parity, 3)
    rows = row_starts(lattice)[z::step, y::step].ravel()
    columns = len(range(x, lattice.shape[2], step))
    pens = (plan.pen(role, lattice), plan.pen(roles[1], lattice))
    apart, scratch = plan.apart & (role.level == 0), make_scratch(lattice.blank)
    chunk = max(1, _CHUNK_CELLS // max(columns, 1))
    for first in range(0, len(rows), chunk):
        part = rows[first : first + chunk]
        chances = rng.random((len(part), columns), np.float32)
        draw_rows(lattice, part, (int(x), step), pens, closing, temper, apart, chances, scratch)
        advance((first + len(part)) / len(rows))


def _draw_coarsest(plan: Plan, lattice: Lattice, temper: Temper, rng: np.random.Generator, advance: Advance) -> None:
    top = plan.generator.levels - 1
    roles = (Role("start", top), Role("close", top))
    closing = np.zeros(len(lattice.cells) if lattice.periodic or len(lattice.kept) else 0, bool)
    if len(closing):
        reach = int(np.abs(window(roles[1], len(plan.teachers[0].axes))).max())
        flags = interior(lattice._replace(cells=closing))
        if len(lattice.kept):
            drawn = interior(lattice) != lattice.blank
            flags[:] = ndimage.maximum_filter(drawn, 2 * reach + 1, mode="wrap" if lattice.periodic else "constant")
        for axis in range(flags.ndim * lattice.periodic):
            np.moveaxis(flags, axis, 0)[-reach:] = True
    _draw(plan, lattice, roles, closing, temper, rng, advance)


def _refine(plan: Plan, level: int, lattice: Lattice, rng: np.random.Generator, advance: Advance) -> None:
    temper, classes = Temper(float(T['sharp']), np.zeros(lattice.blank, np.float32)), 2**plan.ndim - 1
    for parity in range(1, classes + 1):
        role = Role("refine", level, parity)
        _draw(plan, lattice, (role, role), np.zeros(0, bool), temper, rng, lambda done: None)
        advance(parity / classes)


def _fitted_temper(plan: Plan, aim: Aim) -> Temper:
    """The bias and sharpness with which trial draws have the right phase fractions and interface."""
    generator = plan.generator
    fractions = generator.fractions if aim.fractions is None else aim.fractions
    key = tuple(fractions)
    if key in plan.tempers:
        return plan.tempers[key]
    blank, spacing = generator.phase_count, 1 << generator.levels - 1
    slices = [image[::spacing, ::spacing] for section in plan.sections for image in section.slices]
    interface = np.mean([_interface(image, blank) for image in slices])
    rng = np.random.default_rng(0)
    bias, sharpness = np.zeros(blank), 1.0
    gain, last_gap = np.full(blank, T.get('gain',0.3)), np.zeros(blank)
    for _ in range(_TRIALS if aim.fractions is None else 3 * _TRIALS):
        lattice = make_lattice(np.full(_TRIAL_SHAPES[plan.ndim], blank, np.uint8), blank, REACH)
        _draw_coarsest(plan, lattice, Temper(sharpness, bias.astype(np.float32)), rng, _ignore)
        trial = interior(lattice)
        drawn = np.bincount(trial.ravel(), minlength=blank) / trial.size
        gap = np.log((fractions + 0.01) / (drawn + 0.01)).clip(-1, 1)
        gain *= np.where(gap * last_gap < 0, 0.6, 1.0)  # it overshot
        bias, last_gap = bias + gain * gap, gap
        if aim.fractions is None:
            # Compare at equal mixing, so that a wrong fraction is not taken for roughness.
            mixing = (1 - drawn @ drawn + 1e-3) / (1 - fractions @ fractions)
            roughness = np.log((_interface(trial, blank) + 1e-3) / (interface * mixing + 1e-3))
            sharpness = float(np.clip(sharpness * np.exp(0.3 * roughness), T.get('smin',1.0) if plan.ndim==2 else .6, 1.5))
    plan.tempers[key] = Temper(sharpness, np.where(fractions > 0, bias, -50).astype(np.float32))
    return plan.tempers[key]


def _interface(labels: np.ndarray, blank: int) -> float:
    """The share of neighbouring cells that differ."""
    pairs = [(along[1:], along[:-1]) for along in (np.moveaxis(labels, axis, 0) for axis in range(labels.ndim))]
    present = [(a != blank) & (b != blank) for a, b in pairs]
    differing = sum(np.count_nonzero((a != b) & both) for (a, b), both in zip(pairs, present, strict=True))
    return differing / max(sum(map(np.count_nonzero, present)), 1)
