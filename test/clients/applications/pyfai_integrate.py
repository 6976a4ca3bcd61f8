"""pyfai_integrate.py csr|clip|histogram SIDE FRAMES: azimuthal integration of X-ray images.

The form `histogram` adds floats atomically, and so does not repeat its own bits.
"""

import sys

import numpy as np
from application import time_and_report
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator

SPLITTING = {"csr": "bbox", "histogram": "no"}


def main(form: str, side: int, frames: int) -> None:
    detector = Detector(1e-4, 1e-4, max_shape=(side, side))
    integrator = AzimuthalIntegrator(
        dist=0.1, poni1=0.02, poni2=0.02, detector=detector, wavelength=1e-10
    )
    images = np.random.default_rng(0).poisson(100, (4, side, side)).astype(np.uint16)
    curves = []

    def step() -> None:
        image = images[len(curves) % len(images)]
        if form == "clip":
            curve = integrator.sigma_clip(
                image, npt=300, method=("no", "csr", "opencl"), error_model="poisson"
            )
        else:
            curve = integrator.integrate1d(
                image,
                300,
                method=(SPLITTING[form], form, "opencl"),
                error_model="poisson",
                polarization_factor=0.9,
            )
        if curve.method.impl_lower != "opencl":
            sys.exit("pyFAI found no OpenCL device")
        curves.append(curve.intensity)

    time_and_report(frames, step, lambda: np.array(curves))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
