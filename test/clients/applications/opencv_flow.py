"""opencv_flow.py HEIGHT STEPS: Farneback's optical flow between two frames of 4 by 3."""

import sys

import cv2
import numpy as np
from application import time_and_report


def main(height: int, steps: int) -> None:
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV found no OpenCL device; see OPENCV_OPENCL_DEVICE")
    shape = (height, height * 4 // 3)
    noise = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    first = cv2.GaussianBlur(noise, (7, 7), 2)
    second = np.roll(first, 2, 1)
    flow = None

    def step() -> None:
        nonlocal flow
        frames = cv2.UMat(first), cv2.UMat(second), cv2.UMat(*shape, cv2.CV_32FC2)
        flow = cv2.calcOpticalFlowFarneback(*frames, 0.5, 3, 13, 3, 5, 1.1, 0).get()

    time_and_report(steps, step, lambda: flow)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
