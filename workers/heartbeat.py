"""The thread beside each worker: it renews the lease, stores progress, and ends a process that must end."""

import logging
import os
import threading
import time
from typing import NoReturn

from store.errors import OUTAGES, is_disk_full
from workers.context import JobContext
from workers.runner import Runner

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.2


class Heartbeat(threading.Thread):
    def __init__(self, runner: Runner) -> None:
        super().__init__(name="heartbeat", daemon=True)
        self._runner, self._store = runner, runner.store
        self._settings = runner.store.settings
        self._period = self._settings.lease_seconds / 5
        self._state, self._announced_state = "warming", ""
        self._warnings: list[str] = []
        self._announced_at = self._renewed_at = self._began_at = -float("inf")
        self._job: JobContext | None = None
        self._stored_status: tuple[str, float] | None = None

    def declare_ready(self, warnings: list[str]) -> None:
        self._state, self._warnings = "ready", warnings

    def run(self) -> None:
        while not self._runner.stopping.wait(_TICK_SECONDS):
            self._beat()
        deadline = time.monotonic() + self._settings.stop_grace_seconds
        while not self._runner.busy.acquire(timeout=_TICK_SECONDS) and time.monotonic() < deadline:
            self._beat()
        self._exit()

    def _beat(self) -> None:
        try:
            self._announce()
            if job := self._runner.current:
                self._watch(job)
        except OUTAGES as error:
            log.debug("No heartbeat, as the database cannot be reached: %s", error)
            if is_disk_full(error):
                self._store.release_reserve()
        except Exception:  # this thread must live on, or nothing could stop the worker
            log.exception("The heartbeat failed")

    def _announce(self) -> None:
        state = self._state
        if time.monotonic() - self._announced_at > self._period or state != self._announced_state:
            self._store.presence.announce(self._runner.worker_id, self._runner.queue, state, self._warnings)
            self._announced_at, self._announced_state = time.monotonic(), state

    def _watch(self, job: JobContext) -> None:
        now = time.monotonic()
        if job is not self._job:
            self._job, self._began_at, self._stored_status = job, now, None
        if job.lost:
            if now - self._renewed_at > self._settings.cancel_grace_seconds:
                log.warning(
                    "A cancelled job did not stop, so its worker restarts",
                    extra={"fields": {"job_id": job.id}},
                )
                self._exit()
            return
        if now - self._began_at > (limit := self._settings.job_time_limit_seconds):
            self._store.claims.fail(job.claim, 504, f"The job ran for longer than the limit of {limit:g} s.")
        status = job.status
        if status != self._stored_status or now - self._renewed_at > min(1, self._period):
            job.lost = not self._store.claims.renew(job.claim, *status)
            self._renewed_at, self._stored_status = now, status

    def _exit(self) -> NoReturn:
        """End the process from this thread, since the main one may be deep in a kernel."""
        try:
            if job := self._runner.current:
                self._store.claims.hand_back(job.claim)
            self._store.presence.leave(self._runner.worker_id)
        except OUTAGES as error:
            log.warning("Leaving without word, as the database cannot be reached: %s", error)
        finally:
            os._exit(0)
