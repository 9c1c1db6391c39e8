"""Runs in TauFactor's own environment: solves one mask along its first axis and prints JSON.

Usage: taufactor_run.py MASK.npy EXPECTED ACCURACY

It is stopped at its first check (every 100 iterations) within ACCURACY of EXPECTED, which favours it,
since a user does not know the answer. It then runs on to its own default criterion.
"""

import contextlib
import io
import json
import sys
import time

import numpy as np
import taufactor

mask, expected, accuracy = np.load(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3])
found = {}
with contextlib.redirect_stdout(io.StringIO()):  # it prints whenever it meets the iteration limit
    start = time.perf_counter()
    solver = taufactor.Solver(mask, device="cpu")
    while len(found) < 2 and solver.iter < 50_000:
        solver.converged = False
        solver.solve(iter_limit=solver.iter + 100, verbose=False)
        state = {"seconds": time.perf_counter() - start, "value": float(solver.D_eff[0])}
        if abs(state["value"] / expected - 1) <= accuracy:
            found.setdefault("accurate", state)
        if solver.converged:
            found.setdefault("default", state)
print(json.dumps(found))
