"""openmm_water.py pme|cutoff NANOMETRES STEPS: molecular dynamics of a cube of water."""

import sys

import numpy as np
import openmm
from application import time_and_report
from openmm import app, unit

METHODS = {"pme": app.PME, "cutoff": app.CutoffPeriodic}


def main(form: str, side: float, steps: int) -> None:
    field = app.ForceField("tip3p.xml")
    model = app.Modeller(app.Topology(), [])
    model.addSolvent(field, boxSize=openmm.Vec3(side, side, side) * unit.nanometer)
    system = field.createSystem(
        model.topology,
        nonbondedMethod=METHODS[form],
        nonbondedCutoff=0.8 * unit.nanometer,
        constraints=app.HBonds,
    )
    integrator = openmm.LangevinMiddleIntegrator(
        300 * unit.kelvin, 1 / unit.picosecond, 0.001 * unit.picosecond
    )
    integrator.setRandomNumberSeed(3)
    platform = openmm.Platform.getPlatformByName("OpenCL")
    context = openmm.Context(
        system, integrator, platform, {"OpenCLPlatformIndex": "0", "DeviceIndex": "0"}
    )
    context.setPositions(model.positions)

    def positions() -> np.ndarray:
        return (
            context.getState(getPositions=True)
            .getPositions(asNumpy=True)
            .value_in_unit(unit.nanometer)
        )

    time_and_report(steps, lambda: integrator.step(1), positions)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]))
