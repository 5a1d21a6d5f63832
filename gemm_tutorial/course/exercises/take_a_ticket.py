from collections.abc import Iterator

import numpy as np

from ..exercise import Budget, Mistake
from ..kinds import KernelExercise, Trial

JOBS, WORKGROUPS = 23, 4


def trials(rng: np.random.Generator) -> Iterator[Trial]:
    for jobs, workgroups in ((JOBS, WORKGROUPS), (2, 5), (7, 1)):
        lengths = rng.permutation(np.resize([300, 0, 1, 130, 64], jobs))
        starts = np.cumsum([0, *lengths], dtype=np.int32)
        x = rng.integers(100, size=starts[-1]).astype(np.float32)
        arguments = {"x": x.copy(), "starts": starts, "job_count": jobs}
        arguments["next_job"] = np.zeros(1, np.int32)
        yield Trial(
            f"{jobs} jobs on a grid of {workgroups}", workgroups, 128, arguments, {"x": x + 1}
        )


EXERCISE = KernelExercise(
    lesson=14,
    title="Take a ticket",
    trials=trials,
    advice="One thread draws a ticket, and the others must read it before the next is drawn.",
    budgets=(
        Budget(
            f"Tickets drawn for {JOBS} jobs",
            lambda report: sum(
                each.counts.instructions
                for each in report.instructions
                if "atomic" in each.mnemonic
            ),
            at_least=JOBS - WORKGROUPS,  # a workgroup may take its first job without one
            at_most=JOBS + WORKGROUPS,
            advice="Draw one with atomicAdd for each job, and stop at the first that is too high.",
        ),
    ),
    hints=(
        "`atomicAdd(next_job, 1)` returns the old value, and no two callers get the same one.",
        "Let thread 0 draw the ticket, and pass it to the others in a `__shared__ int`.",
        "Loop for ever: draw, barrier, read the ticket into `job`, barrier, and return if "
        "`job >= job_count`.",
    ),
    mistakes=(
        Mistake("has no second barrier", {"__syncthreads();  // nobody draws": "//"}, says="race"),
        Mistake(
            "draws without an atomic", {"atomicAdd(next_job, 1)": "(*next_job)++"}, says="race"
        ),
        Mistake(
            "lets every thread draw",
            {"if (threadIdx.x == 0) ticket": "const int mine", "job = ticket": "job = mine"},
            says="One thread draws",
        ),
    ),
)
