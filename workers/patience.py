"""Waiting out an outage of the database or the file store."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from store.errors import OUTAGES, is_disk_full

log = logging.getLogger(__name__)
T = TypeVar("T")


def patiently(action: Callable[[], T], seconds: float, *, between: Callable[[], None] = lambda: None) -> T:
    """Repeat `action` through an outage of up to `seconds`. `between` may raise to give up sooner."""
    deadline, pause = time.monotonic() + seconds, 0.2
    while True:
        try:
            return action()
        except OUTAGES as error:
            if is_disk_full(error) or time.monotonic() >= deadline:
                raise
            log.warning("Waiting for the database or the file store: %s", str(error).splitlines()[0])
        between()
        time.sleep(pause)
        pause = min(2 * pause, 2)
