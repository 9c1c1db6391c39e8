"""Options for measuring an image or many, or comparing two, without reconstructing."""

from typing import Self

from pydantic import ConfigDict, Field, model_validator

from workers.schemas.base import JobOptions
from workers.schemas.findings import Findings, Reporting
from workers.schemas.images import Name, Segmentation
from workers.schemas.properties import Solved, Solving
from workers.schemas.survey import MAX_IMAGES, Key, MeasuredPhase, Measuring, RefusedFile, Struck, Surveyed


class DescriptionOptions(Solving, Measuring, Reporting, JobOptions):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"image_id": "IMAGE_ID", "transport": {"conductivities": [1, 0]}}]}
    )

    image_id: str | None = Field(None, description="An image or volume. In a pair, it is the reference.")
    image_ids: list[Key] | None = Field(
        None,
        min_length=1,
        max_length=MAX_IMAGES,
        description="A set, which gets a row for each, and is pooled.",
    )
    job_id: Key | None = Field(None, description="A reconstruction, whose samples are measured as a set.")
    ignore_mask_id: str | None = Field(
        None, description="An image that is white where `image_id` is left out."
    )
    compare_image_id: str | None = Field(
        None, description="An image or volume to judge against the reference."
    )
    max_lag: int | None = Field(
        None, ge=2, le=512, description="Where the curves end, in pixels. By default, a few features long."
    )
    specimens: dict[Key, Name] | None = Field(
        None, max_length=MAX_IMAGES, description="By image id. By default, the folder in the image's name."
    )
    unreadable: list[RefusedFile] | None = Field(
        None, max_length=MAX_IMAGES, description="Files of the set whose upload was refused. Each gets a row."
    )
    strike_out: dict[Key, Struck] | None = Field(
        None, max_length=MAX_IMAGES, description="By image id, or by a sample's file name."
    )
    earlier_job_id: Key | None = Field(
        None, description="What that job measured in the same way is copied, which saves time."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if [self.image_id, self.image_ids, self.job_id].count(None) != 2:
            raise ValueError("give exactly one of image_id, image_ids and job_id")
        for_one = ("ignore_mask_id", "compare_image_id", "max_lag", *Solving.model_fields)
        for source, names in (("image_id", for_one), ("image_ids", ("specimens", "unreadable"))):
            for name in names:
                if getattr(self, source) is None and getattr(self, name) is not None:
                    raise ValueError(f"{name} goes with {source}")
        if self.image_ids and len(set(self.image_ids)) < len(self.image_ids):
            raise ValueError("image_ids names an image twice, which would make the intervals too narrow")
        if strays := (self.specimens or {}).keys() - set(self.measured_ids):
            raise ValueError(f"specimens names {min(strays)!r}, which is not among image_ids")
        if self.strike_out and not self.measures_objects:
            raise ValueError("strike_out goes with particles, grains or arm_spacing")
        return self

    @property
    def is_survey(self) -> bool:
        return self.measures_objects or self.image_id is None

    @property
    def measured_ids(self) -> list[str]:
        return (self.image_ids or []) if self.image_id is None else [self.image_id]

    @property
    def other_ids(self) -> list[str]:
        return [each for each in (self.ignore_mask_id, self.compare_image_id) if each is not None]


class DescriptionResult(Solved, Surveyed, Findings):
    phases: list[MeasuredPhase]
    segmentation: Segmentation | None = None
