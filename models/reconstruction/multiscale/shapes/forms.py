"""The forms that a body can have."""

from typing import Literal, NamedTuple

from models.reconstruction.multiscale.shapes.stamping import BALL, BOX, CAPSULE, CYLINDER

Form = Literal["ellipsoid", "capsule", "cylinder", "box", "polyhedron", "beads"]


class Solid(NamedTuple):
    norm: int
    bulk: float  # the volume, where the semi-axes are one
    names: tuple[str, str, str]  # when flat, even and long
    cuts: int = 0  # random corners that are cut off

    def volume(self, aspect: float) -> float:
        """With a radius of one."""
        return self.bulk * (aspect - (self.norm == CAPSULE) / 3)


SOLIDS: dict[Form, Solid] = {
    "ellipsoid": Solid(BALL, 4.19, ("flat ellipsoids", "spheres", "long ellipsoids")),
    "capsule": Solid(CAPSULE, 6.28, ("spheres", "spheres", "rounded rods")),
    "cylinder": Solid(CYLINDER, 6.28, ("discs", "cylinders", "rods")),
    "box": Solid(BOX, 8.0, ("plates", "cubes", "bars")),
    "polyhedron": Solid(BOX, 6.0, ("angular flakes", "angular grains", "angular splinters"), cuts=8),
    "beads": Solid(BALL, 5.1, ("beads", "beads", "chains of beads")),
}
