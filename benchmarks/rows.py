"""Filling a table's rows on both cores, for benchmarks that time nothing."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context


def each_row(function, *arguments):
    """`map`, in order, in two processes of one thread each."""
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        yield from pool.map(function, *arguments)
