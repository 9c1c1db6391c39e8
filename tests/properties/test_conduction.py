from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import spsolve

from models.properties.conduction import conduct
from models.properties.periodic_conduction import conductivity_tensor
from models.properties.transport import solve_transport
from models.requests import Conduction
from tests.support.micrographs import blobs, labelled


def effective_conductivity(*arguments):
    return conduct(*arguments)[0]


@pytest.mark.parametrize("shape", [(30, 20), (30, 12, 16)])
@pytest.mark.parametrize("high", [10, 1e8])
def test_layers_conduct_in_series_and_in_parallel(shape, high):
    layers = np.zeros(shape, np.uint8)
    layers[10:16] = 1
    assert effective_conductivity(labelled(layers), [1, high], 0) == pytest.approx(
        1 / (0.8 + 0.2 / high), rel=1e-4
    )
    assert effective_conductivity(labelled(layers), [1, high], 1) == pytest.approx(0.8 + 0.2 * high, rel=1e-4)


def test_a_solid_stripe_does_not_percolate_and_a_straight_channel_has_tortuosity_one():
    cut = np.zeros((40, 50), np.uint8)
    cut[18:22] = 1
    axes = asdict(solve_transport(labelled(cut), Conduction([2, 0]))[0])["axes"]
    assert (axes["y"]["effective"], axes["y"]["tortuosity"], axes["y"]["percolates"]) == (0, None, False)
    assert "does not percolate" in axes["y"]["note"]
    assert [axes["x"][key] for key in ("effective", "relative", "tortuosity")] == pytest.approx([1.8, 0.9, 1])


def test_a_dilute_sphere_follows_maxwell():
    sphere = (np.linalg.norm(np.indices((48, 48, 48)) - 23.5, axis=0) < 12).astype(np.uint8)
    contrast = sphere.mean() * (2 - 1) / (2 + 2)
    assert effective_conductivity(labelled(sphere), [1, 2], 0) == pytest.approx(
        (1 + 2 * contrast) / (1 - contrast), rel=0.002
    )


def test_slice_spacing_equals_repeating_the_slices():
    volume = blobs((16, 32, 32), (0.5, 0.5), size=3)
    for axis in (0, 2):
        repeated = effective_conductivity(labelled(volume.repeat(3, axis=0)), [1, 3], axis)
        assert effective_conductivity(
            labelled(volume, pixel_size_m=1, slice_spacing_m=3), [1, 3], axis
        ) == pytest.approx(repeated, rel=0.01)


def solve_directly(field):
    """The same equations along the first axis, by a direct solver."""
    cells = np.arange(field.size).reshape(field.shape)
    first, second = (
        np.r_[cells[:-1].ravel(), cells[:, :-1].ravel()],
        np.r_[cells[1:].ravel(), cells[:, 1:].ravel()],
    )
    conductances = 2 / (1 / field.flat[first] + 1 / field.flat[second])
    links = sparse.coo_array((conductances, (first, second)), shape=(field.size,) * 2)
    inlet, outlet = np.zeros((2, *field.shape))
    inlet[0], outlet[-1] = 2 * field[0], 2 * field[-1]
    system = csgraph.laplacian(links + links.T) + sparse.diags_array((inlet + outlet).ravel())
    return outlet.ravel() @ spsolve(system.tocsc(), inlet.ravel()) * field.shape[0] / field.shape[1]


@pytest.mark.parametrize(
    ("fraction", "low"), [(0.61, 0), (0.61, 1e-6), (0.55, 1e-6), (0.55, 1e-8), (0.4, 1e-3)]
)
def test_the_tolerance_is_met_near_the_percolation_threshold(fraction, low):
    labels = (np.random.default_rng(1).random((200, 200)) > fraction).astype(np.uint8)
    exact = solve_directly(np.array([1, low or 1e-10])[labels])
    assert effective_conductivity(labelled(labels), [1, low], 0) == pytest.approx(exact, rel=1e-3)


@given(
    arrays.arrays(
        np.uint8, arrays.array_shapes(min_dims=2, max_dims=3, max_side=6), elements=st.integers(0, 2)
    )
)
def test_conductivity_lies_within_the_wiener_bounds(labels):
    values = np.array([1.0, 5.0, 0.1])
    found = effective_conductivity(labelled(labels, 3), values, 0)
    assert 1 / np.mean(1 / values[labels]) * 0.9999 <= found <= values[labels].mean() * 1.0001


def test_slanted_periodic_channels_conduct_along_themselves_only():
    rows, columns = np.indices((48, 48))
    channels = labelled(((2 * rows - columns) % 48 < 24).astype(np.uint8))  # twice round x for once round y
    matrix = np.array(solve_transport(channels, Conduction([1, 0], periodic=True))[0].matrix)
    assert matrix / matrix[0, 0] == pytest.approx(np.array([[1, 0.5], [0.5, 0.25]]), abs=0.003)
    assert 0.45 < matrix.trace() < 0.5  # the staircase narrows them


def test_periodic_layers_and_loose_islands():
    layers = np.zeros((15, 9, 11), np.uint8)
    layers[3:6] = 1
    stretched = labelled(layers, pixel_size_m=1, slice_spacing_m=3)
    assert conductivity_tensor(stretched, [1, 100])[0] == pytest.approx(
        np.diag([1 / 0.802, 20.8, 20.8]), rel=1e-3, abs=1e-3
    )
    islands = labelled(np.roll(np.pad(np.ones((5, 5), np.uint8), 3), 5, (0, 1)))
    assert not conductivity_tensor(islands, [0, 1])[0].any()


@pytest.mark.parametrize("values", [(1, 0), (1, 1e6)])
def test_a_mirrored_image_conducts_alike_under_both_conditions(values):
    half = blobs((40, 50), (0.7, 0.3), size=2)
    mirrored = labelled(np.pad(half, ((0, 40), (0, 50)), "symmetric"))
    expected = [effective_conductivity(labelled(half), values, axis) for axis in (0, 1)]
    assert conductivity_tensor(mirrored, values)[0].diagonal() == pytest.approx(expected, rel=2e-3)
