from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

_BARRIER = "__syncthreads();  // a row of the tile"
_DEAL = "row = i * 32 + threadIdx.x / 8, col = threadIdx.x % 8 * 8"

EXERCISE = GemmExercise(
    lesson=8,
    title="Shuffle the stores",
    tile=(64, 64, 64),
    block=256,
    shapes=((64, 128, 192), (192, 128, 64)),
    advice="Put each sum at its own row and column of the workgroup's tile, and let every wave "
    "finish that before any reads it back.",
    budgets=(
        Budget(
            "Global memory efficiency",
            lambda report: report.counts.global_efficiency,
            at_least=1,
            advice="A cache line is 64 halves: a whole row of the tile. Give neighbouring lanes "
            "neighbouring parts of one row.",
        ),
        Budget(
            "Global stores by each wave",
            lambda report: report.counts.global_stores / (2 * 4),
            at_most=2,
            advice="Each lane can store 16 bytes at once.",
        ),
    ),
    hints=(
        "A wave owns only half of each cache line, so the whole workgroup must share one "
        "`__shared__ __align__(16) half c_tile[64][64]`.",
        "Write sum `e` to row `wave_row + Mfma::row(e)` and column `wave_col + Mfma::col(e)` of "
        "that tile. Then a barrier.",
        "Copy the tile out just as the main loop copies A in, but the other way: eight lanes for "
        "each row, with a `Bits<16>` each.",
    ),
    mistakes=(
        Mistake("leaves out the barrier", {_BARRIER: "//"}, says="race"),
        Mistake(
            "puts neighbouring lanes in different rows",
            {_DEAL: "row = threadIdx.x % 64, col = (i * 4 + threadIdx.x / 64) * 8"},
            says="neighbouring parts of one row",
        ),
        Mistake(
            "swaps rows and columns",
            {"Mfma::row(e)][wave_col + Mfma::col(e)": "Mfma::col(e)][wave_col + Mfma::row(e)"},
            says="its own row and column",
        ),
    ),
)
