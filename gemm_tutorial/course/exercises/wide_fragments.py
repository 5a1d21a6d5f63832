from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

M, N, K = 32, 48, 64

EXERCISE = GemmExercise(
    lesson=5,
    title="Two MFMAs from one load",
    tile=(16, 16, 32),
    block=64,
    shapes=((M, N, K), (48, 16, 96), (16, 32, 32)),
    advice="Each k must go to exactly one of the MFMAs, and in the same place for A as for B.",
    budgets=(
        Budget(
            "Bytes for each lane in each load",
            lambda report: report.counts.global_load_bytes / report.counts.global_loads / 64,
            at_least=16,
            advice="Load a Half8 of A and a Half8 of B.",
        ),
        Budget(
            "MFMAs",
            lambda report: report.counts.mfmas,
            at_least=M * N * K // 16**3,
            advice="Keep the matrix core doing the arithmetic.",
        ),
    ),
    hints=(
        "Any k may go in any place, as long as A and B agree. So a lane may take eight neighbours.",
        "Step along K by 32. The four groups of lanes then start at k, k + 8, k + 16 and k + 24.",
        "Load each `Half8` at `k + lane / 16 * 8`. Pair `a.lo` with `b.lo`, then the `.hi`s.",
    ),
    mistakes=(
        Mistake("keeps the lanes four apart", {"16 * 8": "16 * 4"}, says="counted 2 times"),
        Mistake("uses the low halves twice", {".hi, b.hi": ".lo, b.lo"}, says="counted 2 times"),
        Mistake(
            "crosses the halves",
            {"a.lo, b.lo": "a.lo, b.hi", "a.hi, b.hi": "a.hi, b.lo"},
            says="same place for A as for B",
        ),
    ),
)
