import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, spatial

from models.errors import InputError
from models.reconstruction.multiscale.method import MultiscaleGenerator
from tests.support.generating import generate, material, train
from tests.support.judging import load_labels, load_tool
from tests.support.micrographs import blobs


def interface(labels, axis):
    return np.mean(np.diff(labels.astype(int), axis=axis) != 0)


def stretched(widths, shape=(160, 160), seed=0):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), widths)
    return (field > np.quantile(field, 0.6)).astype(np.uint8)


@pytest.fixture(scope="module")
def reference():
    return blobs((192, 192), (0.7, 0.3), 3)


@pytest.fixture(scope="module")
def generator(reference):
    return train(reference)


@pytest.fixture(scope="module")
def coated():
    """Phase 1 lies between phases 0 and 2, which never touch."""
    field = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(160, 160)), 4)
    labels = np.digitize(field / field.std(), [-0.5, 0.5]).astype(np.uint8)
    labels[(labels == 2) & ndimage.binary_dilation(labels == 0)] = 1
    return labels, train(labels, phases=3)


@given(st.integers(16, 90), st.integers(16, 90), st.booleans(), st.integers(0, 2**63 - 1))
@settings(max_examples=15)
def test_any_shape_has_the_references_fractions(generator, rows, columns, periodic, seed):
    sample = generate(generator, (rows, columns), seed=seed, periodic=periodic)
    assert sample.shape == (rows, columns)
    assert sample.mean() == pytest.approx(0.3, abs=0.001 + 12 / sample.size)


def test_the_seed_alone_decides_training_and_sampling(reference, generator):
    first = generate(generator, (64, 80), seed=5, index=2)
    assert np.array_equal(first, generate(train(reference), (64, 80), seed=5, index=2))
    assert np.array_equal(
        first, generate(MultiscaleGenerator.from_bytes(generator.to_bytes()), (64, 80), seed=5, index=2)
    )
    assert (first != generate(generator, (64, 80), seed=5, index=3)).mean() > 0.2
    assert (first != generate(generator, (64, 80), seed=6, index=2)).mean() > 0.2


def test_a_generator_from_a_later_release_is_refused():
    np.savez(buffer := io.BytesIO(), header=json.dumps({"format": 99}))
    with pytest.raises(InputError, match="format 99"):
        MultiscaleGenerator.from_bytes(buffer.getvalue())


@pytest.mark.parametrize("shape", [(48, 6000), (49, 6000), (6000, 48), (6000, 49), (25, 128, 128)])
def test_periodic_samples_have_no_seam_at_the_faces_or_inside(generator, shape):
    layers = np.moveaxis(generate(generator, shape, seed=0, periodic=True), np.argmin(shape), 0)
    changes = (layers != np.roll(layers, 1, 0)).reshape(len(layers), -1).mean(1)
    assert changes.max() < 1.5 * changes.mean()


@pytest.mark.parametrize("sign", [1, -1])
def test_stripes_keep_their_tilt(sign):
    rows, columns = np.indices((96, 96))
    sample = generate(train(((rows + sign * columns) % 14 < 6).astype(np.uint8)), (96, 96), seed=0)
    along, across = (np.mean(sample != np.roll(sample, (2, 2 * way), (0, 1))) for way in (-sign, sign))
    assert along < 0.25 * across


def test_natural_samples_scatter_like_windows_of_the_material(generator):
    real = blobs((960, 960), (0.7, 0.3), 3).reshape(10, 96, 10, 96).mean((1, 3)).std()
    natural = [generate(generator, (96, 96), seed=n, scatter="natural").mean() for n in range(24)]
    assert 0.5 * real < np.std(natural) < 1.7 * real
    assert np.mean(natural) == pytest.approx(0.3, abs=0.025)


def test_a_target_fraction_is_met_at_the_same_length_scale(reference, generator):
    sample = generate(generator, (160, 160), seed=0, phase_fractions=[0.5, 0.5])
    assert sample.mean() == pytest.approx(0.5, abs=0.001)
    assert interface(sample, 0) == pytest.approx(interface(blobs((384, 384), (0.5, 0.5), 3), 0), rel=0.15)
    with pytest.raises(InputError, match="add up to 1"):
        generate(generator, (32, 32), seed=0, phase_fractions=[0.5, 0.2])


def test_a_large_sample_is_even_but_not_uniform(reference, generator):
    sample = generate(generator, (1024, 768), seed=0)
    bands = sample.reshape(8, -1).mean(1)
    assert sample.mean() == pytest.approx(0.3, abs=0.001)
    assert interface(sample, 1) == pytest.approx(interface(reference, 1), rel=0.03)
    assert 0.001 < bands.std() < 0.03


def test_kept_pixels_stay_and_the_rest_joins_them(reference, generator):
    known = reference.copy()
    known[60:90] = 255
    samples = np.array([generate(generator, known.shape, seed=n, known=known) for n in range(4)])
    assert (samples[:, known != 255] == reference[known != 255]).all()
    for row in (60, 90):
        assert np.mean(samples[:, row] != samples[:, row - 1]) < 1.6 * interface(reference, 0)


def test_a_volume_grows_round_a_kept_slice(reference, generator):
    known = np.full((24, 64, 64), 255, np.uint8)
    known[11] = reference[:64, :64]
    volume = generate(generator, known.shape, seed=0, known=known)
    assert np.array_equal(volume[11], known[11])
    assert max(np.mean(volume[z] != volume[11]) for z in (10, 12)) < 1.6 * interface(reference, 0)


