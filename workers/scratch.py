"""Workers' temporary folders. They are beside the data, because /tmp is often held in memory."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_JUST_MADE_SECONDS = 60


@contextmanager
def scratch_folder(root: Path, name: str) -> Iterator[Path]:
    """Make a folder that is locked while in use, and remove those that killed processes left."""
    root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for other in root.glob("*"):
        with suppress(OSError), _locked(other):
            if time.time() - other.stat().st_mtime > _JUST_MADE_SECONDS:
                shutil.rmtree(other)
    folder = root / name
    folder.mkdir(parents=True)
    try:
        with _locked(folder, wait=True):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _locked(folder: Path, *, wait: bool = False) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)
