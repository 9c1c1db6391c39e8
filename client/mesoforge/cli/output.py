"""Answers go to standard output, and everything else to standard error."""

import argparse
import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mesoforge._jobs import Job

RESULT_FILES = (
    "sample-[0-9][0-9][0-9]*",
    "metrics.json",
    "metrics.csv",
    "report.png",
    "mistakes.png",
    "predictions.csv",
    "predictions.json",
    "comparison.csv",
    "report.svg",
    "report.pdf",
    "scores.csv",
    "confusion.csv",
    "methods.txt",
    "images.csv",
    "survey.*",
    "study.*",
)


def printable(text: str) -> str:
    """File and class names must not be able to steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def warn(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        tell(f"Warning: {warning}")


def answer(args: argparse.Namespace, document: Any, lines: Iterable[str] = ()) -> None:
    if args.json:
        print(json.dumps(document, indent=2))
        return
    for line in lines:
        print(printable(line))


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows]


def check_output(args: argparse.Namespace, patterns: Sequence[str] = RESULT_FILES) -> None:
    """Refuse before the job runs, not after it, a folder that cannot take its files."""
    folder: Path | None = args.output
    if folder is None:
        return
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise ValueError(f"{existing} is a file, but --output needs a folder.")
    earlier = [path for pattern in patterns for path in folder.glob(pattern)]
    if earlier and not args.overwrite:
        raise ValueError(
            f"{folder} already holds results ({earlier[0].name}). Choose another, or add --overwrite."
        )


def save(args: argparse.Namespace, job: Job) -> list[Path]:
    if args.output is None or not job.finished:
        return []
    try:
        files = job.download(args.output, overwrite=args.overwrite)
    except OSError:
        tell(f"The results are kept. Fetch them with: mesoforge job {job.id} -o FOLDER")
        raise
    if (
        args.overwrite and job.kind == "reconstruction"
    ):  # an earlier run's further samples would pass for this one's
        for stale in set(args.output.glob("sample-[0-9][0-9][0-9].tif")) - set(files):
            stale.unlink()
    return files


def report_job(args: argparse.Namespace, job: Job, details: Iterable[str] = ()) -> None:
    """Save what the job made, and say how it went."""
    files = save(args, job)
    result = job.result if job.state == "succeeded" else {}
    warn(result.get("warnings") or ())
    lines = [result["summary"]] if result.get("summary") else []
    lines += [
        *details,
        *(f"{name}: {result[name]}" for name in ("generator_id", "classifier_id") if result.get(name)),
    ]
    if job.options.get("seed") is not None:
        lines.append(f"seed: {job.options['seed']}")
    lines.append(f"job: {job.id}" + ("" if result else f" ({job.state})"))
    if files:
        names = ", ".join(path.name for path in files) if len(files) <= 8 else f"{len(files)} files"
        lines.append(f"Saved in {args.output}: {names}")
    answer(args, job.raw | {"files": [str(path) for path in files]}, lines)
