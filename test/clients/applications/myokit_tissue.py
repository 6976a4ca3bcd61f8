"""myokit_tissue.py SIDE MILLISECONDS: a wave of excitation in a sheet of heart cells."""

import sys

import myokit
import numpy as np
from application import time_and_report


def main(side: int, milliseconds: int) -> None:
    model = myokit.load_model("example")
    pacing = myokit.pacing.blocktrain(1000, 2, offset=0)
    tissue = myokit.SimulationOpenCL(model, pacing, ncells=(side, side))
    tissue.set_step_size(0.01)

    def step() -> None:
        tissue.run(milliseconds, log=myokit.LOG_NONE)

    time_and_report(1, step, lambda: np.array(tissue.state()))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
