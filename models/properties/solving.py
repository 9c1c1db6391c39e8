"""Solves the properties that a job asks for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from models.labels import IGNORED
from models.material import Material
from models.progress import Progress, no_progress, portion
from models.properties.drainage import Drainage, solve_drainage
from models.properties.fields import FieldSlice
from models.properties.permeability import Permeability, solve_permeability
from models.properties.stiffness import Stiffness, solve_stiffness
from models.properties.transport import Transport, solve_transport
from models.properties.triple_lines import TriplePhaseBoundary, solve_triple_lines
from models.requests import Physics

SOLVERS: dict[str, Callable[[Material, Any, Progress], tuple[Any, FieldSlice | None]]] = {
    "transport": solve_transport,
    "stiffness": solve_stiffness,
    "permeability": solve_permeability,
    "drainage": solve_drainage,
    "triple_phase_boundary": solve_triple_lines,
}


@dataclass(frozen=True, kw_only=True)
class Solutions:
    """One field for each of `Physics`. It is None where it was not asked for, or does not apply."""

    transport: Transport | None = None
    stiffness: Stiffness | None = None
    permeability: Permeability | None = None
    drainage: Drainage | None = None
    triple_phase_boundary: TriplePhaseBoundary | None = None

    @property
    def notes(self) -> list[str]:
        """Why values are 0, or missing."""
        solved = [getattr(self, name) for name in SOLVERS]
        parts = [part for each in solved for part in (each, *getattr(each, "axes", {}).values())]
        return list(dict.fromkeys(note for part in parts if (note := getattr(part, "note", None))))


UNSOLVED = Solutions()


@dataclass(frozen=True)
class Solved:
    solutions: Solutions = UNSOLVED
    fields: Mapping[str, FieldSlice] = field(default_factory=dict)


def is_solvable(material: Material) -> bool:
    """Nothing can be solved through pixels that are left out."""
    return not (material.masked and (material.labels == IGNORED).any())


def solve(material: Material, physics: Physics, progress: Progress = no_progress) -> Solved:
    asked = physics.suiting(material.ndim).asked if is_solvable(material) else {}
    solutions, fields = {}, {}
    for done, (name, request) in enumerate(asked.items()):
        step = portion(progress, done / len(asked), (done + 1) / len(asked))
        solutions[name], shown = SOLVERS[name](material, request, step)
        if shown:
            fields[name] = shown
    return Solved(Solutions(**solutions), fields)
