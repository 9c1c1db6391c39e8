"""How long computations report progress. A callback cancels one by raising."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the name of the current stage and the share of the whole work that is done."""


def no_progress(stage: str, done: float) -> None:
    """Ignore a progress report."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Map a step's own 0..1 onto `start`..`end` of its caller's progress."""
    return lambda stage, done: progress(stage, start + (end - start) * done)
