from collections.abc import Iterator

import numpy as np

from ..exercise import Budget, Mistake
from ..kinds import KernelExercise, Trial


def trials(rng: np.random.Generator) -> Iterator[Trial]:
    for m, n in ((32, 64), (35, 79), (1, 1)):
        matrix = rng.integers(1000, size=(m, n)).astype(np.float32)
        arguments = {"in": matrix, "out": np.full((n, m), np.nan, np.float32), "M": m, "N": n}
        yield Trial(
            f"M={m}, N={n}", (-(-n // 32), -(-m // 32)), (32, 8), arguments, {"out": matrix.T}
        )


EXERCISE = KernelExercise(
    lesson=4,
    title="Pad a transpose",
    trials=trials,
    budgets=(
        Budget(
            "LDS conflict cycles",
            lambda report: report.counts.lds_conflict_cycles,
            at_most=0,
            advice="Lanes that walk down a column of the tile still meet in the same banks.",
        ),
        Budget(
            "Bytes of LDS",
            lambda report: report.lds_bytes,
            at_most=32 * 33 * 4,
            advice="Less padding will do.",
        ),
        Budget(
            "Global memory efficiency",
            lambda report: report.counts.global_efficiency,
            at_least=1,
            advice="Keep the global reads and writes running along rows.",
        ),
    ),
    hints=(
        "In `tile[x][y]`, neighbouring lanes are a whole row apart. How many banks is that?",
        "Each lane reads one float, which is one bank. So start each row one bank further on.",
        "Only the declaration of `tile` has to change, and only its second size.",
    ),
    mistakes=(
        Mistake("adds a row, not a column", {"[32][33]": "[33][32]"}, says="same banks"),
        Mistake("pads by 16 bytes, as the GEMM does", {"[32][33]": "[32][36]"}, says="same banks"),
        Mistake("pads more than it needs", {"[32][33]": "[32][35]"}, says="Less padding"),
        Mistake("reads along the rows instead", {"= tile[x][y]": "= tile[y][x]"}, says="should be"),
    ),
)
