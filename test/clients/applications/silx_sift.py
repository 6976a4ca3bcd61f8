"""silx_sift.py SIDE STEPS: finds the scale-invariant key points of an image."""

import sys

import numpy as np
from application import time_and_report
from silx.opencl.sift import SiftPlan


def main(side: int, steps: int) -> None:
    blocks = np.random.default_rng(0).uniform(0, 255, (side // 8, side // 8))
    image = np.kron(blocks, np.ones((8, 8))).astype(np.float32)
    plan = SiftPlan(template=image)
    found = []

    # Key points are appended atomically, in any order.
    def in_order() -> np.ndarray:
        return np.array(sorted(point.tobytes() for point in found[-1]))

    time_and_report(steps, lambda: found.append(plan.keypoints(image)), in_order)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
