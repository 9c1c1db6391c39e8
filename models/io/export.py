"""Writes phase maps in the formats of viewers and solvers.

x runs along a row, y down the rows and z through the slices, with the origin at the first pixel's
corner. Nothing is flipped. An unknown pixel size is written as 1, with no unit.
"""

import base64
import io
import math
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from models.errors import InputError
from models.io.export_abaqus import write_abaqus
from models.io.limits import describe_shape
from models.material import Material
from models.progress import Progress, no_progress

METRES_PER_UNIT = {"m": 1.0, "mm": 1e-3, "um": 1e-6, "nm": 1e-9}
VTK_BLOCK_CELLS = 2**18


def check_coarsening(shape: tuple[int, ...], factor: int) -> None:
    if any(side % factor for side in shape):
        fitting = [each for each in range(1, 65) if math.gcd(*shape) % each == 0]
        raise InputError(
            f"Coarsening by {factor} would cut the edge off {describe_shape(shape)}. "
            f"Use a factor that divides every side: {', '.join(map(str, fitting))}."
        )


def coarsen(phases: Material, factor: int) -> Material:
    """Merge blocks of `factor` pixels a side, keeping the physical size and the phase fractions.

    A majority vote would erase thin phases. So each phase, the rarest first, takes its share of the
    blocks from those that hold most of it.
    """
    if factor == 1:
        return phases
    check_coarsening(phases.shape, factor)
    shape = [side // factor for side in phases.labels.shape]
    blocks = phases.labels.reshape([size for side in shape for size in (side, factor)])
    order = np.argsort(fractions := phases.fractions, kind="stable")
    quotas = np.diff(np.rint(np.cumsum([0, *fractions[order]]) * math.prod(shape)).astype(int))
    labels = np.full(math.prod(shape), order[-1], np.uint8)
    free = np.random.default_rng(0).permutation(labels.size)  # ties must not favour one corner
    for phase, quota in zip(order[:-1], quotas[:-1], strict=True):
        held = (blocks == phase).sum(axis=tuple(range(1, blocks.ndim, 2)), dtype=np.int32).ravel()
        ranking = np.argsort(-held[free], kind="stable")
        labels[free[ranking[:quota]]] = phase
        free = np.delete(free, ranking[:quota])
    return replace(
        phases,
        labels=labels.reshape(shape),
        objects=None if phases.objects is None else _coarse_objects(phases, labels.reshape(shape), factor),
        pixel_size_m=phases.pixel_size_m and phases.pixel_size_m * factor,
        slice_spacing_m=phases.slice_spacing_m and phases.slice_spacing_m * factor,
    )


def _coarse_objects(phases: Material, labels: np.ndarray, factor: int) -> np.ndarray:
    """The object in the middle of each block, where that has the block's new phase."""
    middles = (slice(factor // 2, None, factor),) * phases.ndim
    return np.where(phases.labels[middles] == labels, np.asarray(phases.objects)[middles], 0)


def write(phases: Material, path: Path, *, unit: str = "m", progress: Progress = no_progress) -> Path:
    """Write the format that the suffix names: .tif, .npy, .vti or .inp. `unit` is for the last two."""
    progress("exporting", 0.0)
    if path.suffix == ".tif":
        _write_tiff(phases, path)
    elif path.suffix == ".npy":
        np.save(path, phases.values[phases.labels])
    elif path.suffix == ".vti":
        write_vti(phases, phases.labels, path, unit)
    elif path.suffix == ".inp":
        write_abaqus(phases, path, cell_sides(phases, unit), unit_name(phases, unit), progress)
    else:
        raise InputError(f"There is no export format {path.suffix!r}.")
    return path


def read_sample(tiff: bytes, values: np.ndarray) -> Material:
    """Read back a TIFF that `write` made from phases with these values. The scale is not read."""
    image = tifffile.imread(io.BytesIO(tiff))
    labels = np.zeros(image.shape, np.uint8)
    for value in (values := values.astype(image.dtype))[1:]:
        labels += image >= value
    return Material(labels, values)


def cell_sides(phases: Material, unit: str) -> tuple[float, float, float]:
    """A cell's extent along x, y and z."""
    if phases.pixel_size_m is None:
        return 1.0, 1.0, 1.0
    depth = (phases.labels.ndim == 3 and phases.slice_spacing_m) or phases.pixel_size_m
    width, depth = (float(f"{size / METRES_PER_UNIT[unit]:.12g}") for size in (phases.pixel_size_m, depth))
    return width, width, depth


def unit_name(phases: Material, unit: str) -> str:
    return unit if phases.pixel_size_m else "pixel"


def _write_tiff(phases: Material, path: Path) -> None:
    """The phases' own values, with ImageJ's calibration."""
    image = _for_imagej(phases.values)[phases.labels]
    width, _, depth = cell_sides(phases, "um")
    calibration: dict[str, Any] = {"unit": "um"} if phases.pixel_size_m else {}
    if calibration and image.ndim == 3:
        calibration["spacing"] = depth
    tifffile.imwrite(
        path,
        image,
        photometric="minisblack",
        description=tifffile.imagej_description(image.shape, axes="ZYX"[-image.ndim :], **calibration),
        metadata=None,
        resolution=(1 / width, 1 / width),
        resolutionunit="NONE",
    )


def _for_imagej(values: np.ndarray) -> np.ndarray:
    """The values in a pixel type that ImageJ opens, unless that would merge two of them."""
    whole = [np.dtype(kind) for kind in (np.uint8, np.uint16, np.int16)]
    with np.errstate(invalid="ignore", over="ignore"):
        if values.dtype != np.float32:
            for kind in whole if values.dtype not in whole else [values.dtype]:
                if (values.astype(kind) == values).all():
                    return values.astype(kind)
        rounded = values.astype(np.float32)
    return rounded if len(np.unique(rounded)) == len(values) else values


def write_vti(phases: Material, numbers: np.ndarray, path: Path, unit: str) -> None:
    """`numbers` as the cell array `material`. An image becomes a layer one cell thick.

    DAMASK's solver reads this XML line by line, and takes only inline data of 32 bits or more.
    """
    cells = numbers.reshape(-1)
    blocks = [
        zlib.compress(cells[start : start + VTK_BLOCK_CELLS].astype("<i4").tobytes(), 1)
        for start in range(0, cells.size, VTK_BLOCK_CELLS)
    ]
    sizes = [len(blocks), 4 * VTK_BLOCK_CELLS, 4 * (cells.size % VTK_BLOCK_CELLS), *map(len, blocks)]
    data = base64.b64encode(np.array(sizes, "<u4").tobytes()) + base64.b64encode(b"".join(blocks))
    extent = " ".join(f"0 {side}" for side in (*phases.labels.shape[::-1], 1)[:3])
    spacing = " ".join(map(str, cell_sides(phases, unit)))
    head = f"""\
<?xml version="1.0"?>
<!-- Length unit: {unit_name(phases, unit)}. Values in the image: {phases.values.tolist()} -->
<VTKFile type="ImageData" version="0.1" byte_order="LittleEndian" header_type="UInt32" \
compressor="vtkZLibDataCompressor">
<ImageData WholeExtent="{extent}" Origin="0 0 0" Spacing="{spacing}" Direction="1 0 0 0 1 0 0 0 1">
<Piece Extent="{extent}">
<CellData Scalars="material">
<DataArray type="Int32" Name="material" format="binary">
"""
    path.write_bytes(
        head.encode() + data + b"\n</DataArray>\n</CellData>\n</Piece>\n</ImageData>\n</VTKFile>\n"
    )
