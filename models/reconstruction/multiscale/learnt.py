"""What was learnt from references, and its stored form."""

import io
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from models.errors import InputError
from models.reconstruction.multiscale.nets.dense import Net
from models.reconstruction.multiscale.nets.roles import Role
from models.reconstruction.multiscale.recipe import Recipe
from models.reconstruction.multiscale.shapes.walls import Walls

FORMAT_VERSION = 2
ANY_PLANE = "plane"
VOLUME = "volume"
NORMALS = ("z", "y", "x")


@dataclass(frozen=True, eq=False)
class Learnt:
    """Nets and reference slices, by view: `plane`, the normal of a slice (`z`, `y`, `x`), or `volume`.

    The slices only supply the statistics that smoothing steers to. No sampler reads their pixels.
    """

    fractions: np.ndarray
    levels: int
    feature_radius: float
    walls: Walls | None
    nets: dict[str, dict[Role, Net]]
    slices: dict[str, list[np.ndarray]]
    cubes: np.ndarray  # (levels, tracked phases, 256) shares of 3D patterns; empty without a volume
    recipes: dict[str, Recipe] = field(default_factory=dict)  # those chosen so far, by the name of the plan
    plans: dict[Any, Any] = field(default_factory=dict, repr=False)  # what samples of one request share

    @property
    def phase_count(self) -> int:
        return len(self.fractions)

    def summary(self) -> dict[str, object]:
        """The settings that were chosen from the reference."""
        nets = [net for view in self.nets.values() for net in view.values()]
        return {
            "levels": self.levels,
            "feature_radius_px": round(self.feature_radius, 2),
            "closed_cells": self.walls is not None,
            "views": list(self.nets),
            "nets": len(nets),
            "weights": sum(array.size for net in nets for array in net),
        }

    def to_bytes(self) -> bytes:
        """A NumPy .npz of plain arrays, described by the JSON text in its `header`."""
        header = {
            "format": FORMAT_VERSION,
            "fractions": self.fractions.tolist(),
            "levels": self.levels,
            "correlation_length": self.feature_radius,
            "walls": self.walls,
            "recipes": {name: recipe.to_json() for name, recipe in self.recipes.items()},
            "nets": {view: list(nets) for view, nets in self.nets.items()},
            "slices": {view: len(images) for view, images in self.slices.items()},
        }
        arrays: dict[str, Any] = {"header": json.dumps(header), "cubes": self.cubes}
        for view, nets in self.nets.items():
            for number, net in enumerate(nets.values()):
                arrays |= {f"net.{view}.{number}.{name}": array for name, array in net._asdict().items()}
        for view, images in self.slices.items():
            arrays |= {f"slice.{view}.{number}": image for number, image in enumerate(images)}
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Learnt:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            header = json.loads(str(arrays["header"]))
            if header["format"] > FORMAT_VERSION:
                raise InputError(
                    f"This generator has format {header['format']}, and this release reads formats up to "
                    f"{FORMAT_VERSION}. Upgrade Mesoforge to use it."
                )
            nets = {
                view: {
                    Role(*role): Net(*(arrays[f"net.{view}.{number}.{name}"] for name in Net._fields))
                    for number, role in enumerate(roles)
                }
                for view, roles in header["nets"].items()
            }
            slices = {
                view: [arrays[f"slice.{view}.{number}"] for number in range(count)]
                for view, count in header["slices"].items()
            }
            cubes = arrays["cubes"]
        walls = Walls(*header["walls"]) if header["walls"] else None
        return cls(
            np.array(header["fractions"]),
            header["levels"],
            header["correlation_length"],
            walls,
            nets,
            slices,
            cubes,
            {name: Recipe.from_json(stored) for name, stored in header.get("recipes", {}).items()},
        )
