from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

M, N, K = 32, 64, 40

EXERCISE = GemmExercise(
    lesson=1,
    title="Four outputs for each thread",
    tile=(32, 32, 1),
    block=256,
    shapes=((M, N, K), (34, 78, 19), (2, 2, 1)),
    advice="Element (row + i, col + j) pairs row row + i of A with row col + j of B.",
    budgets=(
        Budget(
            "Bytes loaded for each multiply-add",
            lambda report: report.counts.global_load_bytes / (M * N * K),
            at_most=2,
            advice="Some element of A or B is still loaded more than once by the same thread.",
        ),
    ),
    hints=(
        "At each k the four sums need only two elements of A and two of B.",
        "Make the loop over k the outer one, and keep all four sums: `float sums[2][2] = {};`",
        "In the k loop, load `a[0]`, `a[1]`, `b[0]` and `b[1]`, then add `a[i] * b[j]` to "
        "`sums[i][j]`. Store all four after the loop.",
    ),
    mistakes=(
        Mistake("pairs a[i] with b[i]", {"a[i] * b[j]": "a[i] * b[i]"}, says="C[0, 1] should be"),
        Mistake(
            "stores one row of the square", {"C[(row + i) * N": "C[row * N"}, says="never written"
        ),
    ),
)
