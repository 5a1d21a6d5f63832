from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

M, N, K = 32, 48, 64

EXERCISE = GemmExercise(
    lesson=3,
    title="Another lane map",
    tile=(16, 16, 16),
    block=64,
    shapes=((M, N, K), (48, 16, 80), (16, 32, 16)),
    advice="Follow lane 17 in the picture of 16x16x16: which elements of A, B and C does it hold?",
    budgets=(
        Budget(
            "MFMAs",
            lambda report: report.counts.mfmas,
            at_least=M * N * K // 16**3,
            advice="One MFMA should do each 16×16×16 piece of the work.",
        ),
    ),
    hints=(
        "Start from `one_wave`. Sixteen lanes now cover the rows, so four groups of lanes share k.",
        "A lane loads from row `lane % 16`, starting at `k + lane / 16 * 4`. B is the same.",
        "`sums[i]` belongs in row `lane / 16 * 4 + i` and column `lane % 16` of the tile.",
    ),
    mistakes=(
        Mistake(
            "takes C's map to be A's",
            {
                "tile_row + lane / 16 * 4 + i": "tile_row + lane % 16",
                "lane % 16] =": "lane / 16 * 4 + i] =",
            },
            says="in the wrong places",
        ),
        Mistake(
            "keeps the larger instruction's two groups of k",
            {"k + lane / 16 * 4": "k + lane / 32 * 4"},
            says="counted 2 times",
        ),
        Mistake("drops the result", {"sums = __builtin": "__builtin"}, says="Every output is zero"),
    ),
)
