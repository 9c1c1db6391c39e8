import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from models.errors import InputError
from models.properties import descent
from models.properties.stiffness import solve_stiffness
from models.requests import Elasticity
from tests.support.judging import load_labels
from tests.support.micrographs import blobs, labelled

PAIRS = [(0, 0), (1, 1), (2, 2), (1, 2), (0, 2), (0, 1)]


def stiffness(labels, moduli, ratios, **scale):
    return solve_stiffness(labelled(labels, len(moduli), **scale), Elasticity(moduli, ratios))[0]


def isotropic(lame, shear):
    return np.pad(np.full((3, 3), lame), (0, 3)) + shear * np.diag([2, 2, 2, 1, 1, 1])


def solve_directly(labels, elasticity, depth):
    """The same elements by Gauss's rule, in a dense matrix."""
    corners = np.array(list(itertools.product((0, 1), repeat=3)))  # (z, y, x)
    strains = []
    for point in 0.5 + (corners - 0.5) / np.sqrt(3):
        factors = np.where(corners, point, 1 - point)
        slopes = (factors.prod(axis=1, keepdims=True) / factors * (2 * corners - 1) / [depth, 1, 1])[:, ::-1]
        strain = np.zeros((6, 8, 3))
        for row, (a, b) in enumerate(PAIRS):
            strain[row, :, a], strain[row, :, b] = slopes[:, b], slopes[:, a]
        strains.append(np.hstack([np.eye(6), strain.reshape(6, 24)]))
    elements = [sum(each.T @ isotropic(*own) @ each for each in strains) / 8 for own in elasticity.lame]
    whole = np.zeros((6 + 3 * labels.size,) * 2)
    for cell in np.ndindex(labels.shape):
        nodes = np.ravel_multi_index(tuple((cell + corners).T), labels.shape, mode="wrap")
        own = np.r_[:6, (6 + 3 * nodes[:, None] + np.arange(3)).ravel()]
        np.add.at(whole, np.ix_(own, own), elements[labels[cell]])
    relief = whole[:6, 6:] @ np.linalg.pinv(whole[6:, 6:], 1e-12, hermitian=True) @ whole[6:, :6]
    return (whole[:6, :6] - relief) / labels.size


@settings(max_examples=25)
@given(
    arrays.arrays(
        np.uint8, arrays.array_shapes(min_dims=2, max_dims=3, max_side=4), elements=st.integers(0, 2)
    ),
    st.sampled_from([(1, 3, 9), (0, 1, 2), (1, 1e4, 30)]),
    st.sampled_from([1, 2.5]),
)
def test_it_equals_a_direct_solution_and_lies_below_voigts_bound(labels, moduli, depth):
    elasticity = Elasticity(moduli, [0.3, 0.1, 0.45])
    found = np.array(
        stiffness(labels, moduli, elasticity.poisson_ratios, pixel_size_m=1, slice_spacing_m=depth).matrix
    )
    kept = slice(None) if labels.ndim == 3 else np.ix_([0, 1, 5], [0, 1, 5])
    exact = solve_directly(labels.reshape((1, *labels.shape)[-3:]), elasticity, depth)[kept]
    scale = np.sqrt(np.outer(exact.diagonal(), exact.diagonal()).clip(0))
    assert (np.abs(found - exact) <= 2e-3 * scale + 1e-5 * (0 in moduli)).all()
    voigt = isotropic(*elasticity.lame[labels.ravel()].mean(axis=0))[kept]
    assert (found.diagonal() <= 1.0001 * voigt.diagonal()).all()


@pytest.mark.parametrize("high", [7, 1e4])
def test_a_laminate_has_backus_averages(high):
    layers = np.zeros((20, 6, 70), np.uint8)
    layers[3:9] = 1
    lame, shear = Elasticity([1, high], [0.2, 0.35]).lame[layers[:, 0, 0]].T
    normal = lame + 2 * shear
    across, coupling = 1 / np.mean(1 / normal), np.mean(lame / normal)
    along = np.mean(normal - lame**2 / normal) + across * coupling**2
    expected = np.diag([along, along, across, *[1 / np.mean(1 / shear)] * 2, shear.mean()])
    expected[0, 1] = expected[1, 0] = along - 2 * shear.mean()
    expected[:2, 2] = expected[2, :2] = across * coupling

    found = stiffness(layers, [1, high], [0.2, 0.35])
    assert np.array(found.matrix) == pytest.approx(expected, rel=1e-3, abs=1e-3)


def test_one_material_has_its_own_constants_and_an_image_those_of_plane_strain():
    volume, image = (stiffness(blobs(shape), [210, 210], [0.3, 0.3]) for shape in ((8, 9, 10), (9, 10)))
    for moduli in (volume.isotropic, volume.hashin_shtrikman.lower, volume.hashin_shtrikman.upper):
        assert list(vars(moduli).values()) == pytest.approx([175, 210 / 2.6, 210, 0.3], rel=1e-5)
    assert [*volume.youngs_moduli.values(), *volume.poisson_ratios.values()] == pytest.approx(
        [210] * 3 + [0.3] * 3
    )
    assert (image.youngs_moduli["x"], image.isotropic.youngs_modulus) == pytest.approx((210 / 0.91,) * 2)


@pytest.mark.parametrize("shape", [(96, 96), (24, 24, 24)])
def test_an_isotropic_mixture_lies_between_the_bounds(shape):
    found = stiffness(blobs(shape, (0.5, 0.5), size=2), [1, 5], [0.3, 0.2])
    for name in ("bulk_modulus", "shear_modulus", "youngs_modulus"):
        lower, own, upper = (
            getattr(each, name)
            for each in (found.hashin_shtrikman.lower, found.isotropic, found.hashin_shtrikman.upper)
        )
        assert lower < own < upper < 1.3 * lower


def test_a_crack_takes_all_stiffness_across_it_and_says_so():
    cracked = np.ones((20, 20), np.uint8)
    cracked[4:6] = 0
    found = stiffness(cracked, [0, 100], [0.3, 0.25])
    assert found.youngs_moduli == pytest.approx({"x": 90 / (1 - 0.25**2), "y": 0}, rel=1e-3)
    assert (found.poisson_ratios["xy"], found.hashin_shtrikman.lower.shear_modulus) == (None, 0)
    assert "yy, xy" in found.note


def test_a_solve_that_does_not_converge_gives_no_number(monkeypatch):
    monkeypatch.setattr(descent, "MOST_ITERATIONS", 5)
    with pytest.raises(InputError, match="No result was reached"):
        stiffness(blobs(), [1, 1e4], [0.3, 0.3])


def test_cast_iron_has_its_published_stiffness(shared):
    matrix = stiffness(
        load_labels(shared / "data/properties/cast_iron.tif"), [39.7, 210], [0.2225, 0.3]
    ).matrix
    assert [matrix[1][1], matrix[0][1], matrix[2][1]] == pytest.approx([233.16, 94.20, 92.88], rel=1e-3)
