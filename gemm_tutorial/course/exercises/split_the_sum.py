from collections.abc import Iterator

import numpy as np

from ..exercise import Budget, Mistake
from ..kinds import KernelExercise, Trial

STEP = 16


def trials(rng: np.random.Generator) -> Iterator[Trial]:
    for m, n, k, slices in ((32, 16, 256, 4), (16, 48, 112, 3), (32, 16, 80, 4)):
        a, b = (rng.integers(-4, 5, (rows, k)).astype(np.float16) for rows in (m, n))
        share = -(-k // (STEP * slices)) * STEP
        stretches = (slice(first, first + share) for first in range(0, slices * share, share))
        sums = np.array([a[:, each].astype(float) @ b[:, each].T for each in stretches])
        partials = np.full(sums.shape, np.nan, np.float32)
        arguments = {"A": a, "B": b, "partials": partials, "M": m, "N": n, "K": k}
        label = f"K={k} in {slices} slices"
        yield Trial(label, (n // 16, m // 16, slices), 64, arguments, {"partials": sums})


EXERCISE = KernelExercise(
    lesson=9,
    title="Split the sum",
    trials=trials,
    advice="A share is K / 16 steps over the slices, rounded up. No slice may go past K, and an "
    "empty one must still store its zeros.",
    budgets=(
        Budget(
            "MFMAs",
            lambda report: report.counts.mfmas,
            at_least=32,
            at_most=32,
            advice="Between them, the slices should take each step once, on the matrix core.",
        ),
    ),
    hints=(
        "Count in steps, not in elements, so that every slice starts on a multiple of 16.",
        "Seven steps in three slices are 3, 3 and 1. To divide and round up: `(a + b - 1) / b`.",
        "With `share` in elements, the slice starts at `slice * share` and ends at "
        "`min(K, first_k + share)`. If the start is past the end, the loop does nothing.",
    ),
    mistakes=(
        Mistake("rounds down", {"(steps + slices - 1)": "steps"}, says="should be"),
        Mistake("runs past K", {"min(K, first_k + share)": "first_k + share"}, says="past K"),
        Mistake(
            "leaves early when its slice is empty",
            {"    Mfma::C sums": "    if (first_k >= K) return;\n    Mfma::C sums"},
            says="was it ever written",
        ),
    ),
)
