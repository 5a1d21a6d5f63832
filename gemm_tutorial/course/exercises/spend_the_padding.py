from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

M, N, K = 128, 128, 96
STEPS = (M // 128) * (N // 64) * (K // 32)

EXERCISE = GemmExercise(
    lesson=5,
    title="Spend the padding",
    tile=(128, 64, 32),
    block=256,
    shapes=((M, N, K), (256, 64, 32)),
    budgets=(
        Budget(
            "LDS cycles for each step along K",
            lambda report: (report.counts.lds_read_cycles + report.counts.lds_write_cycles) / STEPS,
            at_most=384,
            advice="Count each tile's stores and reads. Which tile is read more often?",
        ),
        Budget(
            "Bytes of LDS",
            lambda report: report.lds_bytes,
            at_least=(128 + 64) * 32 * 2,
            at_most=15 * 1024,
            advice="Keep both tiles in LDS. There is not room to pad both of them well.",
        ),
    ),
    hints=(
        "With this warp tile, what did the slider show for no padding, for 16 bytes and for 32?",
        "Sixteen bytes do nothing for the reads, and spoil the stores. Each row of A is read by "
        "one wave, and each row of B by four.",
        "Leave A's tile plain, and give B's 16 halves of padding.",
    ),
    mistakes=(
        Mistake("pads both by 32 bytes", {"<128, 0>": "<128, 16>"}, says="not room"),
        Mistake("pads neither", {"<64, 16>": "<64, 0>"}, says="read more often"),
        Mistake("leaves A's padding in", {"<128, 0>": "<128, 8>"}, says="stores and reads"),
    ),
)
