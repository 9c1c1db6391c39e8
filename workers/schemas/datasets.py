"""A labelled set of images, and its audit."""

from datetime import datetime

from pydantic import BaseModel, Field

ARCHIVE_FILE = "images.zip"
EXAMPLES_FILE = "examples.json"
AUDIT_FILE = "audit.json"
LISTED = 100
"""Longer lists are cut to this in a document or a result, and stand whole in a file."""


class Unreadable(BaseModel):
    file: str
    error: str


class Audit(BaseModel):
    duplicates: list[list[str]] = Field(description="Files with the same pixels. The first of each is used.")
    near_duplicates: list[list[str]] = Field(
        description="Resized, re-saved, mirrored or turned copies. They are used, and never cross a fold."
    )
    conflicting_labels: list[list[str]] = Field(description="Copies filed under different classes. Left out.")
    unreadable: list[Unreadable]
    unlabelled: list[str]
    totals: dict[str, int] = Field(description="The full length of each list.")


class DatasetDocument(BaseModel):
    id: str
    created_at: datetime
    name: str
    counts: dict[str, int] = Field(description="Usable images of each class.")
    specimen_counts: dict[str, int] = Field(description="Independent groups of images in each class.")
    image_count: int
    specimen_count: int
    colour_count: int = Field(description="How many of the images are in colour.")
    grouped: bool = Field(description="Whether specimen groups were given.")
    warnings: list[str]
    audit: Audit
