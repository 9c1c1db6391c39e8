from dataclasses import replace

import damask
import meshio
import numpy as np
import pytest
import pyvista
import tifffile

from models.errors import InputError, LimitError
from models.handover.checks import check_export
from models.io.export import coarsen, read_sample, write
from models.material import Material
from models.requests import Exporting, Header
from tests.support.micrographs import blobs


@pytest.fixture(params=[(12, 20), (6, 12, 20)], ids=["image", "volume"])
def phases(request):
    labels = blobs(request.param, (0.5, 0.3, 0.2), size=1)
    return Material(labels, np.array([300, 1000, 4000], np.uint16), 2e-7, 5e-7 if labels.ndim == 3 else None)


def size_m(phases):
    return [4e-6, 2.4e-6, 3e-6 if phases.labels.ndim == 3 else 2e-7]


def test_tiff_holds_the_values_and_imagej_calibration(phases, tmp_path):
    with tifffile.TiffFile(write(phases, tmp_path / "a.tif")) as tiff:
        assert np.array_equal(tiff.asarray(), phases.values[phases.labels])
        assert tiff.pages[0].resolution == pytest.approx((5, 5))
        assert tiff.imagej_metadata["unit"] == "um"
        assert tiff.imagej_metadata.get("spacing") == (0.5 if phases.labels.ndim == 3 else None)
        assert tiff.series[0].axes == "ZYX"[-phases.labels.ndim :]


def test_an_unknown_size_stays_unknown(phases, tmp_path):
    unscaled = replace(phases, pixel_size_m=None, slice_spacing_m=None)
    with tifffile.TiffFile(write(unscaled, tmp_path / "a.tif")) as tiff:
        assert "unit" not in tiff.imagej_metadata
    assert pyvista.read(write(unscaled, tmp_path / "a.vti", unit="nm")).spacing == (1, 1, 1)


@pytest.mark.parametrize("values", [[0, 1, 2], [-5, 0, 70_000], [0.1, 0.2, 0.7], [0, 2**40, 2**40 + 1]])
def test_tiff_and_npy_keep_any_values(phases, values, tmp_path):
    phases = replace(phases, values=np.array(values))
    path = write(phases, tmp_path / "a.tif")
    assert tifffile.imread(path) == pytest.approx(phases.values[phases.labels], rel=1e-7)
    assert tifffile.imread(path).itemsize <= 4 or max(values) > 2**24  # ImageJ opens no 64-bit TIFF
    assert np.array_equal(np.load(write(phases, tmp_path / "a.npy")), phases.values[phases.labels])
    assert np.array_equal(read_sample(path.read_bytes(), phases.values).labels, phases.labels)


def test_vti_opens_in_vtk_and_damask(phases, tmp_path):
    path = write(phases, tmp_path / "a.vti")
    assert np.array_equal(pyvista.read(path).cell_data["material"], phases.labels.ravel())
    grid = damask.GeomGrid.load(path)
    assert np.array_equal(grid.material.squeeze(), phases.labels.T)
    assert grid.size == pytest.approx(size_m(phases))


@pytest.mark.parametrize("shape", [(512, 1024), (700, 900)])
def test_vti_of_several_blocks(shape, tmp_path):
    labels = blobs(shape)
    path = write(Material(labels, np.array([0, 255])), tmp_path / "a.vti")
    assert np.array_equal(pyvista.read(path).cell_data["material"], labels.ravel())


def test_abaqus_mesh_opens_in_meshio(phases, tmp_path):
    ndim = phases.labels.ndim
    mesh = meshio.read(write(phases, tmp_path / "a.inp", unit="um"))
    size = np.array(size_m(phases)[:ndim]) * 1e6
    corners = mesh.points[mesh.cells[0].data]
    cell = size / phases.labels.shape[::-1]
    positions = (corners.mean(axis=1) / cell).astype(int)
    for phase in range(3):
        members = positions[mesh.cell_sets[f"PHASE_{phase}"][0]]
        assert np.array_equal(members[:, ::-1], np.argwhere(phases.labels == phase))
    edges = corners[:, [1, 3, 4][:ndim]] - corners[:, :1]
    assert np.linalg.det(edges) == pytest.approx(cell.prod())  # no element is inside out
    for axis, name in enumerate("XYZ"[:ndim]):
        low, high = (mesh.points[mesh.point_sets[f"{name}_{side}"]] for side in ("MIN", "MAX"))
        assert len(low) == np.count_nonzero(mesh.points[:, axis] == 0)
        assert np.allclose(high - low, size * np.eye(ndim)[axis])


def test_coarsening_keeps_the_size_and_a_thin_phase():
    labels = blobs((64, 96), (0.47, 0.06, 0.47))
    coarse = coarsen(Material(labels, np.array([0, 128, 255]), 1e-6), 4)
    assert (coarse.labels.shape, coarse.pixel_size_m) == ((16, 24), 4e-6)
    assert coarse.fractions == pytest.approx([0.47, 0.06, 0.47], abs=0.003)
    assert np.mean(coarse.labels.repeat(4, 0).repeat(4, 1) == labels) > 0.8


def test_coarsening_undoes_enlarging(phases):
    enlarged = np.kron(phases.labels, np.ones((2,) * phases.labels.ndim, np.uint8))
    assert np.array_equal(coarsen(replace(phases, labels=enlarged), 2).labels, phases.labels)


def test_impossible_exports_are_refused():
    with pytest.raises(InputError, match="divides every side: 1, 2, 5, 10"):
        check_export(Header("", (40, 70), [0, 1], [0.5, 0.5]), Exporting(["vti"], 4), 2)
    with pytest.raises(LimitError, match="Coarsen"):
        check_export(Header("", (512, 512, 512), [0, 1], [0.5, 0.5]), Exporting(["inp"]), 2)
