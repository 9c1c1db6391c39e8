"""The commands that reconstruct, measure and export."""

import argparse
from typing import Any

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
from mesoforge.cli.images import add_image_options, load
from mesoforge.cli.output import check_output, report_job, table

FORMATS = ("tif", "npy", "vti", "inp")
SAMPLING_OPTIONS = (
    "method",
    "shape",
    "count",
    "seed",
    "periodic",
    "scatter",
    "phase_fractions",
    "through_thickness",
)


def reconstruct(parser: argparse.ArgumentParser) -> None:
    """Make new microstructures with the statistics of a micrograph."""
    parser.add_argument(
        "images", nargs="*", type=path_or_id, metavar="IMAGE", help="files or ids of one material"
    )
    add_output(parser, required=True)
    parser.add_argument("--generator", metavar="ID", help="use a saved generator, with no training")
    parser.add_argument("--method", choices=("multiscale", "paper"))
    add_numbers(parser, "--shape", int, "N", "rows and columns, or slices, rows and columns")
    parser.add_argument("-n", "--count", type=int, metavar="N", help="how many samples (default: 1)")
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
        "--fill", type=path_or_id, metavar="MASK", help="keep IMAGE, and replace what is white in MASK"
    )
    parser.add_argument("--extend", action="store_true", help="keep IMAGE, and grow it to --shape")
    add_numbers(parser, "--offset", int, "N", "where the kept image starts (default: centred)")
    parser.add_argument(
        "--export", dest="formats", nargs="+", choices=FORMATS, help="also write these formats"
    )
    _add_export_options(parser)
    _add_transport(parser)
    add_job_options(parser)
    add_image_options(parser)
    define(parser, _reconstruct)


def _reconstruct(args: argparse.Namespace) -> None:
    keeps = args.extend or args.fill or args.offset
    if not args.images and (keeps or not args.generator):
        raise ValueError("Give an IMAGE." if keeps else "Give an IMAGE or --generator.")
    if args.generator and len(args.images) > bool(keeps):
        raise ValueError("With --generator, an IMAGE is only for --fill or --extend.")
    for flag, values in (("--normals", args.normals), ("--ignore", args.ignore)):
        if values and len(values) != len(args.images):
            raise ValueError(f"{flag} needs one value for each IMAGE: {len(args.images)}, not {len(values)}.")
    check_output(args)
    options = given(args, SAMPLING_OPTIONS) | _transport(args)
    if export := given(args, ("formats", "coarsen", "unit")):
        options["export"] = export
    with connect(args, *([] if args.generator else ["reconstruction"])) as client:
        images = [load(client, args, source) for source in args.images]
        masks: list[Any] = [
            mask and load(client, args, mask, is_mask=True) for mask in args.ignore or [None] * len(images)
        ]
        if keeps:
            fill = args.fill and load(client, args, args.fill, is_mask=True)
            options |= {"keep": images[0], "fill": fill, "offset": args.offset}
        if args.generator:
            options["generator"] = args.generator
        elif len(images) == 1 and not args.normals:
            options |= {"image": images[0], "ignore": masks[0]}
        else:
            parts = zip(images, masks, args.normals or [None] * len(images), strict=True)
            options["references"] = [
                {"image": image, "ignore": mask, "normal": normal} for image, mask, normal in parts
            ]
        report_job(args, client.reconstruct(**job_options(args, options)))


def describe(parser: argparse.ArgumentParser) -> None:
    """Measure an image or a volume, or compare two."""
    parser.add_argument("image", type=path_or_id, metavar="IMAGE", help="a file or an id")
    parser.add_argument("other", nargs="?", type=path_or_id, metavar="OTHER", help="judge this against IMAGE")
    add_output(parser)
    parser.add_argument("--ignore", type=path_or_id, metavar="MASK", help="white where IMAGE is left out")
    parser.add_argument("--max-lag", type=int, metavar="N", help="where the curves end, in pixels")
    _add_transport(parser)
    add_job_options(parser)
    add_image_options(parser)
    define(parser, _describe)


def _describe(args: argparse.Namespace) -> None:
    check_output(args)
    options = job_options(args, given(args, ["max_lag"]) | _transport(args))
    with connect(args, "description") as client:
        image, other = load(client, args, args.image), args.other and load(client, args, args.other)
        job = client.describe(
            image, other, ignore=args.ignore and load(client, args, args.ignore, is_mask=True), **options
        )
        result = job.result if job.finished else {}
        rows = [(name.replace("_", " "), verdict) for name, verdict in (result.get("verdicts") or {}).items()]
        for axis, values in (result.get("transport") or {}).get("axes", {}).items():
            tortuosity = f", tortuosity factor {values['tortuosity']:.4g}" if values["tortuosity"] else ""
            rows.append(
                (
                    f"conductivity along {axis}",
                    f"{values['effective']:.4g}{tortuosity}"
                    if values["percolates"]
                    else "does not percolate",
                )
            )
        report_job(args, job, table(rows))


def export(parser: argparse.ArgumentParser) -> None:
    """Write a sample or a segmented image for ImageJ, NumPy, ParaView, DAMASK or Abaqus."""
    parser.add_argument(
        "source", type=path_or_id, metavar="SOURCE", help="a file, an image's id or a reconstruction's id"
    )
    add_output(parser, required=True)
    parser.add_argument("--formats", nargs="+", choices=FORMATS, required=True)
    parser.add_argument(
        "--sample", type=int, metavar="N", help="which of the reconstruction's samples (default: 0)"
    )
    _add_export_options(parser)
    add_job_options(parser)
    add_image_options(parser)
    define(parser, _export)


def _export(args: argparse.Namespace) -> None:
    check_output(args, patterns=())
    options = job_options(args, given(args, ("sample", "coarsen", "unit")))
    with connect(args) as client:
        is_job = is_id(args.source) and args.source.startswith("job_")
        source = client.job(args.source) if is_job else load(client, args, args.source)
        report_job(args, client.export(source, args.formats, **options))


def _add_export_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--coarsen", type=int, metavar="N", help="merge blocks of this side in the exports")
    parser.add_argument(
        "--unit", choices=("m", "mm", "um", "nm"), help="the length unit of vti and inp (default: m)"
    )


def _add_transport(parser: argparse.ArgumentParser) -> None:
    add_numbers(
        parser, "--conductivities", float, "K", "solve for transport, with one value per phase, darkest first"
    )


def _transport(args: argparse.Namespace) -> dict[str, Any]:
    return {"transport": {"conductivities": args.conductivities}} if args.conductivities else {}
