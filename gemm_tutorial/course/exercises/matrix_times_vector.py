from collections.abc import Iterator

import numpy as np

from ... import reference
from ..exercise import Mistake
from ..kinds import KernelExercise, Trial


def trials(rng: np.random.Generator) -> Iterator[Trial]:
    for m, k in ((100, 512), (35, 19), (1, 1)):
        a, x = (rng.standard_normal(shape).astype(np.float16) for shape in ((m, k), (k, 1)))
        expected = reference.expect(a, x, np.float16)
        yield Trial(
            f"M={m}, K={k}",
            -(-m // 64),
            64,
            {"A": a, "x": x, "y": np.full(m, np.nan, np.float16), "M": m, "K": k},
            {"y": expected.values.ravel()},
            expected.allowed.ravel(),
        )


EXERCISE = KernelExercise(
    lesson=0,
    title="Matrix times vector",
    trials=trials,
    advice="If the numbers are close, something is rounded to half before the very end.",
    hints=(
        "A half has 11 significant bits. How many times does this loop round to half?",
        "Keep `sum` in a `float`. `__half2float` and `__float2half` convert.",
        "A half times a half is rounded to half, too. Convert each factor, then multiply.",
    ),
    mistakes=(
        Mistake(
            "multiplies in half",
            {") * __half2float(x[k])": " * x[k])"},
            says="rounded to half",
        ),
        Mistake("never stores the sum", {"y[row] = __float2half(sum);": ""}, says="ever written"),
    ),
)
