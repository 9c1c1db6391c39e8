"""The running sums of smoothing, against plain counts and against measuring again."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from skimage.measure import euler_number

from models.progress import no_progress
from models.reconstruction.multiscale.cubes import count_cubes
from models.reconstruction.multiscale.lattice import interior, make_lattice, row_starts, write
from models.reconstruction.multiscale.learnt import Learnt
from models.reconstruction.multiscale.nets.dense import Net, evaluate, make_scratch, phase_codes, stack_nets
from models.reconstruction.multiscale.nets.roles import REACH, Role, parity_bits, roles, window
from models.reconstruction.multiscale.plan import plan_for
from models.reconstruction.multiscale.recipe import Recipe
from models.reconstruction.multiscale.statistics import (
    DIRECTIONS,
    SPACINGS,
    families,
    make_layout,
    measure,
    tracked_phases,
)
from models.reconstruction.multiscale.steering.smoothing import Steering
from models.reconstruction.multiscale.steering.targets import Aim

# Called from Python, these parts of kernels would follow NumPy's integer rules and not Numba's.
compiled_evaluate, compiled_write = njit(evaluate), njit(write)

seeds = st.integers(0, 2**32 - 1)


def random_net(rng, inputs, phases):
    shapes = [(inputs * (phases - 1), 32), (32,), (32, 16), (16,), (16, phases), (phases,)]
    return Net(*(rng.normal(0, 0.2, shape).astype(np.float32) for shape in shapes))


@given(seeds, st.integers(2, 5), st.booleans())
@settings(max_examples=20)
def test_sums_agree_with_plain_counts(seed, phases, periodic):
    rng = np.random.default_rng(seed)
    image = rng.integers(phases + 1, size=rng.integers(12, 20, 2)).astype(np.uint8)  # with blanks
    layout, centre = make_layout(phases, 4, 3, len(SPACINGS)), np.full(phases, 1 / phases)
    sums, places = (families(row, layout) for row in measure(image, layout, centre, periodic))

    def moved(dy, dx):
        padded = np.pad(image, 4, mode="wrap") if periodic else np.pad(image, 4, constant_values=phases)
        return padded[4 + dy :, 4 + dx :][: image.shape[0], : image.shape[1]]

    for n, (dy, dx) in enumerate(DIRECTIONS):
        line = np.array([moved(k * dy, k * dx) for k in range(3)])
        assert sums.lines[n, 1, 2] == (line == 1).all(0).sum()
        assert places.lines[n, 1, 2] == (line != phases).all(0).sum()
    for n, spacing in enumerate(SPACINGS):
        window = np.array([moved(dy * spacing, dx * spacing) for dy in (-1, 0, 1) for dx in (-1, 0, 1)])
        codes = np.tensordot(1 << np.arange(9), window == 0, 1)[(window != phases).all(0)]
        assert (sums.spread[n, 0] == np.bincount(codes, minlength=512)).all()
    assert sums.contacts[0, 0, 1] == ((image + moved(0, 1)) == 1).sum()
    here, there = ((a == 0) - centre[0] * (a != phases) for a in (image, moved(2, -1)))
    assert sums.pairs[0, 2, 3 - 1] == pytest.approx((here * there).sum(), abs=1e-3)


@given(seeds, st.integers(2, 4), st.sampled_from([(40, 37), (19, 18, 20)]), st.booleans())
@settings(max_examples=12)
def test_running_sums_stay_exact_through_the_flips(seed, phases, shape, periodic):
    rng = np.random.default_rng(seed)
    reference, labels = (rng.integers(phases, size=shape, dtype=np.uint8) for _ in range(2))
    role, view = Role("smooth", 0), "plane" if len(shape) == 2 else "volume"
    net = random_net(rng, 48, phases)
    nets = {"plane": {role: net}, view: {role: net}}
    cubes = count_cubes(reference, phases, tracked_phases(phases)) if len(shape) == 3 else np.zeros(0)
    slices = {"plane": [reference.reshape(-1, shape[-1])]}
    learnt = Learnt(np.full(phases, 1 / phases), 1, 1.0, None, nets, slices, cubes[None] / labels.size)
    layout, lattice = (
        make_layout(phases, 5, 4, len(SPACINGS)),
        make_lattice(labels, phases, REACH, periodic=periodic),
    )
    steering = Steering(plan_for(learnt, len(shape), None), 0, layout, Aim(), lattice, None)

    steering.smooth(Recipe(), rng, no_progress)

    assert (interior(lattice) != labels).mean() > 0.05
    for kept, fresh in zip(steering.excess, steering.measure_excess(), strict=True):
        kept, fresh = families(kept, layout), families(fresh, layout)
        for name in ("fractions", "contacts", "patterns", "spread", "cubes", "lines"):
            np.testing.assert_allclose(getattr(kept, name), getattr(fresh, name), atol=0.05, err_msg=name)
        np.testing.assert_allclose(kept.pairs[:, 1:], fresh.pairs[:, 1:], atol=0.05)


@given(seeds, st.integers(2, 8))
@settings(max_examples=15)
def test_the_sparse_evaluation_equals_the_dense_net(seed, phases):
    rng = np.random.default_rng(seed)
    net, scratch = random_net(rng, 48, phases), make_scratch(phases)
    cells = np.where(rng.random(48) < rng.random(), rng.integers(phases + 1, size=48), 1).astype(np.uint8)
    compiled_evaluate(stack_nets([net]), np.arange(48)[None], cells, 0, scratch)
    hidden = np.maximum(phase_codes(phases)[cells].T.ravel() @ net.first + net.first_bias, 0)
    expected = np.maximum(hidden @ net.second + net.second_bias, 0) @ net.last + net.last_bias
    np.testing.assert_allclose(scratch.logits, expected, atol=1e-3)


@pytest.mark.parametrize("ndim", [2, 3])
def test_causal_nets_see_only_cells_that_are_drawn_before(ndim):
    for role in roles(2, ndim):
        if role.task in ("start", "refine"):
            here = parity_bits(role.parity, ndim)
            for there in here + window(role, ndim, 120):
                classes = (tuple(there % 2), tuple(here)) if role.task == "refine" else ((), ())
                assert (classes[0], tuple(there)) < (classes[1], tuple(here))


@given(seeds, st.sampled_from([(3, 20), (2, 3, 11)]))
@settings(max_examples=10)
def test_periodic_padding_follows_a_write_even_when_wider_than_the_lattice(seed, shape):
    rng = np.random.default_rng(seed)
    lattice = make_lattice(np.zeros(shape, np.uint8), 2, REACH, periodic=True)
    compiled_write(lattice, rng.choice(row_starts(lattice).ravel()) + rng.integers(shape[-1]), 1)
    assert interior(lattice).sum() == 1
    assert np.array_equal(lattice.cells, make_lattice(interior(lattice), 2, REACH, periodic=True).cells)


def test_cubes_hold_the_euler_number():
    volume = np.pad(np.random.default_rng(0).random((12, 13, 14)) < 0.5, 1).astype(np.uint8)
    counts = count_cubes(volume, 2, 2)[1]
    # Voxels, less joined pairs, plus full squares, less full cubes: each counted at its first corner.
    cells = {0b1: 1, 0b11: -1, 0b101: -1, 0b10001: -1, 0b1111: 1, 0b110011: 1, 0b1010101: 1, 255: -1}
    total = sum(sign * counts[np.arange(256) & bits == bits].sum() for bits, sign in cells.items())
    assert total == euler_number(volume, connectivity=1)
