from ..exercise import Budget, Mistake
from ..kinds import GroupedExercise

GROUPS = ((20, 35, 9), (0, 16, 4), (3, 17, 24), (33, 5, 0), (16, 0, 7), (1, 1, 1))

EXERCISE = GroupedExercise(
    lesson=12,
    title="Every group its own",
    tile=(16, 16, 1),
    block=256,
    shapes=(GROUPS, tuple((m, 19, 6) for m in (0, 33, 0, 64, 0))),
    advice="Each group has its own tile numbers, from 0, and its own strides: lda, ldb and lde.",
    budgets=(
        Budget(
            "Stores of each element of E",
            lambda report: report.counts.global_store_bytes / sum(2 * m * n for m, n, _ in GROUPS),
            at_most=1,
            advice="Keep the sum in a register until it is finished.",
        ),
    ),
    hints=(
        "`find_group(groups, group_count, blockIdx.x)` gives the index of this workgroup's group.",
        "`blockIdx.x` counts the tiles of all the groups. How many come before this group's first?",
        "Subtract `g.first_tile`. Then step from row to row by `g.lda`, `g.ldb` and `g.lde`: these "
        "matrices have gaps between their rows.",
    ),
    mistakes=(
        Mistake(
            "keeps the launch's tile number", {" - g.first_tile": ""}, says="its own tile numbers"
        ),
        Mistake("takes the rows of A to be packed", {"g.lda": "g.k"}, says="its own strides"),
        Mistake("gives B the stride of A", {"g.ldb": "g.lda"}, says="its own strides"),
        Mistake(
            "skips a group with no K", {"col >= g.n)": "col >= g.n || g.k == 0)"}, says="33×5×0"
        ),
    ),
)
