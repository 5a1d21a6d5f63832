from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

M, N, K = 32, 96, 64

EXERCISE = GemmExercise(
    lesson=5,
    title="A deeper instruction",
    device="sim:mi355x",
    tile=(32, 32, 16),
    block=64,
    shapes=((M, N, K), (96, 64, 48)),
    advice="The fragments of A and B are twice as deep. The map of C has not changed.",
    budgets=(
        Budget(
            "MFMAs for each 32×32×16 of the work",
            lambda report: report.counts.mfmas * 32 * 32 * 16 / (M * N * K),
            at_least=1,
            at_most=1,
            advice="gfx950 has one instruction for that much.",
        ),
    ),
    hints=(
        "`views.lane_map((32, 32, 16))` draws the new instruction's map.",
        "Each lane holds eight neighbouring halves of A, and eight of B. Make a type for them.",
        "Step k by 16, load a `Half8` at `k + lane / 32 * 8`, and leave the stores alone.",
    ),
    mistakes=(
        Mistake(
            "keeps the lanes four apart",
            {"k + lane / 32 * 8": "k + lane / 32 * 4"},
            says="counted 2 times",
        ),
        Mistake(
            "widens the map of C too",
            {"i / 4 * 8 + lane / 32 * 4 + i % 4": "i / 8 * 16 + lane / 32 * 8 + i % 8"},
            says="wrong places",
        ),
        Mistake("keeps the old step", {"k += 16": "k += 8"}, says="out of bounds"),
    ),
)
