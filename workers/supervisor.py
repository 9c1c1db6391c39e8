"""Keeps worker processes running, and gives a dead one's job back without waiting for its lease."""

import logging
import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import psutil

from store.settings import Settings
from workers.scratch import scratch_folder

if TYPE_CHECKING:
    from store.store import Store

log = logging.getLogger(__name__)

_LIBRARY_SETTINGS = {
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    # By default glibc gives each of TensorFlow's threads a heap of its own, and each keeps what it once used.
    "MALLOC_ARENA_MAX": "2",
    # After each product, OpenBLAS's threads would spin for a tenth of a second, on cores that others need.
    "OPENBLAS_THREAD_TIMEOUT": "12",
}
_LONGEST_PAUSE_SECONDS = 10
_BUSY_SHARE = 0.03  # of a core; an idle worker uses a tenth of this


def describe_exit(code: int) -> str:
    if code == -signal.SIGKILL:
        return "was killed by SIGKILL, which most often means that it ran out of memory"
    return f"was killed by {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"


class Supervisor:
    """A context manager that runs `counts[queue]` workers for each queue."""

    def __init__(self, settings: Settings, counts: Mapping[str, int]) -> None:
        self._settings = settings
        self._stopping = threading.Event()
        self._lock = threading.Lock()
        self._processes: set[subprocess.Popen[bytes]] = set()
        self._threads = [
            threading.Thread(target=self._keep_running, args=[queue], daemon=True)
            for queue, count in counts.items()
            for _ in range(count)
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stopping.set()
            processes = list(self._processes)
        for process in processes:
            process.terminate()
        deadline = time.monotonic() + self._settings.stop_grace_seconds + 3
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
            process.kill()
        for thread in self._threads:
            thread.join()

    def _keep_running(self, queue: str) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            worker_id = f"worker_{secrets.token_hex(6)}"
            try:
                with scratch_folder(self._settings.data_dir / "scratch", worker_id) as scratch:
                    code = self._run_worker(queue, worker_id, scratch)
            except OSError as error:
                log.error("A worker cannot be started: %s", error)
                code = 1
            if code != 0:
                self._recover(worker_id, describe_exit(code))
            # A worker that cannot start exits by itself; one that a job killed is replaced at once.
            pause = min(2 * pause + 0.5, _LONGEST_PAUSE_SECONDS) if code > 0 else 0

    def _run_worker(self, queue: str, worker_id: str, scratch: Path) -> int:
        with self._lock:
            if self._stopping.is_set():
                return 0
            process = subprocess.Popen(
                # -P: a user's app.py or models/ in the working folder must not shadow ours.
                [sys.executable, "-P", "-m", "workers.process", queue, worker_id, str(scratch)],
                env={**_LIBRARY_SETTINGS, **os.environ, **self._settings.environment()},
                stdin=subprocess.PIPE,
                stdout=sys.__stderr__,
                process_group=0,  # Ctrl-C reaches only the supervisor, which stops them in good order
            )
            self._processes.add(process)
        with process:
            code = self._watch(process, worker_id)
        with self._lock:
            self._processes.remove(process)
        return code

    def _watch(self, process: subprocess.Popen[bytes], worker_id: str) -> int:
        """Wait for a worker's end. A long library call that holds the GIL must not cost it its lease."""
        period, used, usage = self._settings.lease_seconds / 5, 0.0, psutil.Process(process.pid)
        while True:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(period)
            with suppress(psutil.Error):
                before, used = used, sum(usage.cpu_times()[:2])
                if used - before > _BUSY_SHARE * period:
                    self._tell_store(lambda store: store.claims.vouch_for(worker_id))

    def _recover(self, worker_id: str, cause: str) -> None:
        if not self._stopping.is_set():
            log.warning("A worker %s", cause, extra={"fields": {"worker_id": worker_id}})
        self._tell_store(lambda store: store.claims.recover_worker(worker_id, cause))
        self._tell_store(lambda store: store.presence.leave(worker_id))

    def _tell_store(self, action: Callable[[Store], object]) -> None:
        """If this fails, the sweep still recovers the job once its lease ends."""
        try:
            action(self._store)
        except Exception as error:
            log.debug("The database was not told about a worker: %s", error)

    @cached_property
    def _store(self) -> Store:
        from store.store import Store  # late, so that workers start before anything slow is loaded here

        return Store(self._settings)
