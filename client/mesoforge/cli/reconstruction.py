"""The commands that reconstruct, study and export."""

import argparse
import re
from typing import Any

from mesoforge._client import Client
from mesoforge._files import is_id
from mesoforge.cli.arguments import (
    add_job_options,
    add_numbers,
    add_output,
    connect,
    define,
    given,
    job_options,
    path_or_id,
)
from mesoforge.cli.descriptions import add_report_formats
from mesoforge.cli.images import add_image_options, load
from mesoforge.cli.output import check_output, report_job, table
from mesoforge.cli.properties import (
    add_elastic_constants,
    add_properties,
    property_options,
    property_rows,
    stiffness_option,
    study_lines,
)
from mesoforge.cli.surveys import add_measures, measure_options

FORMATS = ("tif", "npy", "vti", "inp", "damask", "abaqus", "pybamm")

SAMPLING_OPTIONS = (
    "method",
    "shape",
    "count",
    "seed",
    "periodic",
    "scatter",
    "phase_fractions",
    "through_thickness",
    "report_formats",
)


def reconstruct(parser: argparse.ArgumentParser) -> None:
    """Make new microstructures with the statistics of a micrograph."""
    _add_sampling(parser, "how many samples (default: 1)")
    parser.add_argument(
        "--fill", type=path_or_id, metavar="MASK", help="keep IMAGE, and replace what is white in MASK"
    )
    parser.add_argument("--extend", action="store_true", help="keep IMAGE, and grow it to --shape")
    add_numbers(parser, "--offset", int, "N", "where the kept image starts (default: centred)")
    add_measures(parser)
    define(parser, _reconstruct)


def study(parser: argparse.ArgumentParser) -> None:
    """Follow a property over the size, the resolution or the phase fractions of samples."""
    _add_sampling(parser, "samples for each value (default: 5)")
    varied = parser.add_mutually_exclusive_group(required=True)
    varied.add_argument(
        "--vary-shape", nargs="+", type=_sides, metavar="SHAPE", help="as in 32x32x32 64x64x64"
    )
    varied.add_argument("--vary-coarsen", nargs="+", type=int, metavar="N", help="as in 1 2 4")
    varied.add_argument(
        "--vary-phase-fractions", nargs="+", type=_shares, metavar="F,F", help="as in 0.2,0.8 0.3,0.7"
    )
    parser.add_argument("--tolerance", type=float, help="for a representative size (default: 0.05)")
    define(parser, _study)


def _sides(text: str) -> list[int]:
    return [int(side) for side in re.split("[,x]", text)]


def _shares(text: str) -> list[float]:
    return [float(share) for share in text.split(",")]


def _add_sampling(parser: argparse.ArgumentParser, count_help: str) -> None:
    parser.add_argument(
        "images", nargs="*", type=path_or_id, metavar="IMAGE", help="files or ids of one material"
    )
    add_output(parser, required=True)
    parser.add_argument("--generator", metavar="ID", help="use a saved generator, with no training")
    parser.add_argument("--method", choices=("multiscale", "paper"))
    add_numbers(parser, "--shape", int, "N", "rows and columns, or slices, rows and columns")
    parser.add_argument("-n", "--count", type=int, metavar="N", help=count_help)
    parser.add_argument("--seed", type=int, metavar="N")
    parser.add_argument("--periodic", action="store_true", default=None, help="make samples that tile")
    parser.add_argument("--scatter", choices=("matched", "natural"))
    add_numbers(parser, "--phase-fractions", float, "F", "a target for each phase, darkest first")
    parser.add_argument("--through-thickness", choices=("y", "x"), help="the slice's axis that becomes z")
    parser.add_argument(
        "--normals", nargs="+", choices=("z", "y", "x"), help="the axis that each IMAGE is cut across"
    )
    parser.add_argument(
        "--ignore",
        nargs="+",
        type=path_or_id,
        metavar="MASK",
        help="for each IMAGE, white where it is left out",
    )
    parser.add_argument(
        "--export", dest="formats", nargs="+", choices=FORMATS, help="also write these formats"
    )
    _add_export_options(parser)
    add_report_formats(parser)
    add_properties(parser)
    add_job_options(parser)
    add_image_options(parser)


