"""A plain OpenCL program that runs one sequence of kernels.cl, and checks it against NumPy.

The inputs are small whole numbers, so every sum is exact in any order.
"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, Path(__file__).with_name("kernels.cl").read_text()).build()
kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
random = np.random.default_rng(1)


def numbers(*shape):
    return random.integers(-9, 10, shape).astype(np.float32)


def upload(values):
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(context, flags, hostbuf=values)


def blank(size):
    return upload(np.full(size, np.nan, np.float32))


def launch(name, items, *arguments, group=None):
    values = [np.int32(each) if isinstance(each, int) else each for each in arguments]
    kernels[name](queue, items, group, *values)


def check(buffer, expected):
    found = np.empty(expected.size, np.float32)
    cl.enqueue_copy(queue, found, buffer)
    np.testing.assert_array_equal(found, expected.ravel())


def inlining():
    x = numbers(20, 100)
    source, squares, sums = upload(x), blank(2000), blank(20)
    launch("square", (2000,), squares, source)
    launch("row_sums", (20 * 32,), sums, squares, 100, group=(32,))
    squares.release()
    check(sums, (x * x).sum(axis=1))


def epilogue():
    a, b, shift = numbers(13, 19), numbers(19, 21), numbers(21)
    left, right, shifts = upload(a), upload(b), upload(shift)
    c, shifted, out = blank(273), blank(273), blank(273)
    launch("product", (24, 16), c, left, right, 13, 21, 19, group=(8, 8))
    launch("bias", (273,), shifted, c, shifts, 21)
    launch("relu", (273,), out, shifted)
    c.release()
    check(out, np.maximum(a @ b + shift, 0))
    check(shifted, a @ b + shift)


def horizontal():
    inputs = [numbers(1 + 97 * i) for i in range(12)]
    pairs = [(blank(x.size), upload(x)) for x in inputs]
    for x, (out, source) in zip(inputs, pairs, strict=True):
        launch("square", x.shape, out, source)
    for x, (out, _) in zip(inputs, pairs, strict=True):
        check(out, x * x)


{"inlining": inlining, "epilogue": epilogue, "horizontal": horizontal}[sys.argv[1]]()
