"""Owners, their API keys and their use of storage."""

import base64
import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, insert, select, update

from store.database import Database
from store.errors import NotFoundError, StorageFullError
from store.tables import Now, jobs, keys, new_id, owners

LOCAL_OWNER = "local"
"""Who owns whatever is made while the service has no keys."""

KEY_CACHE_SECONDS = 0.5
"""How long an API process may rely on what it last read about keys."""


@dataclass(frozen=True)
class Account:
    stored_bytes: int
    unfinished_jobs: int
    webhook_secret: str


def key_digest(secret: str) -> str:
    """Keys are 256 random bits, so a slow password hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def charge(connection: Connection, owner: str, size: int) -> int:
    """Add to the owner's stored bytes and return the total. This locks the owner's row."""
    change = update(owners).where(owners.c.id == owner).values(stored_bytes=owners.c.stored_bytes + size)
    return connection.execute(change.returning(owners.c.stored_bytes)).scalar_one()


def check_storage(total: int, limit: int) -> None:
    if total > limit:
        raise StorageFullError(
            f"This would take your stored data to {total:,} bytes, and the limit is {limit:,}. "
            "Delete jobs, images or datasets that you no longer need."
        )


def count_unfinished(connection: Connection, owner: str) -> int:
    unfinished = select(func.count()).where(jobs.c.owner == owner, jobs.c.state.in_(("queued", "running")))
    return connection.execute(unfinished).scalar_one()


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, owner: str) -> Account:
        with self._database.engine.connect() as connection:
            row = connection.execute(select(owners).where(owners.c.id == owner)).one()
            return Account(row.stored_bytes, count_unfinished(connection, owner), row.webhook_secret)

    def create_key(self, name: str, *, shares_with: str | None = None) -> tuple[str, str]:
        """Return the new key's id and the key itself, which is not stored.

        `shares_with` is the id of a key, or "local", whose data the new key also sees.
        """
        key_id, secret = new_id("key"), "mf_" + secrets.token_urlsafe(32)
        with self._database.write() as connection:
            if shares_with is None:
                owner = key_id
                signing = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
                connection.execute(insert(owners).values(id=owner, stored_bytes=0, webhook_secret=signing))
            else:
                owner = LOCAL_OWNER if shares_with == LOCAL_OWNER else _key(connection, shares_with).owner
            values = {"id": key_id, "owner": owner, "name": name, "digest": key_digest(secret)}
            connection.execute(insert(keys).values(**values, created_at=Now()))
        return key_id, secret

    def revoke_key(self, key_id: str) -> None:
        with self._database.write() as connection:
            if _key(connection, key_id).revoked_at is None:
                connection.execute(update(keys).where(keys.c.id == key_id).values(revoked_at=Now()))

    def all_keys(self) -> Sequence[Any]:
        """Every key, revoked ones too: revoking the last key must not open the service."""
        return self._database.all(select(keys).order_by(keys.c.id))


def _key(connection: Connection, key_id: str) -> Any:
    row = connection.execute(select(keys).where(keys.c.id == key_id)).first()
    if row is None:
        raise NotFoundError(f"There is no key with the id {key_id!r}. `mesoforge keys list` shows the ids.")
    return row
