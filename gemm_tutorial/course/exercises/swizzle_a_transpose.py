from ..exercise import Budget, Mistake
from ..kinds import KernelExercise
from .pad_a_transpose import EXERCISE as PADDED
from .pad_a_transpose import trials

_NO_CONFLICTS, _, _COALESCED = PADDED.budgets

EXERCISE = KernelExercise(
    lesson=6,
    title="Swizzle a transpose",
    trials=trials,
    advice="The store and the read must agree on where each element is kept.",
    budgets=(
        _NO_CONFLICTS,
        Budget(
            "Bytes of LDS",
            lambda report: report.lds_bytes,
            at_most=32 * 32 * 4,
            advice="No padding this time: move the elements within their rows.",
        ),
        _COALESCED,
    ),
    hints=(
        "A row is exactly once round the banks, so a column is all in one bank. Give each row its "
        "own shuffle.",
        "Each lane moves one float, so shuffle single floats. There are 32 places, so the key "
        "needs 32 values.",
        "Keep element (r, c) at `tile[r][c ^ r]`, both where it is written and where it is read.",
    ),
    mistakes=(
        Mistake("swizzles only the store", {"[y ^ x]": "[y]"}, says="must agree"),
        Mistake(
            "uses the GEMM's eight keys",
            {"x ^ y": "x ^ (y % 8)", "y ^ x": "y ^ (x % 8)"},
            says="same banks",
        ),
        Mistake(
            "pads instead", {"x ^ y": "x", "y ^ x": "y", "[32][32]": "[32][33]"}, says="No padding"
        ),
    ),
)
