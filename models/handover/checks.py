"""Checks an export against the header of its image, so that a refusal needs no pixels."""

import math

from models.errors import InputError, LimitError
from models.io.export import check_coarsening
from models.io.export_abaqus import MAX_ELEMENTS
from models.requests import Electrode, Exporting, Header, Physics, check_phase, check_physics


def check_export(header: Header, exporting: Exporting, phase_count: int | None) -> None:
    """Refuse what could not be written of such a map."""
    formats, shape = set(exporting.formats), header.shape
    check_coarsening(shape, exporting.coarsen)
    elements = math.prod(shape) // exporting.coarsen ** len(shape)
    if formats & {"inp", "abaqus"} and elements > MAX_ELEMENTS:
        raise LimitError(
            f"The Abaqus mesh would have {elements:,} elements; the limit is {MAX_ELEMENTS:,}. Coarsen it."
        )
    if "abaqus" in formats and not exporting.stiffness:
        raise InputError("The format `abaqus` needs `stiffness`, for its materials. `inp` is the mesh alone.")
    check_physics(Physics(stiffness=exporting.stiffness), phase_count, len(shape))
    check_phase(exporting.boundary_phase or 0, "boundary_phase", phase_count)
    if "pybamm" in formats:
        if len(shape) < 3:
            raise InputError("The format `pybamm` needs a volume. Reconstruct one from the image.")
        if not header.pixel_size_m:
            raise InputError("The format `pybamm` needs the pixel size, for the radius of the particles.")
        electrode = exporting.electrode or Electrode()
        check_phase(max(electrode.pore_phase, electrode.active_phase or 0), "electrode", phase_count)
