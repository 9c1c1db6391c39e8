"""The flags that ask for properties, and the lines that give them."""

import argparse
from typing import Any

from mesoforge._jobs import Job
from mesoforge.cli.arguments import add_numbers
from mesoforge.cli.output import table
from mesoforge.cli.surveys import show_estimate


def add_properties(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("properties", "Values go one per phase, darkest first.")
    add_numbers(group, "--conductivities", float, "K", "solve for transport")
    add_elastic_constants(group)
    for flag, what in (("--permeability", "solve for flow"), ("--drainage", "find the drainage curve")):
        group.add_argument(
            flag, type=int, nargs="?", const=0, metavar="PHASE", help=f"{what} in this phase (default: 0)"
        )
    group.add_argument("--triple-phase-boundary", action="store_true", help="find its density")


def add_elastic_constants(parser: Any) -> None:
    add_numbers(parser, "--youngs-moduli", float, "E", "for stiffness, one per phase; 0 is a pore")
    add_numbers(parser, "--poisson-ratios", float, "NU", "with --youngs-moduli")


def stiffness_option(args: argparse.Namespace) -> dict[str, Any] | None:
    if bool(args.youngs_moduli) != bool(args.poisson_ratios):
        raise ValueError("--youngs-moduli and --poisson-ratios go together.")
    return args.youngs_moduli and {"youngs_moduli": args.youngs_moduli, "poisson_ratios": args.poisson_ratios}


def property_options(args: argparse.Namespace) -> dict[str, Any]:
    options = {
        "transport": args.conductivities and {"conductivities": args.conductivities},
        "stiffness": stiffness_option(args),
        "permeability": None if args.permeability is None else {"phase": args.permeability},
        "drainage": None if args.drainage is None else {"phase": args.drainage},
        "triple_phase_boundary": {} if args.triple_phase_boundary else None,
    }
    return {name: option for name, option in options.items() if option is not None}


def property_rows(job: Job) -> list[tuple[str, str]]:
    """Each property's estimate or, where it has none, its values."""
    result, rows = job.result if job.finished else {}, []
    for measure in result.get("measures", {}).values():
        if measure["group"] != "properties":
            continue
        title = measure["title"] + (f" ({measure['unit']})" if measure["unit"] else "")
        pairs = zip(measure["labels"], measure["reference"] or measure["samples"], strict=True)
        if estimate := result["estimates"].get(measure["estimate"]):
            rows.append((title, f"{show_estimate(estimate)}, with its 95% interval"))
        elif values := [f"{of} {value:.4g}".removeprefix("all ") for of, value in pairs if value is not None]:
            rows.append((title, ", ".join(values)))
    return rows


def study_lines(job: Job) -> list[str]:
    if not job.finished:
        return []
    varied, steps = job.result["varied"], job.result["steps"]
    names = [name for name in steps[0]["estimates"] if not name.endswith(("_x", "_y", "_z"))]
    rows = [
        [str(step[varied]), *(show_estimate(step["estimates"].get(name)) for name in names)] for step in steps
    ]
    return table([[varied, *names], *rows])
