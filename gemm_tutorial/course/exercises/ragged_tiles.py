from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

M, N, K = 32, 48, 64

EXERCISE = GemmExercise(
    lesson=2,
    title="Ragged tiles",
    tile=(16, 16, 16),
    block=256,
    shapes=((M, N, K), (16, 32, 19), (35, 21, 32), (37, 18, 41), (1, 1, 1)),
    advice="Every thread must fill its place in both tiles, with zero if it is past an edge.",
    budgets=(
        Budget(
            "Bytes loaded for each multiply-add",
            lambda report: report.counts.global_load_bytes / (M * N * K),
            at_most=0.25,
            advice="Keep the tiles in LDS, so that a workgroup loads each element once.",
        ),
    ),
    hints=(
        "A thread has two jobs: it copies for the others, and it computes for itself. Past the "
        "edge of C it loses only the second.",
        "Move the `return` to just before the store. Then guard each load by the row that it "
        "loads, and by k. For B that row is `tile_col + y`.",
        "`a_tile[y][x] = tile_row + y < M && k < K ? A[...] : __float2half(0);` and so for B.",
    ),
    mistakes=(
        Mistake(
            "still returns before the loop",
            {"float sum": "if (tile_row + y >= M || tile_col + x >= N) return; float sum"},
            says="LDS that nothing has written",
        ),
        Mistake("forgets the edge of K", {" && k < K ?": " ?"}, says="out of bounds"),
        Mistake(
            "guards B by the thread's own column",
            {"= tile_col + y < N": "= tile_col + x < N"},
            says="out of bounds",
        ),
        Mistake(
            "leaves the last step's values in place of zeros",
            {
                "A[(tile_row + y) * K + k] : zero": "A[(tile_row + y) * K + k] : a_tile[y][x]",
                "B[(tile_col + y) * K + k] : zero": "B[(tile_col + y) * K + k] : b_tile[y][x]",
            },
            says="counted 2 times",
        ),
    ),
)
