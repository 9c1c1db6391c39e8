"""How samples of one kind are drawn, as trials chose it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from models.reconstruction.multiscale.shapes.bodies import Bodies
from models.reconstruction.multiscale.shapes.cells import Cells
from models.reconstruction.multiscale.shapes.model import Model
from models.reconstruction.multiscale.shapes.waves import Waves

_FAMILIES: dict[str, type[Model]] = {family.__name__: family for family in (Bodies, Cells, Waves)}


@dataclass(frozen=True)
class Recipe:
    model: Model | None = None
    """Stands in for the causal nets on every level."""
    exact: bool = False
    """The model's outlines are the reference's, so smoothing could only spoil them."""

    def to_json(self) -> dict[str, object]:
        return asdict(self) | {"family": type(self.model).__name__}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        given = stored["model"]
        model = given and _FAMILIES[stored["family"]](**given | {"axis": tuple(given["axis"])})
        return cls(model, stored["exact"])
