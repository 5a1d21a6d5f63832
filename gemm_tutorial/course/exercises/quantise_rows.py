from collections.abc import Iterator

import numpy as np

from ...dtypes import numpy_dtype
from ..exercise import Budget, Mistake
from ..kinds import KernelExercise, Trial

_FP8, _LARGEST = numpy_dtype("fp8", "gfx942"), 240


def trials(rng: np.random.Generator) -> Iterator[Trial]:
    """The answer is made first. Each x is near an fp8, so any way of dividing rounds alike."""
    for m, k in ((4, 1024), (5, 79), (3, 1)):
        q = rng.uniform(-200, 200, (m, k)).astype(_FP8).astype(np.float64)
        near = q * rng.uniform(0.99, 1.01, (m, k))
        peaks = np.arange(m), rng.integers(k, size=m)
        q[peaks] = near[peaks] = _LARGEST * (-1) ** np.arange(m)
        scales = 10 ** rng.uniform(-3, 2, m)
        q[-1], near[-1], scales[-1] = 0, 0, 1
        arguments = {
            "x": (near * scales[:, None]).astype(np.float32),
            "q": np.full((m, k), np.nan, _FP8),
            "scales": np.full((m, 1), np.nan, np.float32),
            "K": k,
        }
        # The scales are compared first, since a wrong one spoils all of its row.
        expected = {"scales": scales[:, None], "q": q}
        yield Trial(f"M={m}, K={k}", m, 64, arguments, expected, allowed=1e-6 * scales[:, None])


EXERCISE = KernelExercise(
    lesson=15,
    title="Quantise rows",
    trials=trials,
    advice="A row's scale is its largest absolute value, over all 64 lanes, divided by 240. For a "
    "row of zeros it is 1.",
    budgets=(
        Budget(
            "Instructions for each row of 1,024",
            lambda report: report.counts.instructions / 4,
            at_most=2500,
            advice="Share the row among the lanes, both to search it and to round it.",
        ),
    ),
    hints=(
        "Go along the row twice, with lane l taking k = l, l + 64 and so on: once to find the "
        "largest `fabsf`, and once to divide and round.",
        "Each lane knows only its own largest. `__shfl_xor(value, d)` gives it the value of lane "
        "`lane ^ d`.",
        "Take `fmaxf` with `__shfl_xor` for d = 1, 2, 4, 8, 16 and 32. Then every lane has the "
        "row's largest, and can work out the scale.",
    ),
    mistakes=(
        Mistake("forgets the sign", {"fabsf(x[row * K + k])": "x[row * K + k]"}, says="absolute"),
        Mistake("thinks of a 32-lane warp", {"apart < 64": "apart < 32"}, says="all 64 lanes"),
        Mistake("scales to OCP's largest", {"largest / 240": "largest / 448"}, says="by 240"),
        Mistake("divides by zero", {"largest > 0 ?": "true ?"}, says="row of zeros"),
        Mistake(
            "has every lane search the whole row",
            {"int k = lane; k < K; k += 64) largest": "int k = 0; k < K; ++k) largest"},
            says="Share the row",
        ),
    ),
)
