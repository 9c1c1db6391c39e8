"""Webhook events that wait to be delivered. They are written with the job's ending, so none is lost."""

from typing import Any

from sqlalchemy import delete, select, update

from store.database import Database
from store.tables import Now, deliveries, owners

RETRY_SECONDS = (2, 10, 60, 300, 1800, 3600, 4 * 3600, 8 * 3600, 12 * 3600)
_SENDING_SECONDS = 20  # longer than one attempt may take


class Deliveries:
    def __init__(self, database: Database) -> None:
        self._database = database

    def take_due(self, limit: int) -> list[Any]:
        """Reserve events for this process. If it dies, they fall due again."""
        is_due = deliveries.c.due_at <= Now()
        due = select(deliveries, owners.c.webhook_secret).join(owners, owners.c.id == deliveries.c.owner)
        reserve = update(deliveries).values(due_at=Now() + _SENDING_SECONDS).returning(deliveries.c.id)
        return [
            row
            for row in self._database.all(due.where(is_due).order_by(deliveries.c.due_at).limit(limit))
            if self._database.first(reserve.where(deliveries.c.id == row.id, is_due))
        ]

    def settle(self, delivery: Any, *, retry: bool) -> bool:
        """Record an attempt, and return whether there will be another."""
        this = deliveries.c.id == delivery.id
        if retry and delivery.attempts < len(RETRY_SECONDS):
            later = {"attempts": delivery.attempts + 1, "due_at": Now() + RETRY_SECONDS[delivery.attempts]}
            self._database.all(update(deliveries).where(this).values(later))
            return True
        self._database.all(delete(deliveries).where(this))
        return False
