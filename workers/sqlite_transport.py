"""Kombu's SQLite transport, made cheap enough to poll a hundred times a second."""

import fcntl
import sqlite3
from functools import cached_property
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy
from sqlalchemy import create_engine, event, make_url

from store.database import create_sqlite_file

_PEEK = """SELECT 1 FROM kombu_message JOIN kombu_queue ON kombu_queue.id = queue_id
           WHERE visible = 1 AND name = ? LIMIT 1"""


class Channel(sqlalchemy.Channel):
    @cached_property
    def _path(self) -> Path:
        return Path(make_url(self.connection.client.hostname).database or "")

    @cached_property
    def _plain(self) -> sqlite3.Connection:
        self._open()
        return sqlite3.connect(self._path, timeout=30, isolation_level=None, check_same_thread=False)

    def _open(self) -> Any:
        if self.connection.client.hostname in self._engines:
            return super()._open()
        create_sqlite_file(self._path)
        with self._path.with_suffix(".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # kombu looks for its tables and then creates them
            return super()._open()

    def _engine_from_config(self) -> Any:
        engine = create_engine(self.connection.client.hostname, connect_args={"timeout": 30})
        # A message lost to a power cut is sent again, so none needs to wait for the disk.
        event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=NORMAL"))
        return engine

    def _new_queue(self, queue: str, **_: Any) -> None:
        self._plain.execute("INSERT OR IGNORE INTO kombu_queue (name) VALUES (?)", [queue])

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        # Kombu takes the write lock and builds two ORM queries for each poll, even of an empty queue.
        if not self._plain.execute(_PEEK, [queue]).fetchall():
            raise Empty
        return super()._get(queue)

    def prune(self) -> None:
        self._plain.execute("DELETE FROM kombu_message WHERE visible = 0")


class Transport(sqlalchemy.Transport):
    Channel = Channel
    polling_interval = 0.01
    connection_errors: Any = (*sqlalchemy.Transport.connection_errors, sqlite3.OperationalError)
