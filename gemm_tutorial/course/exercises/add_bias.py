from collections.abc import Iterator

import numpy as np

from ..exercise import Mistake
from ..kinds import KernelExercise, Trial


def trials(rng: np.random.Generator) -> Iterator[Trial]:
    for m, n in ((16, 48), (35, 19), (3, 70), (1, 1)):
        c = rng.integers(100, size=(m, n)).astype(np.float32)
        bias = 100 * np.arange(1, n + 1, dtype=np.float32)  # a wrong column shows in the hundreds
        arguments = {"C": c.copy(), "bias": bias, "M": m, "N": n}
        yield Trial(f"M={m}, N={n}", (-(-n // 16), -(-m // 8)), (16, 8), arguments, {"C": c + bias})


EXERCISE = KernelExercise(
    lesson=0,
    title="Add a bias",
    trials=trials,
    advice="Each thread needs its own element, inside the matrix. A row is N elements long.",
    hints=(
        "Work out a column from the `.x` variables and a row from the `.y` ones.",
        "Memory is flat. Before element (row, col) come `row` whole rows. How long is a row?",
        "The element is `C[row * N + col]`, and the guard needs both `row < M` and `col < N`.",
    ),
    mistakes=(
        Mistake("steps through rows by M", {"row * N": "row * M"}, says="A row is N"),
        Mistake("guards only the rows", {" && col < N": ""}, says="out of bounds"),
        Mistake("takes the row's bias", {"+= bias[col]": "+= bias[row]"}, says="C[0, 1] should be"),
    ),
)
