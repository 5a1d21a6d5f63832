from ...sim.report import LaunchReport
from ..exercise import Budget, Mistake
from ..kinds import GroupedExercise

GROUPS = tuple(((0, 1, 17)[index % 3], 32, 32) for index in range(96))
WORKGROUPS, WAVES = 4, 4


def table_reads(report: LaunchReport) -> float:
    """Only the cursor uses global loads: the matrices go through buffer loads."""
    loads = (each for each in report.instructions if each.mnemonic.startswith("global_load"))
    return sum(each.counts.instructions for each in loads) / (WORKGROUPS * WAVES)


EXERCISE = GroupedExercise(
    lesson=14,
    title="Tile after tile",
    tile=(32, 32, 32),
    block=64 * WAVES,
    shapes=(GROUPS, ((70, 40, 72), (0, 32, 8), (5, 8, 0), (33, 64, 16))),
    options={"persistent": True, "workgroups": WORKGROUPS, "multiples": (1, 8, 8)},
    advice="What does each tile leave behind, in LDS and in the sums, for the next one to find?",
    budgets=(
        Budget(
            "Loads by each wave to walk through the table",
            table_reads,
            at_most=8,
            advice="A workgroup's tiles only go forwards, so it need not walk from group 0 again.",
        ),
    ),
    hints=(
        "Ask of each variable whether it belongs to one tile or to the whole launch.",
        "One wave can start the next tile while another is still in the epilogue. Both use `lds`.",
        "Declare `wave` inside the loop and `cursor` outside it, and end with `lds_barrier()`.",
    ),
    mistakes=(
        Mistake("leaves out the barrier", {"lds_barrier();": ""}, says="race"),
        Mistake(
            "puts the barrier before the epilogue",
            {"lds_barrier();": "", "epilogue(work": "lds_barrier(); epilogue(work"},
            says="race",
        ),
        Mistake(
            "keeps the last tile's sums",
            {
                "WaveTile<Small> wave;": "",
                "GroupCursor cursor;": "GroupCursor cursor; WaveTile<Small> wave;",
            },
            says="in the sums",
        ),
        Mistake(
            "walks from group 0 each time",
            {"if (!cursor": "cursor = {}; if (!cursor"},
            says="only go forwards",
        ),
    ),
)
