"""From the records of fields to a row for each, a row for each specimen, and one for all."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.descriptors.particles.distribution import (
    Distribution,
    percentiles,
    size_distribution,
    unfold_spheres,
)
from models.descriptors.tallies import Estimate, Tally
from models.surveys.quantities import BY_NAME, Quantity, fractions
from models.surveys.records import Record
from models.surveys.requests import Request, Standard

Groups = Sequence[Sequence[Record]]
Estimates = dict[str, Estimate | None]
"""By quantity. None where it is not measurable."""


@dataclass(frozen=True)
class Identity:
    key: str
    """What a user's strikes go by: an image's id, or a sample's name."""
    name: str
    specimen: str
    image_id: str | None = None


@dataclass(frozen=True, eq=False)
class Row:
    identity: Identity
    record: Record
    estimates: Estimates


@dataclass(frozen=True)
class Pool:
    name: str
    images: int
    """Those that were measured."""
    counts: dict[str, int]
    estimates: Estimates


@dataclass(frozen=True, eq=False)
class Sizes:
    """Of the particles in all fields together."""

    measured: Distribution
    implied_spheres: Distribution | None
    by_number: list[float]
    """The diameters below which lie 10, 50 and 90%."""
    by_size: list[float]


@dataclass(frozen=True, eq=False)
class Survey:
    request: Request
    standard: Standard
    quantities: list[Quantity]
    rows: list[Row]
    specimens: list[Pool]
    overall: Pool
    sizes: Sizes | None

    @property
    def length_unit(self) -> str:
        return self.standard.length_unit

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row.record.error]


def pool_survey(fields: Sequence[tuple[Identity, Record]], request: Request, standard: Standard) -> Survey:
    records = [record for _, record in fields]
    counted = {name for record in records for name in record.tallies}
    quantities = [row for row in (*fractions(standard.names), *BY_NAME.values()) if row.tally in counted]
    quantities = [row for row in quantities if standard.in_metres or not row.derived]
    by_specimen = defaultdict(list)
    for identity, record in fields:
        by_specimen[identity.specimen].append(record)
    return Survey(
        request,
        standard,
        quantities,
        [Row(identity, record, _pool("", [record], quantities).estimates) for identity, record in fields],
        [_pool(name, own, quantities) for name, own in by_specimen.items()],
        _pool("all", records, quantities, list(by_specimen.values())),
        _sizes(records, standard.ndim),
    )


def with_reference_doubt(survey: Survey, share: float) -> Survey:
    """For samples of one reference, which shows `share` of a sample: more of them tell no more about it."""

    def widened(name: str, found: Estimate | None) -> Estimate | None:
        own = [each for row in survey.rows if (each := row.estimates.get(name)) and each.low is not None]
        if not (found and own) or found.low is None or found.high is None:
            return found
        doubt = float(np.mean([(each.high or 0) - (each.low or 0) for each in own])) / 2 / math.sqrt(share)
        below, above = (math.hypot(end - found.value, doubt) for end in (found.low, found.high))
        low = found.value - below
        return Estimate(found.value, low if found.low < 0 else max(low, 0.0), found.value + above)

    def pool(of: Pool) -> Pool:
        return replace(of, estimates={name: widened(name, found) for name, found in of.estimates.items()})

    return replace(survey, specimens=list(map(pool, survey.specimens)), overall=pool(survey.overall))


def _pool(name: str, records: Sequence[Record], quantities: Sequence[Quantity], groups: Groups = ()) -> Pool:
    counts: Counter[str] = Counter()
    for record in records:
        counts.update(record.counts)
    estimates = {row.name: _estimate(row, records, groups) for row in quantities}
    return Pool(name, sum(not record.error for record in records), dict(counts), estimates)


def _tally(name: str, records: Sequence[Record]) -> tuple[Tally, int]:
    """With the number of fields that it pools."""
    tallies = [tally for record in records if (tally := record.tallies.get(name)) and not tally.is_empty]
    return Tally.pool(tallies), len(tallies)


def _estimate(quantity: Quantity, records: Sequence[Record], groups: Groups) -> Estimate | None:
    tally, fields = _tally(quantity.tally, records)
    if not (found := tally.estimate(fields)):
        return None
    specimens = [own for own, count in (_tally(quantity.tally, group) for group in groups) if count]
    if len(specimens) > 1 and (between := Tally.pool(specimens).estimate(len(specimens))):
        # The fields of one specimen are alike, and two specimens may agree by chance: so the wider counts.
        found = replace(max(found, between, key=lambda each: each.high or 0), further_fields=None)
    if quantity.derived:
        return found.through(quantity.derived[1])
    if quantity.phase is None or found.low is None or found.high is None:
        return found
    # The segmentation's doubt is shared by the fields, so more of them do not narrow it.
    doubts = [record.fraction_doubt[quantity.phase] for record in records if record.fraction_doubt]
    below, above = (math.hypot(end - found.value, np.mean(doubts or 0)) for end in (found.low, found.high))
    return replace(found, low=max(found.value - below, 0.0), high=min(found.value + above, 1.0))


def _sizes(records: Sequence[Record], ndim: int) -> Sizes | None:
    tables = [record.tables["particles"] for record in records if "particles" in record.tables]
    if not any(table["weight"].any() for table in tables):
        return None
    diameters, weights = (
        np.concatenate([each[name] for each in tables]) for name in ("equivalent_diameter", "weight")
    )
    measured = size_distribution(diameters, weights, ndim)
    by_number, by_size = (
        percentiles(diameters, w, (0.1, 0.5, 0.9)) for w in (weights, weights * diameters**ndim)
    )
    return Sizes(measured, unfold_spheres(measured) if ndim == 2 else None, by_number, by_size)
