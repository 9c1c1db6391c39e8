"""Which workers are alive."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import delete, insert, select

from store.database import Database
from store.settings import Settings
from store.tables import Now, workers


class Presence:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database

    def announce(self, worker_id: str, queue: str, state: str, warnings: Sequence[str]) -> None:
        values = {"id": worker_id, "queue": queue, "state": state, "warnings": warnings, "seen_at": Now()}
        with self._database.write() as connection:
            connection.execute(delete(workers).where(workers.c.id == worker_id))
            connection.execute(insert(workers).values(values))

    def leave(self, worker_id: str) -> None:
        self._database.all(delete(workers).where(workers.c.id == worker_id))

    def alive(self) -> Sequence[Any]:
        heard_of = workers.c.seen_at > Now() - self._settings.lease_seconds
        return self._database.all(select(workers).where(heard_of).order_by(workers.c.id))

    def forget_silent(self, seconds: float) -> set[Any]:
        """Drop workers not heard of for `seconds`, and return their queues."""
        silent = delete(workers).where(workers.c.seen_at < Now() - seconds).returning(workers.c.queue)
        return {row.queue for row in self._database.all(silent)}
