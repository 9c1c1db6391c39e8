"""The one table of measures and properties.

Verdicts, metrics.json, the CSV, the report, the command line and the page all follow from it, in its order.
"""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from models.descriptors import morphology
from models.descriptors.counts import Counts, ratio
from models.descriptors.summary import Numbers, number
from models.material import Material
from models.properties.solving import Solutions

Group = Literal["outlines", "objects", "arrangement", "connectivity", "statistics", "properties"]
Role = Literal["independent", "chose", "steered"]
"""Whether the sampler knows nothing of a measure, chooses its start or settings by it, or steers to it."""

AXES, PLANES = ("x", "y", "z"), ("xy", "xz", "yz")


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    _: KW_ONLY
    group: Group
    role: Role | None = None
    """None for a measure that is reported, and gets no verdict."""
    follows_fractions: bool = True
    """It changes with the phase fractions, so it is not compared when others are asked for."""
    unit: str | None = None
    """`{length}` stands for m or px, and "" for a pure number. None for what is no single number."""
    column: str | None = None
    """Its name in metrics.csv, where that is not `name`."""
    phrases: tuple[str, str] | None = None
    """What to say of a sample in which it is lower, and higher. `{of}` stands for " of" and the phase."""
    differs_above: float = 5.0
    """In standard errors. Less fails more wrong samples outright, and more real pieces with them."""
    of_interface: bool = False
    """With two phases, it is the same for both."""

    @property
    def power(self) -> int:
        """Of length in its unit, such as -2 for `1/{length}^2`."""
        before, length, after = (self.unit or "").partition("{length}")
        return (-1 if before else 1) * int(after[1:] or 1) if length else 0

    def unit_in(self, length_unit: str) -> str:
        return (self.unit or "").format(length=length_unit)

    def column_name(self, length_unit: str) -> str:
        suffix = f"_{'per_' * (self.power < 0)}{length_unit}{abs(self.power) if self.power**2 > 1 else ''}"
        return (self.column or self.name) + (suffix if self.power else "")

    def scale(self, material: Material) -> float:
        """From pixels to the unit."""
        return (material.pixel_size_m or 1.0) ** self.power


@dataclass(frozen=True)
class Statistic(Measure):
    """A function of the counts, in pixels, with the phase as its first axis."""

    function: Callable[[Counts], np.ndarray]
    _: KW_ONLY
    first_lag: int | None = None
    """For a curve: the lag at which its last axis starts."""

    def up_to(self, counts: Counts, lag: int) -> np.ndarray:
        values = self.function(counts)
        return values if self.first_lag is None else values[..., : lag + 1 - self.first_lag]


@dataclass(frozen=True)
class Shape(Measure):
    """The mean of readings in sections. It is measured only where two materials are compared."""

    function: Callable[[morphology.Morphology], morphology.Readings]


@dataclass(frozen=True)
class Property(Measure):
    """A function of one solver's solution, with a value for each of `labels` that was solved."""

    solver: str
    function: Callable[[Any], Mapping[str, float | None]]
    _: KW_ONLY
    group: Group = "properties"
    labels: tuple[str, ...] = AXES
    estimate: str | None = None
    """The name under which its mean gets an interval."""
    inverse_of: str | None = None
    """The estimate whose interval it takes, turned over."""
    understated_by: Callable[[Any], Mapping[str, float | None]] | None = None
    """The factor by which the boundary conditions may lower it."""

    def values(self, solved: Solutions) -> dict[str, float | None]:
        solution = getattr(solved, self.solver)
        return dict(self.function(solution)) if solution else {}


def _by_axis(field: str) -> Callable[[Any], dict[str, float | None]]:
    return lambda solution: {axis: getattr(along, field) for axis, along in solution.axes.items()}


def _either(phrase: str, lower: str = "less", higher: str = "more") -> tuple[str, str]:
    return phrase.replace("*", lower), phrase.replace("*", higher)


# fmt: off
OUTLINES = Measure("outlines", "outlines told apart", group="outlines", role="chose", unit="",
                   differs_above=4.0, of_interface=True, phrases=_either("outlines{of} turn differently"))
