"""Measures a material's references once, and measures and judges each of its samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.comparison.baseline import Baseline
from models.comparison.metrics import (
    Described,
    Measured,
    Metrics,
    PaperErrors,
    ReferenceMetrics,
    SampleMetrics,
    assemble_metrics,
)
from models.comparison.paper_errors import s2_error
from models.comparison.representativeness import Representativeness
from models.comparison.verdicts import FRACTION_TOLERANCE, judge_copying, judge_sample, overall
from models.descriptors.counts import Counts
from models.descriptors.summary import Numbers, describe, number
from models.labels import IGNORED
from models.material import Material
from models.measures import BY_NAME, evaluate
from models.progress import Progress, no_progress, portion
from models.properties.solving import UNSOLVED, Solutions
from models.references import References


@dataclass(frozen=True)
class Intent:
    """What a sample was asked to be, where that is more than another piece of the reference."""

    through_thickness: int | None = None
    """The axis of a reference section that is z in the volume."""
    known: np.ndarray | None = None
    """Labels that were given, and so are copies on purpose; `IGNORED` elsewhere."""
    phase_fractions: Sequence[float] | None = None
    scatters: bool = False
    """Its fractions may vary about `phase_fractions`, as those of real pieces do."""


PLAIN = Intent()
FAR_FRACTIONS = 2.0
"""Standard errors of the reference. Fractions asked for beyond this would alone fail other measures."""


class Assessor:
    def __init__(
        self, references: References, max_lag: int | None = None, progress: Progress = no_progress
    ) -> None:
        self.references, self._first = references, references.first
        self._baseline = Baseline(references, max_lag, progress)

    @property
    def representativeness(self) -> Representativeness:
        return self._baseline.representativeness

    def reference(self, solved: Solutions = UNSOLVED, beside_images: bool = False) -> ReferenceMetrics:
        """Describe the references together."""
        first, baseline = self._first, self._baseline
        sections = baseline.section_counts if beside_images and first.ndim == 3 else None
        return ReferenceMetrics(
            **vars(_measured(first, baseline.counts, solved, sections)),
            images=len(baseline.images),
            representativeness=baseline.representativeness,
        )

    def sample(
        self,
        name: str,
        sample: Material,
        solved: Solutions = UNSOLVED,
        intent: Intent = PLAIN,
        progress: Progress = no_progress,
    ) -> SampleMetrics:
        """Describe and judge a sample that has the references' phases."""
        baseline = self._baseline
        counts = baseline.count(sample, portion(progress, 0, 0.7))
        compared = baseline.compare(sample, counts, intent.through_thickness, portion(progress, 0.7, 1))
        deviations = compared.deviations | {name: each.deviations for name, each in compared.shapes.items()}
        verdicts = judge_sample(self._as_asked(deviations, sample, intent), self._first.phase_names)
        shapes = {name: each for name, each in compared.shapes.items() if BY_NAME[name].unit is not None}
        sections = compared.counts if sample.ndim > baseline.ndim else None
        measured = _measured(sample, counts, solved, sections)
        measures = measured.measures | {name: _numbers(each.sample) for name, each in shapes.items()}
        drawn = sample if intent.known is None else sample.without(intent.known != IGNORED)
        fraction_errors = np.abs(counts.fractions - baseline.counts.fractions)
        errors = zip(fraction_errors, s2_error(self._first, sample), counts.heterogeneity, strict=True)
        return SampleMetrics(
            **vars(replace(measured, measures=measures)),
            name=name,
            verdict=overall(verdicts),
            verdicts=verdicts,
            expected={name: _numbers(each.reference) for name, each in shapes.items()},
            paper_errors=[PaperErrors(*map(number, phase)) for phase in errors],
            copied=judge_copying(baseline.copies.copied(drawn), baseline.copies.chance),
        )

    def _as_asked(
        self, deviations: dict[str, np.ndarray], sample: Material, intent: Intent
    ) -> dict[str, np.ndarray]:
        """Fractions that were asked for take the place of the reference's."""
        if intent.phase_fractions is None:
            return deviations
        baseline, asked = self._baseline, np.array(intent.phase_fractions)
        errors = np.array(baseline.representativeness.fraction_standard_errors, float)
        if (np.abs(asked - baseline.counts.fractions) > FAR_FRACTIONS * errors + FRACTION_TOLERANCE).any():
            deviations = {
                name: np.full_like(each, np.nan) if BY_NAME[name].follows_fractions else each
                for name, each in deviations.items()
            }
        # The scatter of the reference, scaled to a piece with the sample's side.
        sides = baseline.counts.pixels ** (1 / baseline.ndim) / sample.labels.size ** (1 / sample.ndim)
        allowed = np.fmax(intent.scatters * errors * sides ** (baseline.ndim / 2), FRACTION_TOLERANCE)
        return deviations | {"phase_fraction": (sample.fractions - asked) / allowed}


def assess(
    references: References,
    other: Material | None = None,
    *,
    solved: Sequence[Solutions] = (UNSOLVED, UNSOLVED),
    max_lag: int | None = None,
    warnings: Sequence[str] = (),
    progress: Progress = no_progress,
) -> Metrics:
    """Measure the references and, if given, judge another image against them. See `References.beside`."""
    half = 1.0 if other is None else 0.5
    assessor = Assessor(references, max_lag, portion(progress, 0, half))
    reference = assessor.reference(solved[0], beside_images=bool(other and other.ndim == 2))
    rest = portion(progress, half, 1)
    samples = [] if other is None else [assessor.sample("compared", other, solved[1], progress=rest)]
    return assemble_metrics(reference, samples, references.first.pixel_size_m, warnings)


def _numbers(values: np.ndarray) -> Numbers:
    return [number(value) for value in values]


def _measured(material: Material, counts: Counts, solved: Solutions, sections: Counts | None) -> Measured:
    cut = _described(material.view(material.labels[0]), sections, UNSOLVED) if sections else None
    return Measured(**vars(_described(material, counts, solved)), **vars(solved), sections=cut)


def _described(material: Material, counts: Counts, solved: Solutions) -> Described:
    return Described(**vars(describe(material, counts)), measures=evaluate(material, counts, solved))
