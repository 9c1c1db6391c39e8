"""What the results of reconstructions and descriptions share. metrics.json has the rest."""

from typing import Literal

from pydantic import BaseModel, Field

from workers.schemas.base import JobResult, Options

Verdict = Literal["matches", "borderline", "differs", "not compared"]


class Reporting(Options):
    report_formats: list[Literal["png", "svg", "pdf"]] = Field(
        ["png", "svg"], min_length=1, max_length=3, description="PDF adds about half a second."
    )


class Copying(BaseModel):
    share: float | None = Field(description="Of the sample's patches, those that occur in the reference.")
    chance: float | None = Field(description="The same for the reference's own patches.")
    verdict: Literal["new", "copied", "not compared"]


class Finding(BaseModel):
    """One measure or property. A batch gives its medians."""

    title: str
    group: Literal["outlines", "objects", "arrangement", "connectivity", "statistics", "properties"]
    role: Literal["independent", "chose", "steered"] | None = Field(
        description="Whether the sampler knows nothing of it, chose its start or settings by it, or steers "
        "to it. Null if it is only reported."
    )
    unit: str | None = Field(description="Empty for a pure number, and null for a curve.")
    labels: list[str] = Field(description="What each value is for: the phases' names, or the axes.")
    reference: list[float | None] | None
    samples: list[float | None] | None
    verdict: Verdict | None
    deviation: float | None = Field(description="In standard errors of the reference.")
    difference: str | None = Field(default=None, description="What differs, in words, unless it matches.")
    estimate: str | None = Field(default=None, description="Its name in a reconstruction's `estimates`.")


class Findings(JobResult):
    summary: str
    verdict: Verdict | None = Field(description="Null where nothing is compared.")
    verdicts: dict[str, Verdict] | None
    differences: list[str] = Field(
        default=[], description="In words: what differs, and then what is borderline."
    )
    copied: Copying | None
    measures: dict[str, Finding] = Field(description="By name, in the order in which to show them.")
    warnings: list[str]
    pixel_size_m: float | None
