"""Fitted models, and the shapes and fractions that samples keep."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, spatial
from skimage.draw import disk
from skimage.measure import regionprops_table

from models.errors import InputError
from models.fractions import TOLERANCE, meet_fractions
from models.reconstruction.method import SampleRequest
from models.reconstruction.multiscale.method import MultiscaleGenerator
from models.reconstruction.multiscale.shapes.bodies import Bodies
from models.reconstruction.multiscale.shapes.cells import Cells
from models.reconstruction.multiscale.shapes.fitting import fit_models
from models.reconstruction.multiscale.shapes.guesses import first_guesses
from models.reconstruction.multiscale.shapes.outlines import separability, survey
from models.reconstruction.multiscale.shapes.packing import near_pairs, pushed_apart
from models.reconstruction.multiscale.shapes.walls import find_walls
from models.reconstruction.multiscale.shapes.waves import Waves
from tests.support.generating import generate, train
from tests.support.judging import load_labels, load_tool
from tests.support.micrographs import blobs

seeds = st.integers(0, 2**32 - 1)
MODELS = [
    Bodies(phase=1, fraction=0.3, size=6, form="ellipsoid", crowding=0.4, spread=0.2),
    Bodies(phase=0, fraction=0.2, size=4, form="cylinder", aspect=12, bend=0.1),
    Bodies(phase=1, fraction=0.4, size=5, form="polyhedron", aspect=0.5, texture=4),
    Bodies(phase=1, fraction=0.25, size=9, form="ellipsoid", hollow=0.7, crowding=0.45),
    Bodies(phase=1, fraction=0.3, size=9, form="ellipsoid", fines=0.4),
    Bodies(phase=1, fraction=0.2, size=5, form="beads", aspect=10, bend=0.15),
    Bodies(phase=1, fraction=0.2, size=7, form="capsule", aspect=12, hollow=0.65, bend=0.05),
    Bodies(phase=1, fraction=0.25, size=9, form="capsule", fines=0.4, fine_aspect=13),
    Bodies(phase=1, fraction=0.25, size=4, form="ellipsoid", clump=15),
    Cells(phase=1, fraction=0.35, size=6, lamellae=3),
    Waves(phase=1, fraction=0.3, size=9, roughness=0.3),
    Cells(phase=0, fraction=0.4, size=9, filled=True),
    Cells(phase=1, fraction=0.2, size=2.5, spread=0.3),
    Cells(phase=1, fraction=0.15, size=4, struts=0.9, taper=0.5),
    Waves(phase=0, fraction=0.45, size=6, order=5),
]


def discs(side, count, radii, seed=0):
    rng, image, placed = np.random.default_rng(seed), np.zeros((side, side), np.uint8), []
    while len(placed) < count:
        centre, radius = rng.random(2) * side, rng.uniform(*radii)
        if all(np.hypot(*(centre - other)) > radius + size + 2 for other, size in placed):
            placed.append((centre, radius))
            image[disk(centre, radius, shape=image.shape)] = 1
    return image


@given(st.sampled_from(MODELS), st.sampled_from([(90, 71), (33, 40, 36)]), st.booleans(), seeds)
@settings(max_examples=40)
def test_a_model_has_its_fraction_and_wraps_only_if_asked(model, shape, periodic, seed):
    labels = model.draw(shape, periodic, np.random.default_rng(seed))
    assert np.mean(labels == model.phase) == pytest.approx(model.fraction, abs=0.03)
    if periodic:
        assert np.mean(labels[..., 0] != labels[..., -1]) < 2.5 * np.mean(np.diff(labels) != 0) + 0.05


@given(st.floats(0.03, 0.97), st.floats(0.02, 0.25), st.sampled_from([0.2, 1, 4]))
@settings(max_examples=6)
def test_every_first_guess_can_be_drawn(fraction, crossings, flattening):
    for model in first_guesses(fraction, crossings * 4 * fraction * (1 - fraction), flattening, True):
        assert model.draw((48, 48), True, np.random.default_rng(0)).shape == (48, 48)
        assert model.described((48, 48)).get("count", 0) >= 0


@pytest.mark.parametrize("model", MODELS)
def test_a_model_is_described_at_any_fraction(model):
    for fraction in (0, 0.5, 1):
        found = model.at_fraction(fraction).described((64, 64, 64))
        assert all(np.isfinite(value) for value in found.values() if not isinstance(value, str))


@given(seeds)
@settings(max_examples=8)
def test_overlapping_bodies_keep_their_size_however_many_fall_in_view(seed):
    fibres = Bodies(phase=1, fraction=0.15, size=5.8, form="cylinder", aspect=15)
    depth = fibres.depth((64, 64, 64), False, np.random.default_rng(seed))
    assert np.quantile(depth, 0.15) == pytest.approx(1, abs=0.03)


@given(seeds)
@settings(max_examples=5)
def test_packed_spheres_do_not_overlap(seed):
    box, rng = np.full(3, 40), np.random.default_rng(seed)
    centres = pushed_apart(rng.random((280, 3)) * box, np.tile(3 * np.eye(3), (280, 1, 1)), box)
    assert spatial.KDTree(centres % box % box, boxsize=box).query(centres, 2)[0][:, 1].min() > 5.8


@given(seeds, st.integers(2, 300), st.floats(0.1, 12))
@settings(max_examples=25)
def test_near_pairs_are_those_that_overlap_each_once(seed, count, largest):
    rng = np.random.default_rng(seed)
    box = rng.uniform(3, 50, 3)
    centres, radii = rng.random((count, 3)) * box, largest * rng.random(count) ** 3
    apart = np.abs(centres[:, None] - centres)
    overlap = np.linalg.norm(np.minimum(apart, box - apart), axis=2) < radii[:, None] + radii
    assert (
        sorted(np.sort(near_pairs(centres, radii, box)).tolist()) == np.argwhere(np.triu(overlap, 1)).tolist()
    )


def test_a_section_of_hollow_spheres_is_fitted_as_such():
    centres = np.random.default_rng(0).random((110, 3)) * [48, 192, 192]
    cells = np.indices((1, 192, 192)).reshape(3, -1).T
    distance = spatial.KDTree(centres, boxsize=[48, 192, 192]).query(cells)[0].reshape(192, 192)
    section = (np.abs(distance - 10) < 2).astype(np.uint8)
    found = fit_models([section], section.mean(), 3, None).model.described((96, 96, 96))
    assert (found["kind"], found["width_px"]) == ("hollow spheres", pytest.approx(24, rel=0.12))


def test_a_section_of_colonies_is_fitted_with_their_period():
    rng, places = np.random.default_rng(0), np.indices((1, 192, 192)).reshape(3, -1).T
    own = spatial.KDTree(rng.random((60, 3)) * [80, 192, 192] - [40, 0, 0]).query(places)[1]
    waves = spatial.transform.Rotation.random(60, rng).apply([2 * np.pi / 11, 0, 0])
    section = (np.cos((places * waves[own]).sum(1)) > 0.4).reshape(192, 192).astype(np.uint8)
    found = fit_models([section], section.mean(), 3, None).model.described((96, 96, 96))
    assert (found["kind"], found["period_px"]) == ("colonies of lamellae", pytest.approx(11, rel=0.15))


def test_rings_in_a_matrix_are_no_closed_cells():
    filled = discs(256, 60, (9, 11))
    assert find_walls([filled - ndimage.binary_erosion(filled, iterations=2)], 2) is None


def test_small_particles_beside_large_ones_keep_their_outlines(shared):
    reference = load_labels(shared / "data/segmented/superalloy/spot4_180d_2-mask.png")
    sample = generate(train(reference, phases=3), reference.shape, 0)
    assert load_tool("outlines", shared).told_apart(reference == 2, sample == 2) < 0.62


@given(seeds, st.floats(0.02, 0.6), st.floats(0.02, 0.3), st.booleans())
@settings(max_examples=10)
def test_any_fractions_can_be_met_and_kept_cells_stay(seed, first, second, periodic):
    labels, free = blobs((64, 64), (0.5, 0.3, 0.2), 3, seed), np.tri(64, dtype=bool)
    before, fractions = labels.copy(), np.array([first, second, 1 - first - second])
    meet_fractions(labels, fractions, free, periodic, np.random.default_rng(seed))
    np.testing.assert_allclose(np.bincount(labels[free]) / free.sum(), fractions, atol=TOLERANCE + 1e-3)
    assert np.array_equal(labels[~free], before[~free])


def test_outlines_of_discs_are_told_from_blobs_and_not_from_other_discs():
    first, second = (survey([discs(256, 120, (6, 8), seed)]) for seed in (0, 1))
    assert separability(first, second) < 0.6
    assert separability(first, survey([blobs((256, 256), (0.72, 0.28), 3)])) > 0.85


def test_discs_stay_round_and_the_stored_generator_says_what_was_fitted():
    generator, request = train(discs(224, 90, (7, 7))), SampleRequest((224, 224), 0)
    generator.prepare(request)
    stored = MultiscaleGenerator.from_bytes(generator.to_bytes())
    assert stored.learnt.recipes.keys() == generator.learnt.recipes.keys() != set()
    start, sample = stored.summary(request)["start"], generate(stored, request.shape, 0, periodic=True)
    assert np.array_equal(sample, generate(generator, request.shape, 0, periodic=True))
    assert (start["kind"], start["width_px"]) == ("spheres", pytest.approx(14, rel=0.05))
    assert start["count"] == pytest.approx(90, rel=0.2)
    found = regionprops_table(ndimage.label(sample)[0], properties=["eccentricity"])
    assert np.median(found["eccentricity"]) < 0.35


def test_small_samples_of_a_sparse_phase_all_have_its_fraction():
    reference = discs(512, 20, (8, 12))
    generator = train(reference)
    batch = [generate(generator, (64, 64), 0, index, periodic=True).mean() for index in range(12)]
    np.testing.assert_allclose(batch, reference.mean(), atol=0.0015)


def test_fractions_far_from_the_references_are_met_or_refused():
    generator = train(np.tile(np.arange(96) % 12 < 6, (96, 1)).astype(np.uint8), phases=3)
    sample = generate(generator, (96, 96), 0, phase_fractions=[0.8, 0.2, 0])
    assert sample.mean() == pytest.approx(0.2, abs=0.002)
    with pytest.raises(
        InputError, match="none of Phase 2, so the only fraction of it that can be reached is 0"
    ):
        generate(generator, (96, 96), 0, phase_fractions=[0.4, 0.4, 0.2])


def test_a_foam_from_one_section_is_joined_up(shared):
    section = load_tool("materials", shared).open_foam((48, 192, 192), 3)[24]
    volume = generate(train(section), (72, 72, 72), 0)
    assert np.bincount(ndimage.label(volume)[0].ravel())[1:].max() > 0.93 * volume.sum()
    assert load_tool("outlines", shared).told_apart(section, volume) < 0.7
