from ...sim.report import LaunchReport
from ..exercise import Budget, Mistake
from ..kinds import GemmExercise


def lane_branches(report: LaunchReport) -> int:
    return sum(i.counts.instructions for i in report.instructions if "saveexec" in i.mnemonic)


EXERCISE = GemmExercise(
    lesson=8,
    title="Ragged edges",
    tile=(64, 64, 64),
    block=256,
    shapes=((35, 79, 88), (130, 1, 8), (1, 67, 136), (64, 128, 192)),
    options={"multiples": (1, 1, 8)},
    advice="The window must end where the matrix does, counted in bytes. That takes care of rows. "
    "A column past the end is in the next row, so it needs a test of its own.",
    budgets=(
        Budget(
            "Branches that switch lanes off",
            lane_branches,
            at_most=0,
            advice="Let every lane load and store. Work out the offset first, and then choose "
            "between it and one that is outside the window.",
        ),
    ),
    hints=(
        "How many bytes does the matrix have? With a window of that size, which of the three "
        "ragged edges (M, N and K) are safe, and in which matrices?",
        "Element (0, cols) has the same offset as (1, 0), which is inside the window. For A and B "
        "that adds wrong products, and for C it overwrites a neighbour.",
        "In `offset`, return `0x80000000` when `col >= cols`. No window reaches that far.",
    ),
    mistakes=(
        Mistake("trusts the window with columns", {"col < cols ?": "true ?"}, says="the next row"),
        Mistake(
            "sizes the window in elements",
            {"rows * cols * sizeof(half)": "rows * cols"},
            says="counted in bytes",
        ),
        Mistake("sends spare lanes to element 0", {"0x80000000": "0"}, says="race"),
        Mistake(
            "branches round the store",
            {"c.window.store(": "if (row < M && col < N) c.window.store("},
            says="Let every lane",
        ),
    ),
)
