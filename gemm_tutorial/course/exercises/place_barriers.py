from collections.abc import Iterator

import numpy as np

from ..exercise import Budget, Mistake
from ..kinds import KernelExercise, Trial

ROWS, WAVES = 3, 4


def trials(rng: np.random.Generator) -> Iterator[Trial]:
    for m, n in ((ROWS, 256), (5, 131), (1, 1)):
        matrix = rng.integers(-9999, 9999, size=(m, n)).astype(np.float32)
        arguments = {"in": matrix, "out": np.full((m, n), np.nan, np.float32), "M": m, "N": n}
        expected = matrix - matrix.max(axis=1, keepdims=True)
        yield Trial(f"M={m}, N={n}", 1, 256, arguments, {"out": expected})


EXERCISE = KernelExercise(
    lesson=2,
    title="Place the barriers",
    trials=trials,
    advice="Every thread must reach every barrier, so none may be inside a test of x.",
    budgets=(
        Budget(
            "Barriers for each row",
            lambda report: report.counts.barriers / (ROWS * WAVES),
            at_most=10,
            advice="Some of them have no read and write to keep apart.",
        ),
    ),
    hints=(
        "Let the simulator lead: it names one pair of lines at a time. For each, ask which thread "
        "wrote the value and which reads it.",
        "Three lines are needed. Two come after writes. The third has to do with the next row.",
        "Put one after `largest[x] = mine`, one at the end of each round but outside the `if`, "
        "and one at the end of the loop over rows.",
    ),
    mistakes=(
        Mistake(
            "forgets the next row",
            {"__syncthreads();  // the next row": "//"},
            says="write after read",
        ),
        Mistake(
            "forgets the rounds", {"__syncthreads();  // so does": "//"}, says="read after write"
        ),
        Mistake(
            "puts a barrier inside the if",
            {"__syncthreads();  // so does": "//", "left]);": "left]); __syncthreads();"},
            says="inside a test",
        ),
        Mistake(
            "puts one on both sides of each round",
            {"if (x < left)": "__syncthreads(); if (x < left)"},
            says="no read and write to keep apart",
        ),
    ),
)
