"""sasmodels_scattering.py POINTS STEPS: small-angle scattering from cylinders of many radii."""

import sys

import numpy as np
from application import time_and_report
from sasmodels import core, direct_model, kernelcl


def main(points: int, steps: int) -> None:
    model = core.load_model("cylinder", dtype="single", platform="ocl")
    if not isinstance(model, kernelcl.GpuModel):
        sys.exit("sasmodels found no OpenCL device")
    kernel = model.make_kernel([np.geomspace(1e-3, 0.5, points)])
    curves = []

    def step() -> None:
        shape = {"radius": 20 + len(curves), "radius_pd": 0.1, "radius_pd_n": 10}
        curves.append(direct_model.call_kernel(kernel, shape))

    time_and_report(steps, step, lambda: np.array(curves))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
