from ..exercise import Budget, Mistake
from ..kinds import GemmExercise

_STORE = "b_tile.store(col + i, pair_k, Two{upper.values[i], lower.values[i]});"
_WAVE_STEPS = 2 * 4 * 3  # in the first shape: workgroups, their waves, and steps along K

EXERCISE = GemmExercise(
    lesson=8,
    title="Row-major B",
    tile=(64, 64, 64),
    block=256,
    shapes=((64, 128, 192), (192, 128, 64)),
    options={"layout": "rrr"},
    advice="In memory, B's rows are N apart and run along the columns. In `b_tile`, the column "
    "comes first, and neighbours run along k.",
    budgets=(
        Budget(
            "Global loads by a wave in each step",
            lambda report: report.counts.global_loads / _WAVE_STEPS,
            at_most=4,
            advice="A takes two. B can too, with 16 bytes for each lane.",
        ),
        Budget(
            "LDS stores by a wave in each step",
            lambda report: report.counts.lds_writes / _WAVE_STEPS,
            at_most=10,
            advice="Load two neighbouring values of k, and store them together.",
        ),
    ),
    hints=(
        "An `Eight` from B is eight columns at one k. In LDS, they belong in eight different rows.",
        "Load two `Eight`s, at k and k + 1. Element i of each makes a `Two` that lies along k. "
        "The tile has exactly one such patch for each thread.",
        "Take `k = threadIdx.x / 8 * 2` and `col = threadIdx.x % 8 * 8`. Then, for each i, "
        "`b_tile.store(col + i, k, Two{...})`.",
    ),
    mistakes=(
        Mistake("steps through B by K", {"(patch + N)": "(patch + K)"}, says="N apart"),
        Mistake(
            "does not turn the patch over",
            {_STORE: "b_tile.store(pair_k, col, upper); b_tile.store(pair_k + 1, col, lower);"},
            says="the column comes first",
        ),
        Mistake(
            "takes rows of B that are far apart, and so stores one element at a time",
            {
                "threadIdx.x / 8 * 2, col": "threadIdx.x / 8, col",
                "(patch + N)": "(patch + 32 * N)",
                _STORE: "b_tile.store(col + i, pair_k, upper.values[i]);"
                "b_tile.store(col + i, pair_k + 32, lower.values[i]);",
            },
            says="store them together",
        ),
    ),
)
