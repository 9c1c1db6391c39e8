"""What the store refuses, and how to tell an outage from a full disk."""

import errno
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

from obstore.exceptions import BaseError as ObjectStoreError
from sqlalchemy.exc import InterfaceError, OperationalError, TimeoutError

OUTAGES = (OperationalError, InterfaceError, TimeoutError, ObjectStoreError)
"""What the database and the file store raise when they cannot be reached or written."""

# SQLite, PostgreSQL and obstore pass the cause on as text only.
_FULL_DISK = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "disk is full", "Insufficient Storage")


class StoreError(Exception):
    """A refusal whose message is fit for the user."""


class NotFoundError(StoreError):
    """There is no such job or resource, or it belongs to someone else."""


class ConflictError(StoreError):
    """The request does not fit the present state."""


class KeyReusedError(StoreError):
    """An idempotency key came back with another request."""


class QueueFullError(StoreError):
    """The owner has too many unfinished jobs."""


class StorageFullError(StoreError):
    """The owner has used up the allowed storage."""


def printable(message: str) -> str:
    """A message may quote a lone surrogate from a user's JSON or file name, which UTF-8 cannot hold."""
    return message.encode(errors="backslashreplace").decode()


def is_disk_full(error: BaseException) -> bool:
    cause = getattr(error, "orig", error)  # without the SQL parameters, which hold users' text
    return isinstance(error, (*OUTAGES, OSError)) and any(text in str(cause) for text in _FULL_DISK)


@contextmanager
def left_to_sweep(subject: str) -> Iterator[None]:
    """Let an outage interrupt tidying that the sweep will take up again."""
    try:
        yield
    except OUTAGES as error:
        logging.getLogger(__name__).warning("Tidying %s is left to the sweep: %s", subject, error)
