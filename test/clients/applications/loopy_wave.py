"""loopy_wave.py SIDE STEPS: a 2-D wave, in four stencil kernels that Loopy generates."""

import sys
import warnings

import loopy as lp
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from application import time_and_report


def make_kernel(context: cl.Context, name: str, body: str):
    padded = [lp.GlobalArg("u", np.float32, "n+2, n+2")] if "u[" in body else []
    kernel = lp.make_kernel(
        "{[i,j]: 0<=i,j<n}", body, [*padded, ...], name=name, lang_version=(2018, 2)
    )
    kernel = lp.split_iname(kernel, "i", 8, outer_tag="g.1", inner_tag="l.1")
    return lp.split_iname(kernel, "j", 32, outer_tag="g.0", inner_tag="l.0").executor(context)


def main(n: int, steps: int) -> None:
    warnings.simplefilter("ignore")
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    laplace = make_kernel(
        context, "lap", "l[i,j] = u[i,j+1] + u[i+2,j+1] + u[i+1,j] + u[i+1,j+2] - 4*u[i+1,j+1]"
    )
    kick = make_kernel(context, "kick", "v[i,j] = v[i,j] + dt*c[i,j]*l[i,j]")
    damp = make_kernel(context, "damp", "v[i,j] = v[i,j]*s[i,j]")
    drift = make_kernel(context, "drift", "u[i+1,j+1] = u[i+1,j+1] + dt*v[i,j]")
    rng = np.random.default_rng(0)
    u, v, speed, damping = (
        cla.to_device(queue, values.astype(np.float32))
        for values in (
            rng.normal(size=(n + 2, n + 2)),
            np.zeros((n, n)),
            rng.uniform(0.5, 1, (n, n)),
            rng.uniform(0.99, 1, (n, n)),
        )
    )
    dt = np.float32(0.1)

    def step() -> None:
        _, (laplacian,) = laplace(queue, u=u)
        kick(queue, v=v, c=speed, l=laplacian, dt=dt)
        damp(queue, v=v, s=damping)
        drift(queue, u=u, v=v, dt=dt)

    time_and_report(steps, step, u.get)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
