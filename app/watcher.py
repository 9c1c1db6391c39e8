"""Long polls. One query answers for every waiting request, and none runs while nobody waits."""

import asyncio
import time
from contextlib import suppress

from store.errors import OUTAGES
from store.jobs import Jobs

# A wait is overshot by about 1% of its length, within these bounds.
_SHORTEST_PAUSE, _LONGEST_PAUSE, _OVERSHOOT = 0.008, 0.25, 0.01


class Watcher:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._waiting: dict[asyncio.Event, str] = {}
        self._arrival = asyncio.Event()
        self._newest = 0.0
        self._closed = False

    async def wait(self, job_id: str, seconds: float) -> None:
        """Return when the job is finished or gone, when time is up, or when the service stops."""
        if self._closed:
            return
        woken = asyncio.Event()
        self._waiting[woken], self._newest = job_id, time.monotonic()
        self._arrival.set()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), seconds)
        finally:
            del self._waiting[woken]

    def close(self) -> None:
        self._closed = True
        for woken in self._waiting:
            woken.set()

    async def run(self) -> None:
        while True:
            pause = min(_OVERSHOOT * (time.monotonic() - self._newest), _LONGEST_PAUSE)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrival.wait(), pause if self._waiting else None)
            self._arrival.clear()
            await asyncio.sleep(_SHORTEST_PAUSE)
            if waiting := dict(self._waiting):
                await self._wake_finished(waiting)

    async def _wake_finished(self, waiting: dict[asyncio.Event, str]) -> None:
        try:
            unfinished = await asyncio.to_thread(self._jobs.unfinished_among, set(waiting.values()))
        except OUTAGES:
            await asyncio.sleep(_LONGEST_PAUSE)
            return
        for woken, job_id in waiting.items():
            if job_id not in unfinished:
                woken.set()