def _reconstruct(args: argparse.Namespace) -> None:
    keeps = bool(args.extend or args.fill or args.offset)
    options = _sampling_options(args, keeps) | measure_options(args)
    with connect(args, "reconstruction") as client:
        images = [load(client, args, source) for source in args.images]
        if keeps:
            fill = args.fill and load(client, args, args.fill, is_mask=True)
            options |= {"keep": images[0], "fill": fill, "offset": args.offset}
        job = client.reconstruct(**job_options(args, options | _sources(client, args, images)))
        report_job(args, job, table(property_rows(job)))


def _study(args: argparse.Namespace) -> None:
    varied = given(args, ("vary_shape", "vary_coarsen", "vary_phase_fractions"))
    options = _sampling_options(args, keeps=False) | given(args, ["tolerance"])
    options["vary"] = {name.removeprefix("vary_"): values for name, values in varied.items()}
    with connect(args, "reconstruction") as client:
        images = [load(client, args, source) for source in args.images]
        job = client.study(**job_options(args, options | _sources(client, args, images)))
        report_job(args, job, study_lines(job))


def _sampling_options(args: argparse.Namespace, keeps: bool) -> dict[str, Any]:
    if not args.images and (keeps or not args.generator):
        raise ValueError("Give an IMAGE." if keeps else "Give an IMAGE or --generator.")
    if args.generator and len(args.images) > keeps:
        raise ValueError("With --generator, an IMAGE is only for --fill or --extend.")
    for flag, values in (("--normals", args.normals), ("--ignore", args.ignore)):
        if values and len(values) != len(args.images):
            raise ValueError(f"{flag} needs one value for each IMAGE: {len(args.images)}, not {len(values)}.")
    check_output(args)
    options = given(args, SAMPLING_OPTIONS) | property_options(args)
    if export := given(args, ["formats"]) | _writing_options(args):
        options["export"] = export
    return options


def _sources(client: Client, args: argparse.Namespace, images: list[Any]) -> dict[str, Any]:
    if args.generator:
        return {"generator": args.generator}
    masks = [mask and load(client, args, mask, is_mask=True) for mask in args.ignore or [None] * len(images)]
    if len(images) == 1 and not args.normals:
        return {"image": images[0], "ignore": masks[0]}
    parts = zip(images, masks, args.normals or [None] * len(images), strict=True)
    return {
        "references": [{"image": image, "ignore": mask, "normal": normal} for image, mask, normal in parts]
    }


def export(parser: argparse.ArgumentParser) -> None:
    """Write a sample or a segmented image for ImageJ, NumPy, ParaView, DAMASK, Abaqus or PyBaMM."""
    parser.add_argument(
        "source", type=path_or_id, metavar="SOURCE", help="a file, an image's id or a reconstruction's id"
    )
    add_output(parser, required=True)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, required=True)
    parser.add_argument(
        "--sample", type=int, metavar="N", help="which of the reconstruction's samples (default: 0)"
    )
    _add_export_options(parser)
    add_elastic_constants(parser)
    add_job_options(parser)
    add_image_options(parser)
    define(parser, _export)


def _export(args: argparse.Namespace) -> None:
    check_output(args, patterns=())
    options = job_options(
        args, given(args, ["sample"]) | _writing_options(args) | {"stiffness": stiffness_option(args)}
    )
    with connect(args) as client:
        is_job = is_id(args.source) and args.source.startswith("job_")
        source = client.job(args.source) if is_job else load(client, args, args.source)
        report_job(args, client.export(source, args.formats, **options))


def _writing_options(args: argparse.Namespace) -> dict[str, Any]:
    return given(args, ("coarsen", "unit")) | ({} if args.absorb is None else {"boundary_phase": args.absorb})


def _add_export_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--coarsen", type=int, metavar="N", help="merge blocks of this side in the exports")
    parser.add_argument(
        "--unit", choices=("m", "mm", "um", "nm"), help="the length unit of grids and meshes (default: m)"
    )
    parser.add_argument(
        "--absorb", type=int, metavar="PHASE", help="for damask: grain boundaries to share out"
    )


COMMANDS = {"reconstruct": reconstruct, "study": study, "export": export}
