"""metrics.csv: the single numbers of metrics.json, with a row per sample."""

import csv
import io
from typing import Any


def metrics_table(metrics: dict[str, Any]) -> bytes:
    """One row per sample or, where there is none, for the reference. It holds no text of the user's."""
    unit = metrics["length_unit"]
    rows = [_row(each, unit) for each in metrics["samples"] or [metrics["reference"]]]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def _row(found: dict[str, Any], unit: str) -> dict[str, Any]:
    row = {"name": found.get("name", "reference")}
    if "verdict" in found:
        row |= {"verdict": found["verdict"], "copied_share": found["copied"]["share"]}
        for name, judged in found["verdicts"].items():
            row |= {f"{name}_verdict": judged["verdict"], f"{name}_deviation": judged["deviation"]}
    row[f"interface_density_per_{unit}"] = found["interface_density"]
    for index, phase in enumerate(found["phases"]):
        own = {
            "fraction": phase["fraction"],
            f"interface_density_per_{unit}": phase["interface_density"],
            "heterogeneity": phase["heterogeneity"],
            "clusters": phase["clusters"]["count"],
            f"mean_pore_diameter_{unit}": phase["pore_sizes"]["mean"],
            **{f"mean_chord_{axis}_{unit}": mean for axis, mean in phase["chord_lengths"]["mean"].items()},
            **{f"percolates_{axis}": spans for axis, spans in phase["percolates"].items()},
        }
        if "paper_errors" in found:
            errors = found["paper_errors"][index]
            own |= {"fraction_error": errors["phase_fraction"], "s2_error": errors["s2"]}
        row |= {f"phase_{index}_{name}": value for name, value in own.items()}
    for interface in found["interfaces"]:
        first, second = interface["phases"]
        row[f"specific_area_{first}_{second}_per_{unit}"] = interface["specific_area"]
    for axis, solved in (found["transport"] or {"axes": {}})["axes"].items():
        row |= {
            f"effective_conductivity_{axis}": solved["effective"],
            f"tortuosity_{axis}": solved["tortuosity"],
        }
    return row
