"""Runs in an environment with lbmpy and a C compiler: periodic flow along the last axis, by a body force.

Arguments: solid.npy, and the relaxation rate. It prints the settled permeability, and the seconds of
stepping after which it stayed within 1% of that.
"""

import json
import sys
import time

import numpy as np
import pystencils
from lbmpy import LBMConfig, LBStencil, Method, Stencil
from lbmpy.boundaries import NoSlip
from lbmpy.lbstep import LatticeBoltzmannStep
from lbmpy.relaxationrates import relaxation_rate_from_magic_number

FORCE, STEPS = 1e-6, 20

solid, rate = np.load(sys.argv[1]).T > 0, float(sys.argv[2])
method = LBMConfig(
    stencil=LBStencil(Stencil.D3Q19),
    method=Method.TRT,
    relaxation_rates=[rate, float(relaxation_rate_from_magic_number(rate))],
    force=(FORCE, 0, 0),
    compressible=False,
)
single = pystencils.CreateKernelConfig(default_dtype="float32")
flow = LatticeBoltzmannStep(solid.shape, periodicity=True, lbm_config=method, config=single)


def is_solid(*centres):
    return solid[
        tuple(np.floor(each).astype(int) % side for each, side in zip(centres, solid.shape, strict=True))
    ]


flow.boundary_handling.set_boundary(NoSlip(), mask_callback=is_solid)
flow.run(0)  # compiles
seconds, values = [0.0], [0.0]
while len(values) < 8 or np.ptp(values[-len(values) // 3 :]) > 3e-3 * values[-1]:
    start = time.perf_counter()
    for _ in range(STEPS):
        flow.time_step()
    seconds.append(seconds[-1] + time.perf_counter() - start)
    flow.post_run()
    # It reads the velocity after the collision, which has added one step's force.
    speed = flow.data_handling.gather_array(flow.velocity_data_name)[..., 0] - FORCE
    values.append(float(speed[~solid].sum(dtype=float)) / solid.size * (1 / rate - 0.5) / 3 / FORCE)
near = np.flatnonzero(np.abs(np.divide(values, values[-1]) - 1) > 0.01)[-1] + 1
print(json.dumps({"value": values[-1], "seconds": seconds[near], "steps": int(near) * STEPS}))
