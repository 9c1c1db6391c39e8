"""The caller's use of the service, and its limits."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app.workspace import CurrentWorkspace

router = APIRouter(tags=["account"])


class Limits(BaseModel):
    max_stored_bytes: int
    max_queued_jobs: int
    max_upload_bytes: int
    max_archive_bytes: int
    worker_memory_bytes: int
    expire_after_days: float | None
    webhook_hosts: list[str]


class Account(BaseModel):
    stored_bytes: int
    unfinished_jobs: int
    webhook_secret: str = Field(description="Signs the webhooks of your jobs.")
    limits: Limits


@router.get("/v1/account")
def get_account(space: CurrentWorkspace) -> Account:
    limits = Limits.model_validate(space.settings, from_attributes=True)
    return Account(**vars(space.store.accounts.get(space.owner)), limits=limits)
