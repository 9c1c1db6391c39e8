"""All that was found of references and their samples, laid out as metrics.json has it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from models.comparison.representativeness import Representativeness
from models.comparison.verdicts import (
    Copying,
    MeasureJudgement,
    Verdict,
    differences,
    judge_batch,
    judge_batch_fractions,
    judge_copying,
    median,
    overall,
    verdict_sentence,
)
from models.descriptors.summary import Descriptors, Numbers, number
from models.descriptors.tallies import Estimate
from models.measures import MEASURES, Group, Measure, Property, Role, Statistic
from models.properties.solving import Solutions

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Described(Descriptors):
    measures: dict[str, Numbers]
    """The single numbers of `MEASURES`: one for each phase or, for a property, for each of its labels."""


@dataclass(frozen=True)
class Measured(Described, Solutions):
    sections: Described | None
    """For a volume that is set beside an image: the sections that were compared."""

    @property
    def compared(self) -> Described:
        return self.sections or self


@dataclass(frozen=True)
class ReferenceMetrics(Measured):
    images: int
    representativeness: Representativeness


@dataclass(frozen=True)
class PaperErrors:
    phase_fraction: float | None
    s2: float | None
    heterogeneity: float | None


@dataclass(frozen=True)
class Unsmoothed:
    name: str
    verdict: Verdict
    paper_errors: list[PaperErrors]


@dataclass(frozen=True)
class SampleMetrics(Measured):
    name: str
    verdict: Verdict
    verdicts: dict[str, MeasureJudgement]
    expected: dict[str, Numbers]
    """The reference's measures of shape, in windows like those in which the sample's were taken."""
    paper_errors: list[PaperErrors]
    copied: Copying
    unsmoothed: Unsmoothed | None = None


@dataclass(frozen=True)
class Finding:
    """One row of the table of measures, with what was found of it. A batch gives its medians."""

    title: str
    group: Group
    role: Role | None
    unit: str | None
    labels: list[str]
    """What each of the values is for: the phases' names, or the axes."""
    reference: Numbers | None
    samples: Numbers | None
    verdict: Verdict | None
    deviation: float | None
    difference: str | None
    estimate: str | None


@dataclass(frozen=True)
class Start:
    """What the samples were drawn from, before they were smoothed."""

    kind: str
    summary: str
    count: int | None
    """Of objects in one sample."""
    sizes: dict[str, float | None]
    size_spread: float | None


@dataclass(frozen=True)
class Metrics:
    format: int
    length_unit: str
    pixel_size_m: float | None
    summary: str
    verdict: Verdict | None
    verdicts: dict[str, Verdict] | None
    differences: list[str]
    copied: Copying | None
    warnings: list[str]
    measures: dict[str, Finding]
    reference: ReferenceMetrics
    samples: list[SampleMetrics]
    start: Start | None = None
    estimates: dict[str, Estimate] = field(default_factory=dict)


def assemble_metrics(
    reference: ReferenceMetrics,
    samples: Sequence[SampleMetrics],
    pixel_size_m: float | None,
    warnings: Sequence[str] = (),
    batch_fractions: Sequence[float] | None = None,
    influence: Mapping[str, Role] | None = None,
) -> Metrics:
    """A batch is judged by its median sample, and by whether it has `batch_fractions` as a whole.

    `influence` names the measures that had a part in making the samples. The others are independent.
    """
    roles = {row.name: row.role and (influence or {}).get(row.name, "independent") for row in MEASURES}
    length_unit = "m" if pixel_size_m else "px"
    judged = {
        name: judge_batch(name, [sample.verdicts[name] for sample in samples])
        for name in (samples[0].verdicts if samples else ())
    }
    if batch_fractions is not None:
        fractions = np.array([sample.measures["phase_fraction"] for sample in samples], float)
        judged["phase_fraction"] = judge_batch_fractions(
            fractions, batch_fractions, [phase.name for phase in reference.phases], judged["phase_fraction"]
        )
    copied = None
    if samples:
        shares, chances = zip(*((each.copied.share, each.copied.chance) for each in samples), strict=True)
        copied = judge_copying(median(shares), median(chances))
    findings = {
        row.name: _finding(row, roles[row.name], reference, samples, judged.get(row.name), length_unit)
        for row in MEASURES
    }
    return Metrics(
        format=FORMAT_VERSION,
        length_unit=length_unit,
        pixel_size_m=pixel_size_m,
        summary=verdict_sentence(judged, roles, copied, len(samples))
        if copied
        else _fractions_sentence(reference),
        verdict=overall(judged) if samples else None,
        verdicts={name: each.verdict for name, each in judged.items()} or None,
        differences=list(differences(judged)),
        copied=copied,
        warnings=[*warnings, *reference.representativeness.messages],
        measures={
            name: each for name, each in findings.items() if each.reference or each.samples or each.verdict
        },
        reference=reference,
        samples=list(samples),
    )


def _finding(
    row: Measure,
    role: Role | None,
    reference: ReferenceMetrics,
    samples: Sequence[SampleMetrics],
    judged: MeasureJudgement | None,
    length_unit: str,
) -> Finding:
    is_whole = not isinstance(row, Statistic) or row.name == "phase_fraction"
    own, *values = (
        (each if is_whole else each.compared).measures.get(row.name) for each in [reference, *samples]
    )
    return Finding(
        title=row.title,
        group=row.group,
        role=role,
        unit=row.unit and row.unit_in(length_unit),
        labels=list(row.labels) if isinstance(row, Property) else [phase.name for phase in reference.phases],
        reference=own or _medians([sample.expected.get(row.name) for sample in samples]),
        samples=_medians(values),
        verdict=judged.verdict if judged else None,
        deviation=judged.deviation if judged else None,
        difference=judged.difference if judged else None,
        estimate=row.estimate if isinstance(row, Property) else None,
    )


def _medians(rows: Sequence[Numbers | None]) -> Numbers | None:
    return [number(median(column)) for column in zip(*filter(None, rows), strict=True)] or None


def _fractions_sentence(reference: ReferenceMetrics) -> str:
    errors = reference.representativeness.fraction_standard_errors
    fractions = [
        f"{phase.fraction:.3f}" + ("" if error is None else f" ± {error:.3f}")
        for phase, error in zip(reference.phases, errors, strict=True)
    ]
    return f"Phase fractions, darkest first, with their standard errors: {', '.join(fractions)}."
