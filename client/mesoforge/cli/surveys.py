"""The commands that measure particles, grains and arms, a folder at a time."""

import argparse
import csv
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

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
from mesoforge.cli.images import add_image_options, image_options
from mesoforge.cli.output import check_output, report_job, table

if TYPE_CHECKING:
    from mesoforge._images import ImageOptions
    from mesoforge._jobs import Job

MOST_LISTED = 40
STRUCK = ("particles", "grain_boundaries", "arm_rows")


def measure(parser: argparse.ArgumentParser) -> None:
    """Measure phase fractions, particles, grains or arm spacing in a set of images, by specimen."""
    parser.add_argument(
        "images",
        nargs="+",
        type=path_or_id,
        metavar="IMAGE",
        help="files, folders and images' ids, or one reconstruction's id",
    )
    add_output(parser)
    parser.add_argument(
        "--specimens",
        type=Path,
        metavar="CSV",
        help="a table with the columns image and specimen (default: each folder is a specimen)",
    )
    add_measures(parser)
    add_job_options(parser)
    add_image_options(parser)
    define(parser, _measure)


def _measure(args: argparse.Namespace) -> None:
    check_output(args)
    options, upload = job_options(args, measure_options(args)), image_options(args)
    ids = [each for each in args.images if is_id(each)]
    is_job = any(each.startswith("job_") for each in ids)
    if is_job and (len(args.images) > 1 or upload or args.specimens):
        raise ValueError("A reconstruction's id stands alone, with no specimens or options for images.")
    if args.side_file or (ids and upload):
        raise ValueError(
            "In a set, the options for images go with files, and each side file lies beside its own."
        )
    if args.output and any(
        args.output.resolve().is_relative_to(Path(each).resolve()) for each in args.images
    ):
        raise ValueError(
            "--output lies within the images' folder, where its pictures would be measured next."
        )
    specimens = args.specimens and _read_specimens(args.specimens)
    with connect(args) as client:
        images = client.job(ids[0]) if is_job else args.images
        job = client.measure(images, specimens=specimens, upload=cast("ImageOptions", upload), **options)
        report_job(args, job, _rows(job))


def _read_specimens(path: Path) -> dict[str, str]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    delimiter = max(",;\t", key="".join(lines[:1]).count)
    header, *rows = [[cell.strip() for cell in row] for row in csv.reader(lines or [""], delimiter=delimiter)]
    names = [name.lower() for name in header]
    if not {"image", "specimen"} <= set(names):
        raise ValueError(f"{path} needs the columns image and specimen.")
    records = (dict(zip(names, row, strict=False)) for row in rows)
    specimens = {
        # Our own tables put an apostrophe before what a spreadsheet would take for a number or a formula.
        row["image"].removeprefix("'").replace("\\", "/"): " ".join(row["specimen"].removeprefix("'").split())
        for row in records
        if row.get("image") and row.get("specimen")
    }
    if not specimens:
        raise ValueError(f"{path} has no row with both an image and a specimen.")
    return specimens


def strike_out(parser: argparse.ArgumentParser) -> None:
    """Repeat a job's measurements without some particles, grain boundaries or rows of arms."""
    parser.add_argument("job", metavar="JOB", help="the id of the job that measured them")
    parser.add_argument("image", metavar="IMAGE", help="its name in images.csv, or its id")
    for name in STRUCK:
        add_numbers(parser, f"--{name.replace('_', '-')}", int, "N", "all that are struck out in this image")
    add_output(parser)
    define(parser, _strike_out)


def _strike_out(args: argparse.Namespace) -> None:
    check_output(args)
    with connect(args) as client:
        job = client.strike_out(args.job, args.image, **given(args, STRUCK))
        report_job(args, job, _rows(job))


def add_measures(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what to measure")
    group.add_argument("--particles", action="store_true", help="their number, sizes and shapes")
    group.add_argument(
        "--particle-phase", type=int, metavar="N", help="from 0, darkest first (default: rarest)"
    )
    group.add_argument(
        "--no-split", dest="split", action="store_false", default=None, help="leave touching particles joined"
    )
    group.add_argument("--min-diameter", type=float, metavar="PIXELS", help="of a particle (default: 2)")
    group.add_argument("--grains", action="store_true", help="the mean intercept and G, by ASTM E112")
    group.add_argument(
        "--boundaries", choices=("dark", "bright", "contrast"), help="default: judged from the image"
    )
    group.add_argument("--boundary-phase", type=int, metavar="N", help="the phase that is the boundaries")
    group.add_argument("--arm-spacing", action="store_true", help="of secondary dendrite arms")
    group.add_argument(
        "--lenient-arms", action="store_true", default=None, help="take any rows of cells for arms"
    )


def measure_options(args: argparse.Namespace) -> dict[str, Any]:
    """A measure is asked for by its own flag, or by any of its options."""
    flags = {
        "particles": {
            "phase": args.particle_phase,
            "split": args.split,
            "min_diameter_px": args.min_diameter,
        },
        "grains": {"boundaries": args.boundaries, "phase": args.boundary_phase},
        "arm_spacing": {"lenient": args.lenient_arms},
    }
    chosen = {
        name: {key: each for key, each in own.items() if each is not None} for name, own in flags.items()
    }
    return {name: own for name, own in chosen.items() if own or getattr(args, name)}


def show_estimate(estimate: dict[str, Any] | None, factor: float = 1.0) -> str:
    if estimate is None:
        return "not measurable"
    value, low, high = (estimate[part] for part in ("value", "low", "high"))
    return f"{value * factor:.4g}" + (
        "" if None in (low, high) else f" ({low * factor:.4g} to {high * factor:.4g})"
    )


def _rows(job: Job) -> list[str]:
    """The headline figures of each specimen or, if there is only one, of each image."""
    if job.state != "succeeded":
        return []
    survey = job.survey()
    kind = "specimen" if len(survey["specimens"]) > 1 else "image"
    groups = [group for group in survey[f"{kind}s"] if not group.get("error")]
    shown = [each for each in job.result["survey"]["quantities"] if each["headline"]]
    header = [kind, *(each["title"] + (each["shown_unit"] and f" ({each['shown_unit']})") for each in shown)]
    rows = [
        [group["name"], *(show_estimate(group["estimates"][each["name"]], each["factor"]) for each in shown)]
        for group in groups[:MOST_LISTED]
    ]
    more = [f"{kind}s.csv has {len(groups) - MOST_LISTED} more."] * (len(groups) > MOST_LISTED)
    return table([header, *rows]) + more if len(rows) > 1 else []


COMMANDS = {"measure": measure, "strike-out": strike_out}
