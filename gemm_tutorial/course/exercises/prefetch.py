from ..exercise import Budget, Mistake
from ..overlap import OverlapExercise

_LOADS = """\
        if (first_k + 64 < K) {
            a.load(A + first_k + 64, K);
            b.load(B + first_k + 64, K);
        }
"""
_MULTIPLY = "        multiply(a_tile, b_tile);\n"

EXERCISE = OverlapExercise(
    lesson=7,
    title="Prefetch",
    tile=(64, 64, 64),
    block=256,
    shapes=((64, 128, 512), (128, 192, 64), (192, 64, 128)),
    advice="Each step stores the tile that it multiplies, and loads the next only if there is one.",
    overlap_advice="Start the next step's loads before this step's multiply, and use them after "
    "it. If the compiler moves them back down, put keep_order(); after them.",
    budgets=(
        Budget(
            "Bytes loaded",
            lambda report: report.counts.global_load_bytes,
            at_most=2 * 9 * 2 * 64 * 64 * 2,  # room to load the last step twice, and spare a branch
            advice="Each tile needs loading only once.",
        ),
    ),
    hints=(
        "Once `a.store` has run, the registers of `a` are free, and they stay idle for the whole "
        "multiply.",
        "Load the first tiles before the loop. Inside it, store what you are holding, and then "
        "load the tiles at `first_k + 64`.",
        "The order is: store, barrier, load the next if `first_k + 64 < K`, multiply, barrier.",
    ),
    mistakes=(
        Mistake("loads past the end of K", {"first_k + 64 < K": "true"}, says="out of bounds"),
        Mistake(
            "loads after the multiply",
            {_LOADS + _MULTIPLY: _MULTIPLY + _LOADS},
            says="before this step's multiply",
        ),
        Mistake(
            "loads this step's tiles again", {"first_k + 64, K": "first_k, K"}, says="are wrong"
        ),
    ),
)
