"""Each export is run in the program that it is for."""

import json
import os
import re
import subprocess

import damask
import numpy as np
import pytest

from models.handover.writing import write_format
from models.progress import no_progress
from models.properties.conduction import conduct
from models.properties.stiffness import solve_stiffness
from models.requests import Elasticity, Electrode, Exporting
from tests.support.install_tools import solver
from tests.support.micrographs import blobs, labelled


def written(material, kind, folder, **options):
    return list(write_format(material, kind, Exporting([kind], **options), folder, "sample", no_progress))


def run(name, folder, *arguments):
    if not solver(name).exists():
        pytest.skip(f"conda-forge has no {name} for this platform")
    settings = {**os.environ, "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [solver(name), *arguments], cwd=folder, env=settings, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


@pytest.mark.parametrize(("shape", "moduli"), [((8, 10, 12), (0, 2e5)), ((20, 24), (7e4, 4e5))])
def test_calculix_solves_the_deck_to_our_own_stiffness(shape, moduli, tmp_path):
    material = labelled(blobs(shape, (0.3, 0.7), size=1.2), pixel_size_m=2e-6, slice_spacing_m=3e-6)
    elasticity = Elasticity(moduli, [0.33, 0.2])
    (deck,) = written(material, "abaqus", tmp_path, unit="mm", stiffness=elasticity)
    run("ccx", tmp_path, deck.stem)

    volume = float(re.search(r"STRAINS / (\S+)", deck.read_text())[1])
    rows = re.findall(r"^ +\d+((?: +\S+E[-+]\d+){3})", deck.with_suffix(".dat").read_text(), re.MULTILINE)
    stresses = np.array([row.split() for row in rows], float).reshape(-1, 6) / volume
    ours = np.array(solve_stiffness(material, elasticity)[0].matrix)
    theirs = stresses[:, slice(None) if len(shape) == 3 else [0, 1, 5]] / 1e-3
    assert theirs == pytest.approx(ours, abs=2e-3 * ours.max())


def test_damask_pulls_the_grains_to_about_our_modulus(tmp_path):
    material = labelled(blobs((12, 14, 16), size=1.2), pixel_size_m=1e-6, slice_spacing_m=1e-6)
    elasticity = Elasticity([70e9, 140e9], [0.3, 0.3])
    grid, materials, load = written(material, "damask", tmp_path, stiffness=elasticity)
    run("DAMASK_grid", tmp_path, "--geom", grid.name, "--load", load.name, "--material", materials.name)

    stress = damask.Result(next(tmp_path.glob("*.hdf5"))).view(increments=-1).place("P")[:, 0, 0].mean()
    assert stress / 1e-3 == pytest.approx(
        solve_stiffness(material, elasticity)[0].youngs_moduli["x"], rel=0.02
    )
    assert "RANDOM" in materials.read_text().splitlines()[0]


def test_damask_grains_join_across_a_periodic_edge_and_absorb_their_boundaries(tmp_path):
    rows, columns = np.indices((24, 36))
    cells = ((rows % 12 != 5) & (columns % 12 != 5)).astype(np.uint8)
    grid, materials, _ = written(labelled(cells, periodic=True), "damask", tmp_path, boundary_phase=0)
    numbers, listed = damask.GeomGrid.load(grid).material, damask.ConfigMaterial.load(materials)

    assert np.bincount(numbers.ravel()) == pytest.approx([144] * 6, abs=25)
    assert listed.is_valid and listed.is_complete and list(listed["phase"]) == ["phase_1"]
    assert len({tuple(each["constituents"][0]["O"]) for each in listed["material"]}) == 6


@pytest.mark.parametrize("side", ["positive", "negative"])
def test_pybamm_discharges_a_cell_with_our_transport_and_surface(side, tmp_path, monkeypatch):
    monkeypatch.setenv("PYBAMM_DISABLE_TELEMETRY", "true")
    import pybamm

    material = labelled(
        blobs((24, 24, 24), (0.35, 0.1, 0.55), size=2), 3, pixel_size_m=1e-6, slice_spacing_m=1e-6
    )
    (file,) = written(material, "pybamm", tmp_path, electrode=Electrode(side))
    ours, values = json.loads(file.read_text()), pybamm.ParameterValues("Chen2020")
    values.update(ours)
    solution = pybamm.Simulation(pybamm.lithium_ion.DFN(), parameter_values=values).solve([0, 60])

    def theirs(name):
        return solution[f"X-averaged {side} {name}"].entries[0]

    assert solution["Voltage [V]"].entries[-1] < solution["Voltage [V]"].entries[0]
    assert theirs("electrolyte transport efficiency") == pytest.approx(conduct(material, [1, 0, 0], 0)[0])
    assert theirs("electrode transport efficiency") == pytest.approx(conduct(material, [0, 1, 1], 0)[0])
    area = "electrode surface area to volume ratio [m-1]"
    assert theirs(area) == pytest.approx(ours[f"{side.capitalize()} {area}"])
