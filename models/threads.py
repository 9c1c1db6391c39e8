"""Running a few pieces of work at once. Kernels, NumPy and SciPy release the GIL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

THREADS = 2
"""For one job. More would take the cores of the other workers."""


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it brings a BLAS of its own, which kernels use)

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """For small products, which gain nothing from threads that then spin on the other cores."""
    return _libraries().limit(limits=1, user_api="blas")


def side_by_side[T](function: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """`map`, on threads. When one call raises, those not yet begun are dropped."""
    with one_blas_thread(), ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(function, *arguments))
