from collections.abc import Iterator

import numpy as np

from ..exercise import Mistake
from ..kinds import KernelExercise, Trial


def trials(rng: np.random.Generator) -> Iterator[Trial]:
    for n in (128, 384, 1000, 1):
        x, y = rng.integers(1, 100, (2, n)).astype(np.float32)  # whole numbers, so nothing rounds
        arguments = {"a": 3.0, "x": x.copy(), "y": y.copy(), "n": n}
        yield Trial(f"n={n}", -(-n // 128), 128, arguments, {"y": 3 * x + y})


EXERCISE = KernelExercise(
    lesson=0,
    title="Scale and add",
    trials=trials,
    advice="Each element below n needs exactly one thread, across all the workgroups.",
    hints=(
        "There is no loop. Each thread works out which one element is its own.",
        "`blockIdx.x` whole workgroups of `blockDim.x` threads come before this thread's.",
        "With n=1000, 1,024 threads run. The last 24 need an `if` that keeps them out of memory.",
    ),
    mistakes=(
        Mistake("has no guard", {"if (i < n) ": ""}, says="out of bounds"),
        Mistake("guards one too far", {"i < n": "i <= n"}, says="n=1000"),
        Mistake(
            "forgets the workgroup",
            {"blockIdx.x * blockDim.x + ": ""},
            says="across all the workgroups",
        ),
        Mistake("drops the old y", {" + y[i];": ";"}, says="y[0] should be"),
    ),
)
