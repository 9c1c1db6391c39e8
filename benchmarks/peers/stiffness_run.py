"""Runs in an environment with muGrid and h5py: six loads, each with a fixed number of iterations.

Arguments: labels.npy, the peer (`float32` or `float64` for muGrid, or the path of FANS), Lamé's constants
as JSON, and the iterations. It prints the seconds and the diagonal of the stiffness.
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import h5py
import muGrid
import numpy as np
from muGrid.Preconditioners import make_reference_stiffness_preconditioner
from muGrid.Solvers import ConvergenceError, conjugate_gradients_energy

PAIRS = [(0, 0), (1, 1), (2, 2), (1, 2), (0, 2), (0, 1)]


def run_mugrid(labels, constants, iterations, kind):
    labels, steps = labels.T, [1.0] * 3
    stiffness = muGrid.IsotropicStiffnessOperator(3, steps)
    engine = muGrid.FFTEngine(labels.shape, ghosts=1)
    fields = engine.real_space_collection
    lame, shear = (fields.real_field(name, dtype=kind) for name in ("lame", "shear"))
    moved, loads = (fields.real_field(name, (3,), dtype=kind) for name in ("moved", "loads"))
    for field, values in zip((lame, shear), constants.T, strict=True):
        field.p[...] = values[labels]
        engine.communicate_ghosts(field)
    lambda_ref, mu_ref = constants.mean(axis=0)
    green = make_reference_stiffness_preconditioner(
        engine,
        element=muGrid.FEMElement.q1,
        grid_spacing=steps,
        lambda_ref=lambda_ref,
        mu_ref=mu_ref,
        dtype=kind,
    )

    def apply(field, forces):
        engine.communicate_ghosts(field)
        stiffness.apply(field, lame, shear, forces)

    diagonal = []
    for row, column in PAIRS:
        strain = np.zeros((3, 3))
        strain[row, column] = strain[column, row] = 1 if row == column else 0.5
        stiffness.apply_macro_rhs(lame._cpp, shear._cpp, strain.ravel().tolist(), loads._cpp)
        loads.s[...] *= -1
        moved.s[...] = 0
        with suppress(ConvergenceError):
            conjugate_gradients_energy(
                engine.communicator, fields, loads, moved, apply, green, rtol=1e-5, maxiter=iterations
            )
        engine.communicate_ghosts(moved)
        stress = stiffness.average_stress(moved._cpp, lame._cpp, shear._cpp, strain.ravel().tolist())
        diagonal.append(float(np.reshape(stress, (3, 3))[row, column]) / labels.size)
    return diagonal


def run_fans(labels, constants, iterations, program, folder):
    with h5py.File(folder / "labels.h5", "w") as file:
        file["ms"] = labels.astype(np.uint16)
    lame, shear = constants.T
    moduli = {"bulk_modulus": (lame + 2 * shear / 3).tolist(), "shear_modulus": shear.tolist()}
    request = {
        "microstructure": {"filepath": "labels.h5", "datasetname": "/ms", "L": [1.0] * 3},
        "problem_type": "mechanical",
        "strain_type": "small",
        "materials": [
            {"phases": [0, 1], "matmodel": "LinearElasticIsotropic", "material_properties": moduli}
        ],
        "FE_type": "HEX8",
        "method": "cg",
        "error_parameters": {"measure": "Linfinity", "type": "relative", "tolerance": 1e-10},
        "n_it": iterations,
        "macroscale_loading": [[load] for load in np.eye(6).tolist()],
        "results": ["stress_average"],
    }
    (folder / "input.json").write_text(json.dumps(request))
    (folder / "out.h5").unlink(missing_ok=True)
    subprocess.run([program, "input.json", "out.h5"], cwd=folder, check=True, capture_output=True)
    with h5py.File(folder / "out.h5") as file:
        names = []
        file.visit(names.append)
        stresses = [np.ravel(file[name]) for name in sorted(names) if name.endswith("stress_average")]
    # It has Mandel's notation, in the order xx, yy, zz, xy, xz, yz.
    return (np.diag(stresses) / [1, 1, 1, 2, 2, 2])[[0, 1, 2, 5, 4, 3]].tolist()


if __name__ == "__main__":
    path, peer, constants, iterations = sys.argv[1:]
    given = np.load(path), np.array(json.loads(constants)), int(iterations)
    start = time.perf_counter()
    found = (
        run_mugrid(*given, np.dtype(peer)) if "float" in peer else run_fans(*given, peer, Path(path).parent)
    )
    print(json.dumps({"seconds": time.perf_counter() - start, "diagonal": found}))
