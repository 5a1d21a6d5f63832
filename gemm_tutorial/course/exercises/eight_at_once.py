from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

EXERCISE = GemmExercise(
    lesson=1,
    title="Eight at once",
    tile=(16, 16, 8),
    block=256,
    shapes=((16, 32, 64), (35, 79, 24), (1, 1, 8)),
    advice="Each trip of the loop should use all eight values, and then move on by eight.",
    budgets=(
        Budget(
            "Bytes for each lane in each load",
            lambda report: report.counts.global_load_bytes / report.counts.global_loads / 64,
            at_least=16,
            advice="Some loads are still narrow. Both A and B can be read eight at a time.",
        ),
    ),
    hints=(
        "Let k advance by 8, and do eight multiply-adds on each trip.",
        "A cast reads eight halves as one value: `const Eight a = *(const Eight*)&A[row * K + k];`",
        "Do the same for B, then loop over `a.values[i]` and `b.values[i]`.",
    ),
    mistakes=(
        Mistake("still advances by one", {"k += 8": "++k"}, says="out of bounds"),
        Mistake("uses only the first of each eight", {"i < 8": "i < 1"}, says="all eight"),
        Mistake(
            "takes four at a time",
            {"values[8]": "values[4]", "alignas(16)": "alignas(8)", "+= 8": "+= 4", "< 8": "< 4"},
            says="still narrow",
        ),
    ),
)
