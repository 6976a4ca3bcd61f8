"""opencv_dnn.py SIDE STEPS: a small residual network with random weights, on a square image."""

import sys

import cv2
import numpy as np
from application import time_and_report


def convolution(activation: str) -> str:
    shape = "batch_normalize=1\nfilters=8\nsize=3\nstride=1\npad=1\n"
    return f"[convolutional]\n{shape}activation={activation}\n"


def main(side: int, steps: int) -> None:
    if not cv2.ocl.useOpenCL():
        sys.exit("OpenCV found no OpenCL device; see OPENCV_OPENCL_DEVICE")
    block = convolution("swish") + convolution("mish") + "[shortcut]\nfrom=-3\nactivation=linear\n"
    layers = f"[net]\nwidth={side}\nheight={side}\nchannels=3\n" + convolution("leaky")
    layers += 2 * block + "[maxpool]\nsize=2\nstride=2\n"
    rng = np.random.default_rng(0)
    header = np.array([0, 2, 0, 0, 0], np.int32).tobytes()
    weights = header + rng.uniform(0.01, 0.2, 20000).astype(np.float32).tobytes()
    net = cv2.dnn.readNetFromDarknet(
        np.frombuffer(layers.encode(), np.uint8), np.frombuffer(weights, np.uint8)
    )
    net.setPreferableTarget(cv2.dnn.DNN_TARGET_OPENCL)
    image = rng.normal(size=(1, 3, side, side)).astype(np.float32)
    output = None

    def step() -> None:
        nonlocal output
        net.setInput(image)
        output = net.forward()

    time_and_report(steps, step, lambda: output)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
