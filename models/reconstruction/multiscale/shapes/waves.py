"""A random field, as in a spinodal blend or a porous glass."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import ClassVar

import numpy as np
from scipy import fft

from models.reconstruction.multiscale.shapes.model import Model, Span, periodic_box, stretch_along

# Wave numbers over their root mean square. No smooth spectrum reaches further.
_TABLE = np.linspace(0, 4, 256)
_FINER = 3.0 ** np.arange(3)  # how much shorter each set of a rough field's waves is


@dataclass(frozen=True, kw_only=True)
class Waves(Model):
    SPANS: ClassVar[Mapping[str, Span]] = {
        "order": Span(0.1, 100, 0.7, logarithmic=True),
        "roughness": Span(0.05, 0.9, 0.08),
        "texture": Span(1 / 5, 5, 0.15, logarithmic=True),
    }

    order: float = 1.0
    """The spectrum is k^order exp(-k^2). Near 0 that is blurred noise, and more leaves one wavelength."""
    roughness: float = 0.0
    """The amplitude of waves that are a third as long, and its square that of those a ninth as long."""
    sheets: bool = False
    """The phase lies along the field's zeros, and not in its troughs."""

    def free(self) -> list[str]:
        return [name for name in super().free() if name != "roughness" or self.roughness]

    @property
    def _spacing(self) -> float:
        """The wavelength."""
        return self.size * (0.6 / self.fraction if self.sheets else 1.2 / self.fraction**0.5)

    def depth(self, shape: tuple[int, int, int], periodic: bool, rng: np.random.Generator) -> np.ndarray:
        box = periodic_box(shape, periodic, 2 * self._spacing)[shape[0] == 1 :]
        sides = [side if periodic else fft.next_fast_len(side, real=True) for side in box.tolist()]
        steps = np.ix_(*map(fft.fftfreq, sides[:-1]), fft.rfftfreq(sides[-1]))
        metric = stretch_along(self.axis, 1 / self.texture)[-len(sides) :, -len(sides) :] * self._spacing
        stretched = (np.float32(sum(map(np.multiply, row, steps, strict=True))) for row in metric)
        numbers = np.sqrt(reduce(np.add, map(np.square, stretched)))
        spectrum = fft.rfftn(rng.standard_normal(sides, np.float32))
        amplitudes = np.sqrt(self._power(len(sides)), dtype=np.float32)
        spectrum *= amplitudes[np.minimum(numbers / _TABLE[1] + 0.5, len(amplitudes) - 1).astype(np.uint16)]
        field = fft.irfftn(spectrum, sides, overwrite_x=True)[tuple(map(slice, shape[-len(sides) :]))]
        return (np.abs(field) if self.sheets else field).reshape(shape)

    def _power(self, ndim: int) -> np.ndarray:
        """At multiples of the table's step. A section's spectrum is the volume's, summed along the normal."""
        squares = _TABLE[:, None] ** 2 + (_TABLE**2 if ndim == 2 else 0)
        smooth = (squares ** (self.order / 2) * np.exp(-(self.order + 3) / 2 * (squares - 1))).sum(1)
        numbers = np.arange(_FINER[-1] * len(_TABLE)) * _TABLE[1]
        parts = [np.interp(numbers / finer, _TABLE, smooth, right=0) / finer**ndim for finer in _FINER]
        return self.roughness ** (2 * np.arange(len(_FINER))) @ parts

    def described(self, shape: tuple[int, ...]) -> dict[str, object]:
        kind = ("rough " if self.roughness else "smooth ") + ("sheets" if self.sheets else "domains")
        return {
            "kind": kind,
            "summary": f"{kind.capitalize()} with a wavelength of {self._spacing:.3g} px",
            "wavelength_px": round(self._spacing, 2),
        }
