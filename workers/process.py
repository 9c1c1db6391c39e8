"""One worker process: a Celery worker with the solo pool, started and watched by the supervisor.

Nothing forks, so TensorFlow is safe, and a job that kills its process harms no other job.
"""

import faulthandler
import gc
import importlib
import logging
import os
import signal
import sys
import threading
from pathlib import Path

from models.devices import use_devices
from store.settings import Settings
from store.store import Store
from workers.broker import TASK_NAME, Broker
from workers.heartbeat import Heartbeat
from workers.logs import configure_logs, log_context
from workers.patience import patiently
from workers.runner import Runner

log = logging.getLogger("workers.process")

WARMED_ON = {"reconstruction": "long", "description": "short", "classification": "short", "image": "image"}
"""The queue whose workers call each task's `warm_up()` before they take jobs."""
# Imports take a tenth less time, and garbage stays longer, which a worker for one command can afford.
_RARE_COLLECTIONS = 20_000


def warm_up(settings: Settings, queue: str) -> list[str]:
    """Load what this queue's jobs need, and return what could not be loaded.

    The workers of one command only import it: a rehearsal would hold up the very job that it prepares for.
    """
    warnings = []
    for kind, warmed_on in WARMED_ON.items():
        is_ours = settings.queues[warmed_on] == settings.queues[queue]
        if is_ours and {"all", kind} & set(settings.warm_up):
            try:
                task = importlib.import_module(f"workers.tasks.{kind}")
                if not settings.private_queue:
                    task.warm_up()
            except Exception as error:  # without a network, say, every other job kind still works
                log.warning("Warming up for %s jobs failed: %s", kind, error)
                warnings.append(f"Warming up for {kind} jobs failed.")  # no detail: /readyz needs no key
    return warnings


def _stop_with_supervisor(stopping: threading.Event) -> None:
    """The supervisor holds the other end of standard input, which closes however it ends."""
    os.read(0, 1)
    stopping.set()


def _mute_native_libraries() -> None:
    """No setting stops TensorFlow's C++ banner. Python keeps standard error, also to report a crash."""
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    faulthandler.enable()


def main(queue: str, worker_id: str, scratch: Path) -> None:
    settings = Settings()
    if settings.log_level != "debug":
        _mute_native_libraries()
    configure_logs(settings)
    if settings.private_queue:
        gc.set_threshold(_RARE_COLLECTIONS)
    use_devices(settings.gpu, settings.cache_dir / "keras")
    store = patiently(lambda: Store(settings), settings.outage_patience_seconds)
    runner = Runner(store, Broker(settings), worker_id, settings.queues[queue], scratch)
    heartbeat = Heartbeat(runner)
    heartbeat.start()
    signal.signal(signal.SIGTERM, lambda *_: runner.stopping.set())
    threading.Thread(target=_stop_with_supervisor, args=[runner.stopping], daemon=True).start()

    celery = runner.broker.celery
    celery.set_default()

    @celery.task(name=TASK_NAME)
    def step(step_id: str) -> None:
        runner.work(step_id)

    worker = celery.WorkController(
        hostname=worker_id,
        queues=[runner.queue],
        pool_cls="solo",
        concurrency=1,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    with log_context(worker_id=worker_id):
        heartbeat.declare_ready(warm_up(settings, queue))
        log.info("Worker ready", extra={"fields": {"queue": queue, "pid": os.getpid()}})
        runner.work(None)
        worker.start()
    sys.exit(worker.exitcode)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