def test_ignored_regions_teach_nothing(reference):
    scratched = reference.copy()
    scratched[:70] = 255
    sample = generate(train(scratched, reference[:64, :90]), (128, 128), seed=0)
    assert interface(sample, 1) == pytest.approx(interface(reference, 1), rel=0.1)


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        (np.eye(31, dtype=np.uint8), "smallest size is 32 x 32"),
        (np.ones((40, 40), np.uint8), "one phase only"),
        (np.eye(40, k=1, dtype=np.uint8) + 255 * np.tri(40, dtype=np.uint8), "left outside the ignored"),
    ],
)
def test_references_without_enough_to_learn_are_refused(reference, message):
    with pytest.raises(InputError, match=message):
        train(reference)


def test_raising_in_the_callback_stops_training(reference):
    reports = []

    def cancel(stage, done):
        reports.append(done)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(reference, progress=cancel)
    assert max(reports) < 0.2


def test_grain_boundaries_come_out_closed():
    points = np.random.default_rng(0).random((45, 2)) * 192
    grains = spatial.KDTree(points).query(np.indices((192, 192)).reshape(2, -1).T)[1].reshape(192, 192)
    walls = ndimage.maximum_filter(grains, 3) != ndimage.minimum_filter(grains, 3)
    generator = train(walls.astype(np.uint8))
    sample = generate(generator, (192, 192), seed=0)
    cells, count = ndimage.label(sample == 0, np.ones((3, 3)))
    divides = ndimage.maximum_filter(cells, 7) != ndimage.minimum_filter(np.where(cells, cells, 999), 7)
    assert generator.summary()["closed_cells"]
    assert 30 <= count <= 70
    assert divides[sample == 1].mean() > 0.95

    volume = generate(generator, (56, 56, 56), seed=0)
    assert volume.mean() == pytest.approx(walls.mean(), abs=0.005)
    assert np.bincount(ndimage.label(volume == 0)[0].ravel())[1:].max() < 0.4 * volume.size


@pytest.mark.parametrize("shape", [(128, 128), (48, 48, 48)])
def test_phases_that_never_touch_stay_apart(coated, shape):
    labels, generator = coated
    sample = generate(generator, shape, seed=0).astype(int)
    assert all(np.abs(np.diff(sample, axis=axis)).max() == 1 for axis in range(len(shape)))
    np.testing.assert_allclose(
        np.bincount(sample.ravel()) / sample.size, generator.learnt.fractions, atol=0.002
    )
    assert interface(sample, -1) == pytest.approx((interface(labels, 0) + interface(labels, 1)) / 2, rel=0.1)


@pytest.mark.parametrize(
    ("side", "axes"), [(126, [None, 0, 1]), (160, [1])], ids=["nets alone", "after a fit"]
)
def test_a_volume_is_isotropic_unless_a_thickness_axis_is_named(side, axes):
    flat = stretched((1.8, 3.6), (side, side))
    generator, ratio = train(flat), interface(flat, 0) / interface(flat, 1)
    for axis in axes:
        expected = {None: 1, 0: ratio, 1: 1 / ratio}[axis]
        volume = generate(generator, (40, 44, 48), seed=0, through_thickness=axis)
        assert volume.shape == (40, 44, 48)
        assert interface(volume, 0) / interface(volume, 2) == pytest.approx(expected, rel=0.15)
        assert interface(volume, 1) / interface(volume, 2) == pytest.approx(1, rel=0.15)


@pytest.mark.parametrize("source", ["three slices", "volume"])
def test_a_volume_keeps_each_axis_of_an_orthotropic_material(source):
    real = stretched((1.5, 2.2, 3), (112, 112, 112))
    slices = [material(real.take(50, axis), normal=axis) for axis in range(3)]
    generator = train(*(slices if source == "three slices" else [real]))
    volume = generate(generator, (48, 48, 48), seed=0)
    for axis in range(3):
        assert interface(volume, axis) == pytest.approx(interface(real, axis), rel=0.15)
    assert interface(generate(generator, (96, 96), seed=0), 1) == pytest.approx(interface(real, 2), rel=0.15)


@pytest.mark.parametrize("name", ["alloy", "copolymer", "composite"])
def test_real_references_meet_the_judges_targets(shared, name):
    judge, labels = load_tool("judge", shared), load_labels(shared / f"data/references/{name}.png")
    generator = train(labels, phases=labels.max() + 1)
    scores = [judge.score(labels, generate(generator, labels.shape, seed=n), novelty=False) for n in range(5)]
    for key, limit in judge.targets(labels).items():
        if key in judge.TARGETS:
            assert np.median([score[key] for score in scores]) <= limit, key


@pytest.mark.parametrize("shape", [(49, 800), (800, 49), (51, 800), (25, 96, 96)])
def test_periodic_samples_with_kept_pixels_have_no_seam(reference, generator, shape):
    known, axis = np.full(shape, 255, np.uint8), np.argmin(shape)
    middle = tuple(slice(side // 2 - 4, side // 2 + 4) for side in shape[-2:])
    known[(..., *middle)] = reference[:8, :8]
    layers = np.moveaxis(generate(generator, shape, seed=0, periodic=True, known=known), axis, 0)
    changes = (layers != np.roll(layers, 1, 0)).reshape(len(layers), -1).mean(1)
    assert changes[[-1, 0, 1]].max() < 1.6 * changes.mean()


def test_kept_faces_that_do_not_join_cannot_be_periodic(reference, generator):
    known = reference[:150, :150].copy()
    known[60:120, 60:120] = 255
    with pytest.raises(InputError, match=r"cannot be periodic.*both of its y faces"):
        generate(generator, known.shape, seed=0, periodic=True, known=known)