MEASURES: tuple[Measure, ...] = (
    OUTLINES,
    Shape("edge_straightness", "edge straightness", morphology.edge_straightness,
          group="outlines", role="chose", unit="", of_interface=True,
          phrases=_either("edges{of} are *", "less straight", "straighter")),
    Shape("edge_roughness", "edge roughness", morphology.edge_roughness,
          group="outlines", role="chose", unit="", of_interface=True,
          phrases=_either("edges{of} are *", "smoother", "rougher")),
    Shape("sharp_turns", "sharp turns", morphology.sharp_turns,
          group="outlines", role="chose", unit="", of_interface=True,
          phrases=_either("edges{of} have * sharp turns", "fewer")),
    Shape("object_elongation", "object elongation", morphology.object_elongation,
          group="objects", role="independent", unit="", phrases=_either("objects{of} are * elongated")),
    Shape("object_compactness", "object compactness", morphology.object_compactness,
          group="objects", role="independent", unit="",
          phrases=_either("objects{of} are * bent or branched", "more", "less")),
    Shape("object_size", "object size", morphology.object_size,
          group="objects", role="chose", phrases=_either("objects{of} are *", "smaller", "larger")),
    Shape("object_size_spread", "spread of object sizes", morphology.object_size_spread,
          group="objects", role="chose", unit="", phrases=_either("objects{of} vary * in size")),
    Statistic("pore_sizes", "pore sizes", lambda counts: counts.pore_shares.cumsum(axis=-1),
              group="objects", role="independent",
              phrases=_either("regions{of} are *", "thicker", "thinner")),
    Statistic("mean_pore_diameter", "mean pore diameter", lambda counts: counts.mean_pore_diameter,
              group="objects", unit="{length}"),
    Shape("alignment", "alignment of neighbours", lambda found: found.alignment,
          group="arrangement", role="independent", unit="", of_interface=True,
          phrases=_either("neighbouring features{of} are * aligned")),
    Shape("object_spacing", "evenness of spacing", morphology.object_spacing,
          group="arrangement", role="independent", unit="",
          phrases=_either("objects{of} are * evenly spaced")),
    Statistic("cluster_function", "cluster function", lambda counts: counts.cluster_function,
              group="connectivity", role="independent", first_lag=0,
              phrases=_either("clusters{of} reach *", "less far", "further")),
    Statistic("percolation", "percolation", lambda counts: counts.spans / counts.images,
              group="connectivity", role="independent",
              phrases=_either("clusters{of} * often span the image")),
    Statistic("phase_fraction", "phase fraction", lambda counts: counts.fractions,
              group="statistics", role="steered", unit="", column="fraction",
              phrases=_either("the fraction{of} is *", "lower", "higher")),
    Statistic("s2", "directional S2", lambda counts: counts.correlation[..., 1:],
              group="statistics", role="steered", first_lag=1, of_interface=True,
              phrases=_either("S2{of} differs in some directions")),
    Statistic("radial_s2", "radial S2", lambda counts: counts.radial_correlation[..., 1:],
              group="statistics", role="steered", first_lag=1, of_interface=True,
              phrases=_either("S2{of} falls off *", "sooner", "later")),
    Statistic("lineal_path", "lineal path", lambda counts: counts.lineal_path,
              group="statistics", role="steered", first_lag=0,
              phrases=_either("the lineal path{of} is *", "lower", "higher")),
    Statistic("chord_lengths", "chord lengths", lambda counts: counts.chord_shares.cumsum(axis=-1),
              group="statistics", role="steered", first_lag=1,
              phrases=_either("chords{of} are *", "longer", "shorter")),
    Statistic("interface_density", "interface density", lambda counts: counts.interface_density,
              group="statistics", role="steered", unit="1/{length}", of_interface=True,
              phrases=_either("there is * interface{of}")),
    Statistic("heterogeneity", "heterogeneity", lambda counts: counts.heterogeneity,
              group="statistics", role="steered", unit="", of_interface=True,
              phrases=_either("there is * interface{of}")),
    Statistic("cluster_count", "cluster count",
              lambda counts: ratio((counts.clusters + counts.enclosed) / 2, counts.pixels),
              group="statistics", role="steered", phrases=_either("there are * clusters{of}", "fewer")),
    Property("effective_conductivity", "effective conductivity", "transport", _by_axis("effective"),
             unit="as the conductivities", estimate="conductivity"),
    Property("tortuosity", "tortuosity factor", "transport", _by_axis("tortuosity"),
             unit="", estimate="tortuosity", inverse_of="conductivity"),
    Property("youngs_modulus", "Young's modulus", "stiffness", lambda found: found.youngs_moduli,
             unit="as the moduli", estimate="youngs_modulus"),
    Property("shear_modulus", "shear modulus", "stiffness", lambda found: found.shear_moduli,
             unit="as the moduli", labels=PLANES, estimate="shear_modulus"),
    Property("bulk_modulus", "bulk modulus", "stiffness", lambda found: {"all": found.isotropic.bulk_modulus},
             unit="as the moduli", labels=("all",), estimate="bulk_modulus"),
    Property("poisson_ratio", "Poisson's ratio", "stiffness", lambda found: found.poisson_ratios,
             unit="", labels=PLANES),
    Property("permeability", "permeability", "permeability", _by_axis("effective"),
             unit="{length}^2", estimate="permeability", understated_by=_by_axis("wall_factor")),
    Property("entry_diameter", "entry diameter", "drainage", lambda found: {found.axis: found.entry_diameter},
             unit="{length}"),
    Property("entry_pressure", "entry pressure", "drainage", lambda found: {found.axis: found.entry_pressure},
             unit="Pa"),
    Property("triple_phase_boundary", "triple-phase boundary", "triple_phase_boundary",
             lambda found: {"total": found.total, "connected": found.connected},
             unit="1/{length}^2", labels=("total", "connected")),
)
# fmt: on
BY_NAME = {row.name: row for row in MEASURES}
PROPERTIES = tuple(row for row in MEASURES if isinstance(row, Property))


def phrase(row: Measure, deviation: float, phase: str | None) -> str:
    """What differs, in words. `deviation` is negative where the sample's value is the lower."""
    phrases = row.phrases or _either(f"the {row.title}{{of}} is *", "lower", "higher")
    return phrases[int(deviation > 0)].format(of="" if phase is None else f" of {phase}")


def evaluate(material: Material, counts: Counts, solved: Solutions) -> dict[str, Numbers]:
    """Each single-number measure, per phase or, for a property, for each of its labels."""
    found: dict[str, Numbers] = {}
    for row in MEASURES:
        if isinstance(row, Statistic) and row.unit is not None:
            found[row.name] = [number(value) for value in row.function(counts) * row.scale(material)]
        elif isinstance(row, Property) and (values := row.values(solved)):
            found[row.name] = [values.get(label) for label in row.labels]
    return found
