"""reikna_splitstep.py SIDE STEPS: a split-step Schroedinger solver, with Reikna's FFT between
PyOpenCL's array arithmetic."""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from application import time_and_report
from reikna.cluda import ocl_api
from reikna.fft import FFT


def main(side: int, steps: int) -> None:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    rng = np.random.default_rng(0)
    psi, potential, kinetic = (
        cla.to_device(queue, np.exp(1j * rng.uniform(0, 1, (side, side))).astype(np.complex64))
        for _ in range(3)
    )
    fft = FFT(psi).compile(ocl_api().Thread(queue))

    def step() -> None:
        nonlocal psi
        wave = psi * potential
        fft(wave, wave)
        wave = wave * kinetic
        fft(wave, wave, 1)
        psi = wave * potential

    time_and_report(steps, step, lambda: psi.get())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
