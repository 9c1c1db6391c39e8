"""What each model of a material's geometry offers, and the cut that turns its depth into phases."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.special import ndtri

UNREACHED = np.float32(1e6)
"""The depth of a cell that is far from every object."""


class Span(NamedTuple):
    """The values that a fit may give a parameter, and the step with which it begins to search."""

    low: float
    high: float
    step: float
    logarithmic: bool = False


@dataclass(frozen=True, kw_only=True)
class Model:
    """A random structure of one phase in the other. Lengths are in pixels, and vectors are (z, y, x)."""

    SPANS: ClassVar[Mapping[str, Span]]

    phase: int
    fraction: float
    size: float
    """Scales the whole structure. It is near the mean length of a chord through the phase."""
    texture: float = 1.0
    """How strongly `axis` is preferred. 1 is isotropic."""
    axis: tuple[float, float, float] = (0.0, 1.0, 0.0)

    def depth(self, shape: tuple[int, int, int], periodic: bool, rng: np.random.Generator) -> np.ndarray:
        """A float32 field that is lowest inside the phase. A shape of depth one is a section."""
        raise NotImplementedError

    def described(self, shape: tuple[int, ...]) -> dict[str, object]:
        """Its `kind`, a `summary` sentence and its sizes, for a sample of this shape."""
        raise NotImplementedError

    @property
    def is_rare(self) -> bool:
        """Whether it explains few real materials, though it can come near many."""
        return False

    @property
    def encloses(self) -> bool:
        """Whether its phase lies in walls that close around pieces of the other."""
        return False

    def loosely_fitted(self) -> Self:
        """With the usual values of parameters that only a close fit could have told."""
        return self

    def free(self) -> list[str]:
        """The parameters that a fit varies."""
        return [name for name in self.SPANS if name != "texture" or self.texture != 1]

    def span(self, name: str) -> Span:
        return self.SPANS[name]

    def simplified(self, steps: float) -> Self:
        """With the parameters within `steps` of a plain value set to it. A search only wanders there."""
        plain: dict[str, Any] = {
            name: float(span.logarithmic)
            for name, span in self.SPANS.items()
            if name in self.free() and span.low <= span.logarithmic
            if abs(np.log(getattr(self, name)) if span.logarithmic else getattr(self, name))
            < steps * span.step
        }
        return replace(self, **plain)

    def at_fraction(self, fraction: float) -> Self:
        """With another fraction, at the same length scale. No model has none of a phase."""
        return self._resized(replace(self, fraction=float(np.clip(fraction, 1e-4, 1 - 1e-4))))

    def _resized(self, moved: Self) -> Self:
        """`moved` differs from this model in its fraction alone, and gets this one's spacing."""
        return replace(moved, size=self.size * self._spacing / moved._spacing)

    @property
    def _spacing(self) -> float:
        """The length that stays when the fraction changes."""
        raise NotImplementedError

    def draw(self, shape: tuple[int, ...], periodic: bool, rng: np.random.Generator) -> np.ndarray:
        """Labels with the model's fraction, unless too few objects fell in so small a sample."""
        depth, height, width = (1, *shape)[-3:]
        field = self.depth((depth, height, width), periodic, rng).reshape(shape)
        count = min(round(self.fraction * field.size), field.size - 1)
        inside = field < np.partition(field, count, axis=None)[count]
        return (inside if self.phase else ~inside).view(np.uint8)


def periodic_box(shape: tuple[int, int, int], periodic: bool, margin: float) -> np.ndarray:
    """The box that a model repeats in. A margin keeps a sample's far faces from continuing each other."""
    return np.array([side if periodic and side > 1 else side + int(np.ceil(margin)) for side in shape])


def stretch_along(axis: tuple[float, float, float], factor: float) -> np.ndarray:
    """The matrix that lengthens `axis` by a factor and keeps volumes."""
    return (np.eye(3) + (factor - 1) * np.outer(axis, axis)) / np.cbrt(factor)


def log_normal_sizes(count: int, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Sizes with a mean cube of one. They are stratified, so that even a few have the whole spread."""
    shares = (rng.permutation(count) + rng.random(count)) / count
    # The far tails would hold single giants, which no section can vouch for.
    sizes = np.exp(spread * ndtri(0.005 + 0.985 * shares))
    return sizes / np.cbrt(np.mean(sizes**3))
