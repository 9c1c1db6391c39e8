"""The shapes of answers that several routers share."""

import mimetypes
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Generic, Literal, TypeVar
from urllib.parse import quote

from fastapi import Query
from pydantic import BaseModel, Field

from app.errors import ProblemDocument
from store.tables import ID_PATTERN

T = TypeVar("T")
State = Literal["queued", "running", "succeeded", "failed", "cancelled"]

Limit = Annotated[int, Query(ge=1, le=200, description="The most items on a page.")]
Cursor = Annotated[
    str | None, Query(pattern=ID_PATTERN, max_length=64, description="The last page's `next`.")
]

_MEDIA_TYPES = mimetypes.MimeTypes()  # Python's own table, the same on every host


def media_type(name: str) -> str:
    found, compression = _MEDIA_TYPES.guess_type(name)
    return found if found and not compression else "application/octet-stream"


class Page(BaseModel, Generic[T]):
    items: list[T] = Field(description="Newest first.")
    next: str | None = Field(description="Pass this as `cursor` for the next page; null on the last one.")


def next_cursor(rows: Sequence[Any], limit: int) -> str | None:
    """For rows that were fetched with a limit of `limit + 1`."""
    return rows[limit - 1].id if len(rows) > limit else None


class Artifact(BaseModel):
    name: str
    url: str
    size: int
    sha256: str
    media_type: str


class Job(BaseModel):
    id: str
    kind: str
    state: State
    stage: str
    progress: float = Field(description="The share of the work that is done, from 0 to 1.")
    options: dict[str, Any]
    result: dict[str, Any] | None
    error: ProblemDocument | None
    artifacts: list[Artifact]
    attempts: int = Field(description="How often a worker has taken the current step.")
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @classmethod
    def from_row(cls, row: Any) -> "Job":
        artifacts = [
            {
                **file,
                "name": name,
                "url": f"/v1/jobs/{row.id}/artifacts/{quote(name)}",
                "media_type": media_type(name),
            }
            for name, file in (row.artifacts or {}).items()
        ]
        error = row.error and ProblemDocument.of(**row.error)
        return cls.model_validate({**row._mapping, "artifacts": artifacts, "error": error})
