from ..exercise import Budget, Mistake
from ..kinds import GroupedExercise

GROUPS = ((40, 70, 48), (0, 32, 16), (5, 33, 16))

EXERCISE = GroupedExercise(
    lesson=13,
    title="Fuse the pass",
    tile=(32, 32, 16),
    block=64,
    shapes=(GROUPS, ((1, 2, 32), (64, 32, 0), (33, 7, 80))),
    options={"d_count": 2, "multiples": (1, 1, 16)},
    advice="Read each D where this lane's sum belongs, by that D's own stride, inside the matrix.",
    budgets=(
        Budget(
            "Stores of each element of E",
            lambda report: report.counts.global_store_bytes / sum(2 * m * n for m, n, _ in GROUPS),
            at_most=1,
            advice="The sums still go out to memory before they meet the Ds.",
        ),
    ),
    hints=(
        "The two loops share the tile among the lanes differently. Which way is forced on you?",
        "A lane holds `sums[i]` for the place (`Mfma::row(i)`, `Mfma::col(i)`). "
        "Fetch the Ds from there.",
        "Keep the first loop's `for`, `row` and `col`, and the second loop's body, "
        "with `c = sums[i]`.",
    ),
    mistakes=(
        Mistake(
            "keeps the second loop's places",
            {"Mfma::row(i)": "2 * i + threadIdx.x / 32", "Mfma::col(i)": "threadIdx.x % 32"},
            says="where this lane's sum belongs",
        ),
        Mistake("gives D1 the stride of E", {"g.ldd[1]": "g.lde"}, says="own stride"),
        Mistake("drops the guard on rows", {"row >= g.m || ": ""}, says="out of bounds"),
    ),
)
