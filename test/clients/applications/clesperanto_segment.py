"""clesperanto_segment.py SIDE FRAMES: finds bright spots in microscope images."""

import sys

import numpy as np
import pyclesperanto_prototype as cle
from application import time_and_report


def main(side: int, frames: int) -> None:
    rng = np.random.default_rng(0)
    image = cle.push(rng.poisson(100, (side, side)).astype(np.float32))
    flat = cle.push(rng.uniform(0.9, 1.1, (side, side)).astype(np.float32))
    total = cle.push(np.zeros((side, side), np.float32))

    def step() -> None:
        nonlocal total
        corrected = cle.divide_images(cle.add_image_and_scalar(image, scalar=-10), flat)
        spots = cle.subtract_images(corrected, cle.gaussian_blur(corrected, sigma_x=2, sigma_y=2))
        mask = cle.dilate_box(cle.greater_constant(cle.absolute(spots), constant=20))
        total = cle.add_images(total, cle.mask(corrected, mask))

    time_and_report(frames, step, lambda: cle.pull(total))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
