from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

EXERCISE = GemmExercise(
    lesson=1,
    title="Coalesce",
    tile=(32, 32, 1),
    block=1024,
    options={"layout": "rrr"},
    shapes=((32, 64, 128), (35, 79, 19), (1, 1, 1)),
    budgets=(
        Budget(
            "Cache lines for each load",
            lambda report: report.counts.global_bytes_moved / 128 / report.counts.global_loads,
            at_most=2,
            advice="Neighbouring lanes still reach into different rows.",
        ),
    ),
    hints=(
        "Threads 0 to 31 are neighbours in one wave. Which rows of A do they read? Which of C?",
        "Lanes that read the very same address cost no more than one. So share a row of A, and "
        "spread along a row of B.",
        "`threadIdx.x % 32` changes with every lane; `threadIdx.x / 32` hardly does. Swap them.",
    ),
    mistakes=(
        Mistake(
            "changes only the row", {"threadIdx.x % 32": "threadIdx.x / 32"}, says="never written"
        ),
        Mistake("reads B as N×K", {"B[k * N + col]": "B[col * K + k]"}, says="stored transposed"),
        Mistake(
            "gives a wave an 8×8 square",
            {
                "threadIdx.x / 32": "threadIdx.x / 8 % 32",
                "threadIdx.x % 32": "threadIdx.x % 8 + threadIdx.x / 256 * 8",
            },
            says="different rows",
        ),
    ),
)
