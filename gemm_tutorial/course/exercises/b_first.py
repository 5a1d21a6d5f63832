from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

M, N, K = 32, 96, 24

EXERCISE = GemmExercise(
    lesson=3,
    title="B first",
    tile=(32, 32, 8),
    block=64,
    shapes=((M, N, K), (96, 64, 40)),
    advice="Swapping the operands transposes the map of C. The two changes must go together.",
    budgets=(
        Budget(
            "Store instructions for each wave",
            lambda report: report.counts.global_stores / (M * N // 32**2),
            at_most=4,
            advice="A lane can store four sums at once only if they are neighbours in a row of C.",
        ),
        Budget(
            "MFMAs",
            lambda report: report.counts.mfmas,
            at_least=M * N * K // (32 * 32 * 8),
            advice="Keep the matrix core doing the arithmetic.",
        ),
    ),
    hints=(
        "Tick `B first` in the lane map, and see what becomes of one lane's runs.",
        "Give the builtin `b` before `a`. Then what was the row is the column, and the reverse.",
        "With `row = lane % 32` and `col = run * 8 + lane / 32 * 4`, put the run's four sums in a "
        "`Half4` and store that at `first`.",
    ),
    mistakes=(
        Mistake("changes only the stores", {"(b, a, sums": "(a, b, sums"}, says="wrong places"),
        Mistake(
            "swaps the operands, and not the map",
            {
                "+ row) * N + tile_col + col": "+ col) * N + tile_col + row",
                "*(Half4*)first = four;": "for (int i = 0; i < 4; ++i) first[i * N] = four[i];",
            },
            says="must go together",
        ),
        Mistake(
            "stores the first run four times", {"sums[run * 4 + i]": "sums[i]"}, says="C[0, 8]"
        ),
    ),
)
