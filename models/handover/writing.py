"""Writes a material in each format that an export asks for. Some take more than a change of layout."""

import json
from collections.abc import Iterator
from pathlib import Path

from models.handover import damask
from models.handover.abaqus import append_deck
from models.handover.pybamm import electrode_parameters
from models.io import export
from models.io.export_abaqus import write_abaqus
from models.material import Material
from models.progress import Progress
from models.requests import Electrode, Exporting


def write_format(
    phases: Material, kind: str, exporting: Exporting, folder: Path, stem: str, progress: Progress
) -> Iterator[Path]:
    unit, path = exporting.unit, folder / stem
    progress("exporting", 0.0)
    if kind == "damask":
        numbers, kinds = damask.number_grains(phases, exporting.boundary_phase)
        export.write_vti(phases, numbers, grid := path.with_suffix(".grains.vti"), unit)
        yield grid
        yield _text(path, ".material.yaml", damask.material_file(kinds, exporting.stiffness))
        yield _text(path, ".load.yaml", damask.LOAD)
    elif kind == "abaqus" and exporting.stiffness:
        deck, sides = path.with_suffix(".periodic.inp"), export.cell_sides(phases, unit)
        write_abaqus(phases, deck, sides, export.unit_name(phases, unit), progress, flat_type="CPE4")
        append_deck(phases, deck, sides, exporting.stiffness)
        yield deck
    elif kind == "pybamm":
        parameters = electrode_parameters(phases, exporting.electrode or Electrode(), progress)
        yield _text(path, ".pybamm.json", json.dumps(parameters, indent=2) + "\n")
    else:
        yield export.write(phases, path.with_suffix(f".{kind}"), unit=unit, progress=progress)


def _text(path: Path, suffix: str, text: str) -> Path:
    (path := path.with_suffix(suffix)).write_text(text, encoding="utf-8")
    return path
