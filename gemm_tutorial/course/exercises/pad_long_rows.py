from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

EXERCISE = GemmExercise(
    lesson=4,
    title="Pad longer rows",
    tile=(64, 64, 64),
    block=256,
    shapes=((64, 128, 192), (192, 128, 64)),
    advice="If the rows are further apart, the array must grow too, or the two tiles overlap.",
    budgets=(
        Budget(
            "Conflict degree of reads",
            lambda report: report.counts.lds_read_degree,
            at_most=1,
            advice="Both the length of a row and the width of a read decide this.",
        ),
        Budget(
            "Conflict degree of stores",
            lambda report: report.counts.lds_write_degree,
            at_most=1,
            advice="Each row should still start on a 16-byte boundary.",
        ),
        Budget(
            "Bytes of LDS",
            lambda report: report.lds_bytes,
            at_least=2 * 64 * 64 * 2,
            at_most=2 * 64 * 72 * 2,
            advice="Keep both tiles in LDS, with the least padding that works.",
        ),
    ),
    hints=(
        "A row is now 128 bytes, exactly once round the banks. Where does each row start?",
        "Give the tile a pitch larger than BK. Use it twice: in the array's size and in `at`.",
        "One 16-byte chunk of padding is 8 halves. Then make the reads 16 bytes wide too, with "
        "`Mma<half, 32, 32, 16>`.",
    ),
    mistakes=(
        Mistake(
            "pads, but keeps 8-byte reads", {"32, 32, 16>": "32, 32, 8>"}, says="width of a read"
        ),
        Mistake("pads by two chunks", {"BK + 8": "BK + 16"}, says="least padding"),
        Mistake(
            "leaves the array its old size", {"64 * Pitch": "64 * BK"}, says="the array must grow"
        ),
    ),
)
