from ..exercise import Budget, Mistake
from ..overlap import OverlapExercise

_MULTIPLY = "multiply(a_tile[turn], b_tile[turn]);"

EXERCISE = OverlapExercise(
    lesson=7,
    title="Double buffer",
    tile=(64, 64, 64),
    block=256,
    shapes=((64, 128, 512), (128, 192, 64), (192, 64, 128), (128, 64, 192)),
    advice="Steps must take the two buffers in turn, for A and for B, and K may be any number of "
    "steps, odd or even.",
    overlap_advice="Keep the prefetch: start the next step's loads before this step's multiply.",
    budgets=(
        Budget(
            "Barriers that each wave passes in 8 steps",
            lambda report: report.counts.barriers / (2 * 4),
            at_most=9,
            advice="With two buffers, one barrier in each step is enough.",
        ),
        Budget(
            "Bytes of LDS",
            lambda report: report.lds_bytes,
            at_most=2 * 2 * 64 * 64 * 2,
            advice="Two buffers are enough.",
        ),
    ),
    hints=(
        "The second barrier stops a quick wave from overwriting what a slow one is reading. What "
        "if the quick wave wrote somewhere else?",
        "Declare `a_tile[2]` and `b_tile[2]`, and let step number `first_k / 64` choose which.",
        "Store to and multiply from buffer `first_k / 64 % 2`, and delete the last barrier. No "
        "wave can get two steps ahead, because the other barrier holds it.",
    ),
    mistakes=(
        Mistake("only deletes the barrier", {"first_k / 64 % 2": "0"}, says="race"),
        Mistake("counts elements, not steps", {"first_k / 64 % 2": "first_k % 2"}, says="in turn"),
        Mistake(
            "keeps both barriers", {_MULTIPLY: f"{_MULTIPLY} __syncthreads();"}, says="one barrier"
        ),
        Mistake(
            "always ends on the second buffer",
            {"first_k < K; first_k": "first_k < (K + 127) / 128 * 128; first_k"},
            says="odd or even",
        ),
    ),
)
