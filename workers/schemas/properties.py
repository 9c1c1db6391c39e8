"""The properties that a job can solve for, and what it finds of them."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from workers.schemas.base import Options

Axis = Literal["z", "y", "x"]
Axes = Annotated[list[Axis] | None, Field(min_length=1, max_length=3, description="By default, all.")]
PhaseIndex = Annotated[int, Field(ge=0, le=7)]
PerPhase = Annotated[list[Annotated[float, Field(ge=0, le=1e30)]], Field(min_length=2, max_length=8)]
Numbers = list[float | None]

MAX_CONTRAST = 1e8
MAX_STIFFNESS_CONTRAST = 1e5  # stiffness is solved in single precision


def _check_contrast(values: list[float], name: str, most: float, nothing: str) -> None:
    positive = [value for value in values if value > 0]
    if not positive:
        raise ValueError(f"at least one of the {name} must be above 0")
    if max(positive) > most * min(positive):
        raise ValueError(f"{name} differ by more than a factor of {most:g}; give 0 for {nothing}")


class Transport(Options):
    conductivities: PerPhase = Field(
        description="A conductivity or diffusivity per phase, darkest first, in any one unit. "
        "[1, 0] gives the relative diffusivity and the tortuosity factor of the darker phase.",
    )
    axes: Axes = None
    periodic: bool = Field(False, description="Tile the material, which also gives the full tensor.")

    @model_validator(mode="after")
    def _solvable(self) -> Self:
        _check_contrast(self.conductivities, "conductivities", MAX_CONTRAST, "an insulator")
        return self


class Stiffness(Options):
    youngs_moduli: PerPhase = Field(description="One per phase, darkest first, in any one unit. 0 is a pore.")
    poisson_ratios: list[Annotated[float, Field(gt=-1, le=0.499)]] = Field(min_length=2, max_length=8)

    @model_validator(mode="after")
    def _solvable(self) -> Self:
        if len(self.youngs_moduli) != len(self.poisson_ratios):
            raise ValueError("give as many poisson_ratios as youngs_moduli: one per phase, darkest first")
        _check_contrast(self.youngs_moduli, "youngs_moduli", MAX_STIFFNESS_CONTRAST, "a pore")
        return self


class Permeability(Options):
    phase: PhaseIndex = Field(0, description="The pores. By default, the darkest phase.")
    axes: Axes = None
    periodic: bool = Field(
        False, description="Tile the material, in place of two pressures and sealed sides."
    )


class Drainage(Options):
    phase: PhaseIndex = Field(0, description="The pores. By default, the darkest phase.")
    axis: Axis | None = Field(None, description="Fluid enters at its start. By default z, or an image's y.")
    surface_tension: float = Field(0.072, gt=0, le=10, description="In N/m. By default, water's against air.")
    contact_angle: float = Field(
        0, ge=0, lt=90, description="In degrees, within the fluid that is displaced."
    )


class TriplePhaseBoundary(Options):
    phases: list[PhaseIndex] = Field([0, 1, 2], min_length=3, max_length=3)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(set(self.phases)) < 3:
            raise ValueError("give three different phases")
        return self


class Solving(BaseModel):
    transport: Transport | None = Field(None, description="Also solve for the effective conductivity.")
    stiffness: Stiffness | None = Field(None, description="Also solve for the stiffness tensor.")
    permeability: Permeability | None = Field(None, description="Also solve for the permeability.")
    drainage: Drainage | None = Field(None, description="Also find the drainage curve.")
    triple_phase_boundary: TriplePhaseBoundary | None = Field(None, description="Also find its density.")


class AxisTransport(BaseModel):
    effective: float | None = Field(description="In the unit of the conductivities.")
    relative: float | None = Field(description="Over the largest of them.")
    tortuosity: float | None
    percolates: bool
    note: str | None


class SolvedTransport(BaseModel):
    conductivities: list[float]
    shape: list[int]
    axes: dict[Axis, AxisTransport]
    periodic: bool = False
    matrix: list[Numbers] | None = Field(None, description="With `periodic`: in the order x, y, z.")


class Moduli(BaseModel):
    bulk_modulus: float | None
    shear_modulus: float | None
    youngs_modulus: float | None
    poisson_ratio: float | None


class Bounds(BaseModel):
    lower: Moduli
    upper: Moduli


class SolvedStiffness(BaseModel):
    """In the unit of the moduli. An image has the constants of plane strain."""

    shape: list[int]
    order: list[str] = Field(description="Of the matrix: xx, yy, zz, yz, xz, xy, or an image's xx, yy, xy.")
    matrix: list[Numbers] = Field(description="For engineering shear strains.")
    youngs_moduli: dict[str, float | None]
    shear_moduli: dict[str, float | None]
    poisson_ratios: dict[str, float | None] = Field(description="`xy`: along y, under a stress along x.")
    isotropic: Moduli = Field(description="Of the nearest isotropic tensor.")
    hashin_shtrikman: Bounds
    note: str | None


class AxisPermeability(BaseModel):
    effective: float | None
    millidarcy: float | None = Field(description="Null where the pixel size is unknown.")
    wall_factor: float | None = Field(description="About how much higher it is without the sealed sides.")
    percolates: bool
    note: str | None


class SolvedPermeability(BaseModel):
    phase: int
    periodic: bool
    shape: list[int]
    unit: Literal["m^2", "px^2"]
    porosity: float | None
    axes: dict[Axis, AxisPermeability]


class SolvedDrainage(BaseModel):
    phase: int
    axis: Axis
    shape: list[int]
    diameters: Numbers
    pressures: Numbers | None = Field(description="In Pa. Null where the pixel size is unknown.")
    saturations: Numbers = Field(description="The share of the pores that is not yet invaded.")
    entry_diameter: float | None = Field(description="Of the largest ball that passes right through.")
    entry_pressure: float | None
    note: str | None


class SolvedTriplePhaseBoundary(BaseModel):
    """Lengths per volume."""

    phases: list[int]
    total: float | None
    connected: float | None = Field(description="Where all three phases percolate. Null for an image.")
    voxel_edge_length: float | None


class Solved(BaseModel):
    transport: SolvedTransport | None = None
    stiffness: SolvedStiffness | None = None
    permeability: SolvedPermeability | None = None
    drainage: SolvedDrainage | None = None
    triple_phase_boundary: SolvedTriplePhaseBoundary | None = None
