"""dtcwt_wavelets.py SIDE FRAMES: three levels of the dual-tree complex wavelet transform."""

import sys

import numpy as np
from application import time_and_report
from dtcwt.opencl import Transform2d


def main(side: int, frames: int) -> None:
    image = np.random.default_rng(0).normal(size=(side, side)).astype(np.float32)
    transform = Transform2d()
    bands = []

    def step() -> None:
        bands[:] = transform.forward(image, nlevels=3).highpasses

    time_and_report(frames, step, lambda: np.concatenate([band.ravel() for band in bands]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
