import numpy as np
import pytest

from models.properties.drainage import solve_drainage
from models.properties.flow import stokes_flow
from models.properties.permeability import solve_permeability
from models.properties.triple_lines import solve_triple_lines
from models.requests import Flow, Invasion, TripleLines
from tests.support.judging import load_labels
from tests.support.micrographs import blobs, labelled


def permeability(labels, axis=0, scale=None, **options):
    return stokes_flow(labelled(labels.astype(np.uint8), **scale or {}), 0, axis, **options)[0]


def ball(side, ndim, fraction):
    radius = side * (fraction / np.pi * (0.75 if ndim == 3 else 1)) ** (1 / ndim)
    return np.linalg.norm(np.indices((side,) * ndim) - (side - 1) / 2, axis=0) < radius, radius


@pytest.mark.parametrize("periodic", [False, True])
def test_a_slit_and_a_duct(periodic):
    slit, duct = np.pad(np.zeros((9, 20)), ((0, 0), (3, 2)), constant_values=1), np.ones((7, 24, 25))
    duct[:, 2:22, 2:22] = 0
    assert permeability(slit, periodic=periodic) == pytest.approx(0.8 * 20**2 / 12, rel=1e-3)
    assert permeability(duct, periodic=periodic) == pytest.approx(0.035144 * 400 / 600 * 20**2, rel=5e-3)
    assert permeability(duct, 1, periodic=periodic) == 0


def test_oblong_voxels_keep_the_shape_of_a_duct():
    duct = np.pad(np.zeros((10, 20, 6)), ((1, 1), (1, 1), (0, 0)), constant_values=1)
    found = permeability(duct, 2, {"pixel_size_m": 1, "slice_spacing_m": 2})
    assert found == pytest.approx(0.035144 * (1 - duct.mean()) * 20**2, rel=0.01)


@pytest.mark.parametrize(("fraction", "drag"), [(0.216, 7.442), (0.45, 28.1)])
def test_arrays_of_spheres_follow_zick_and_homsy(fraction, drag):
    solid, radius = ball(64, 3, fraction)
    assert permeability(solid, periodic=True) == pytest.approx(
        2 * radius**2 / (9 * fraction * drag), rel=0.025
    )


def test_an_array_of_cylinders_follows_sangani_and_acrivos():
    assert permeability(ball(128, 2, 0.3)[0], periodic=True) == pytest.approx(128**2 / 102.9, rel=0.02)


@pytest.mark.parametrize("periodic", [False, True])
def test_the_tolerance_is_met_near_the_percolation_threshold(periodic):
    solid = np.random.default_rng(0).random((120, 120)) > 0.63
    exact = permeability(solid, periodic=periodic, tolerance=1e-7)
    assert exact > 0
    assert permeability(solid, periodic=periodic) == pytest.approx(exact, rel=3e-3)


def test_berea_has_its_published_permeability(shared):
    block = load_labels(shared / "data/volumes/sandstone_berea.tif")[:128, :128, :128]
    assert permeability(block, 1) == pytest.approx(0.055298, rel=0.1)


def test_permeability_has_units_and_names_a_closed_axis():
    slit = np.pad(np.zeros((10, 8), np.uint8), ((5, 5), (0, 0)), constant_values=1)
    axes = solve_permeability(labelled(slit, pixel_size_m=1e-6), Flow())[0].axes
    assert (axes["x"].effective * 1e12, axes["x"].millidarcy) == pytest.approx((100 / 24, 4222), rel=1e-3)
    assert (axes["y"].effective, axes["y"].note) == (0, "Phase 0 does not percolate along y.")


def test_a_wide_pore_behind_a_throat_drains_at_the_throats_pressure():
    radii = np.repeat([8, 3, 10], 30)[:, None, None]
    bottle = (np.linalg.norm(np.indices((25, 25)) - 12, axis=0) > radii).astype(np.uint8)
    found = solve_drainage(labelled(bottle, pixel_size_m=1e-6), Invasion(contact_angle=60))[0]
    drained = dict(zip(np.rint(np.multiply(found.diameters, 1e6)), found.saturations, strict=True))

    assert found.entry_diameter == pytest.approx(6e-6)
    assert found.entry_pressure == pytest.approx(4 * 0.072 * 0.5 / 6e-6)
    assert drained[20] == 1 and drained[6] < 0.03
    assert drained[8] == pytest.approx(1 - 8**2 / (8**2 + 3**2 + 10**2), abs=0.03)
    assert (
        solve_drainage(labelled(bottle), Invasion(axis="x"))[0].note == "Phase 0 does not percolate along x."
    )


def test_triple_lines_count_as_connected_only_where_all_three_phases_percolate():
    labels = np.zeros((40, 40, 40), np.uint8)
    labels[:, :20] = 1
    labels[:, 10:30, :5] = 2  # a rod along z, which meets the plane between the others in one line
    labels[15:25, 15:25, 15:25] = 2  # a loose cube, with a ring of 40
    found = solve_triple_lines(labelled(labels, 3, pixel_size_m=1e-6), TripleLines())[0]
    assert found.voxel_edge_length * 1e-12 == pytest.approx(80 / 40**3, rel=0.06)
    assert found.connected / found.total == pytest.approx(0.5)


def test_a_section_tells_the_triple_lines_of_its_volume():
    first, second = (blobs((16, 256, 256), (0.5, 0.5), size=2, seed=seed) for seed in (1, 2))
    labels = first + first * second
    volume, section = (
        solve_triple_lines(labelled(each, 3), TripleLines())[0] for each in (labels, labels[5])
    )
    assert (section.total, section.connected) == (pytest.approx(volume.total, rel=0.12), None)
