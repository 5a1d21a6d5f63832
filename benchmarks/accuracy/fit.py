"""Fit the model's five free constants, on the fitted half alone.

    python benchmarks/accuracy/fit.py

It prints them, to be copied into sim/timing/constants.py and sim/chips.py. Every kernel counts
alike, however many sizes it was published at.
"""

from dataclasses import replace

import numpy as np
from cases import FITTED, prepare, published

from gemm_tutorial.sim.chips import MI300X, MI355X
from gemm_tutorial.sim.timing import constants
from gemm_tutorial.sim.timing.code import tabulate
from gemm_tutorial.sim.timing.model import solve
from gemm_tutorial.sim.timing.survey import survey

SHARED = ("LAUNCH_SECONDS", "QUEUEING", "BASE_POWER", "POWER_OF_32X32")
CLOCKS = "MI355X's loaded_ghz over MI300X's"


def main() -> None:
    rows = published().query(f"metric == 'TFLOP/s' and half == '{FITTED}'")
    jobs = [prepare(row) for row in rows.itertuples()]
    surveys = [survey(*job) for job in jobs]
    seconds = (2e-12 * rows.m * rows.n * rows.k / rows.published).to_numpy()
    weights = rows.groupby("kernel")["kernel"].transform("size").to_numpy() ** -0.5

    def residuals(values: np.ndarray) -> np.ndarray:
        for name, value in zip(SHARED, values, strict=False):
            setattr(constants, name, value)
        clocks = {dtype: ghz * values[-1] for dtype, ghz in MI300X.speeds.loaded_ghz.items()}
        trial = replace(MI355X, speeds=replace(MI355X.speeds, loaded_ghz=clocks))
        predicted = []
        for (program, launch, chip), surveyed in zip(jobs, surveys, strict=True):
            chip = trial if chip is MI355X else chip
            surveyed = replace(surveyed, code=tabulate(program, chip))  # with the new energies
            predicted.append(solve(surveyed, launch, chip).seconds)
        return np.log(predicted / seconds) * weights

    ratio = MI355X.speeds.loaded_ghz["fp16"] / MI300X.speeds.loaded_ghz["fp16"]
    values = np.array([*(getattr(constants, name) for name in SHARED), ratio])
    # Gauss-Newton, with steps long enough to see past the replay's whole cycles. Squares are
    # softened beyond 5%, so that a kernel that is re-created badly does not drag the rest.
    steps = np.array([0.25, 0.25, 0.15, 0.05, 0.03])
    for _ in range(4):
        errors = residuals(values)
        slopes = np.array([residuals(values * (1 + step)) - errors for step in np.diag(steps)]).T
        soft = np.maximum(np.abs(errors / weights), 0.05) ** -0.5
        change = np.linalg.lstsq(slopes * soft[:, None], -errors * soft)[0]
        values *= 1 + steps * np.clip(change, -2, 2)
    for name, value in zip((*SHARED, CLOCKS), values, strict=True):
        print(f"{name} = {value:.3g}")


if __name__ == "__main__":
    main()
