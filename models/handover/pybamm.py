"""What a porous-electrode model needs of a volume, under PyBaMM's names."""

import math

import numpy as np

from models.errors import InputError
from models.material import Material
from models.progress import Progress, no_progress, portion
from models.properties.conduction import conduct
from models.requests import Electrode


def electrode_parameters(
    material: Material, electrode: Electrode, progress: Progress = no_progress
) -> dict[str, float]:
    """The radius is that of spheres with the active phase's volume and surface, as PyBaMM relates them."""
    pores = np.arange(material.phase_count) == electrode.pore_phase
    active = electrode.active_phase
    if active is None:
        active = int(np.where(pores, -1, material.fractions).argmax())
    porosity, loading = (float(material.fractions[phase]) for phase in (electrode.pore_phase, active))
    if not loading:
        raise InputError(
            f"There is no active material: the volume has none of {material.phase_names[active]}."
        )
    exponents = []
    for done, (name, conducts) in enumerate((("pores", pores), ("solid", ~pores))):
        step = portion(progress, done / 2, (done + 1) / 2)
        if not (
            relative := conduct(material, conducts.tolist(), "zyx".index(electrode.axis), progress=step)[0]
        ):
            raise InputError(
                f"There is no path through the {name} along {electrode.axis}, and so no Bruggeman exponent. "
                "Check `pore_phase` and `axis`, or take a larger volume."
            )
        exponents.append(math.log(relative))
    own, steps = material.labels == active, np.multiply(material.spacing, material.pixel_size_m or 1)
    area = 2 * float(np.mean([np.diff(own, axis=axis).mean() / step for axis, step in enumerate(steps)]))
    side = electrode.side.capitalize()
    return {
        f"{side} electrode porosity": porosity,
        f"{side} electrode active material volume fraction": loading,
        f"{side} electrode Bruggeman coefficient (electrolyte)": exponents[0] / math.log(porosity),
        f"{side} electrode Bruggeman coefficient (electrode)": exponents[1] / math.log(1 - porosity),
        f"{side} particle radius [m]": 3 * loading / area,
        f"{side} electrode surface area to volume ratio [m-1]": area,
    }
