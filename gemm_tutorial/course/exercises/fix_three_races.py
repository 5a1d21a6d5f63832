from ...tuning.schedule import spacing
from ..exercise import Budget, Mistake
from ..kinds import DataExercise
from ..schedule_kind import schedule_judge

EXERCISE = DataExercise(
    lesson=11,
    title="Fix three races",
    judge=schedule_judge(
        (128, 128, 64),
        Budget(
            "Slots that each LDS read has to finish",
            lambda schedule: spacing(schedule).read_head_start,
            at_least=5,
            advice="A wait_lds is stricter than it need be, so it stalls on a read just issued.",
        ),
        Budget(
            "Slots that each load has to finish",
            lambda schedule: spacing(schedule).load_head_start,
            at_least=24,
            advice="wait_loads also waits for the tile after next. Let those loads stay in flight.",
        ),
    ),
    hints=(
        "Take one complaint at a time. Three numbers need to change, and nothing else.",
        "A wait's count is how many of the latest instructions may still be unfinished. Count "
        "the loads that this iteration has issued before slot 22.",
        "MFMAs 0 to 3 need all of `read_a_next` and the first of `read_b_next`. MFMA 4 needs the "
        "second, and there is no other wait before it. And B's pointer must move before slot 21's "
        "load.",
    ),
    mistakes=(
        Mistake("waits for every load", {"(22, 5)": "(22, 0)"}, says="stay in flight"),
        Mistake("waits for every read", {"(-1, 2)": "(-1, 0)"}, says="stricter than it need be"),
        Mistake("counts only MFMA 0's reads", {"(-1, 2)": "(-1, 3)"}, says="must allow at most 2"),
    ),
)
