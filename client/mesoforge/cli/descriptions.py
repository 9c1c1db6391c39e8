"""The command that measures."""

import argparse

from mesoforge.cli.arguments import (
    add_job_options,
    add_output,
    connect,
    define,
    given,
    job_options,
    path_or_id,
)
from mesoforge.cli.images import add_image_options, load
from mesoforge.cli.output import check_output, report_job, table
from mesoforge.cli.properties import add_properties, property_options, property_rows
from mesoforge.cli.surveys import add_measures, measure_options


def describe(parser: argparse.ArgumentParser) -> None:
    """Measure an image or a volume, or compare two."""
    parser.add_argument("image", type=path_or_id, metavar="IMAGE", help="a file or an id")
    parser.add_argument("other", nargs="?", type=path_or_id, metavar="OTHER", help="judge this against IMAGE")
    add_output(parser)
    parser.add_argument("--ignore", type=path_or_id, metavar="MASK", help="white where IMAGE is left out")
    parser.add_argument("--max-lag", type=int, metavar="N", help="where the curves end, in pixels")
    add_report_formats(parser)
    add_properties(parser)
    add_measures(parser)
    add_job_options(parser)
    add_image_options(parser)
    define(parser, _describe)


def _describe(args: argparse.Namespace) -> None:
    check_output(args)
    options = job_options(
        args, given(args, ["max_lag", "report_formats"]) | property_options(args) | measure_options(args)
    )
    with connect(args, "description") as client:
        image, other = load(client, args, args.image), args.other and load(client, args, args.other)
        job = client.describe(
            image, other, ignore=args.ignore and load(client, args, args.ignore, is_mask=True), **options
        )
        result = job.result if job.finished else {}
        rows = [(name.replace("_", " "), verdict) for name, verdict in (result.get("verdicts") or {}).items()]
        report_job(args, job, table([*rows, *property_rows(job)]))


def add_report_formats(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report-formats", nargs="+", choices=("png", "svg", "pdf"), help="default: png svg")


COMMANDS = {"describe": describe}
