from ...tuning.schedule import spacing
from ..exercise import Budget, Mistake
from ..kinds import DataExercise
from ..schedule_kind import schedule_judge

EXERCISE = DataExercise(
    lesson=11,
    title="Spread a loop out",
    judge=schedule_judge(
        (128, 160, 64),
        Budget(
            "Instructions in the fullest slot",
            lambda schedule: spacing(schedule).fullest_slot,
            at_most=3,
            advice="Only three more instructions can issue while one MFMA runs.",
        ),
        Budget(
            "Slots from one load to the next",
            lambda schedule: spacing(schedule).load_gap,
            at_least=3,
            advice="To leave the loads room, free the buffer with an earlier barrier.",
        ),
        Budget(
            "Slots that each LDS read has to finish",
            lambda schedule: spacing(schedule).read_head_start,
            at_least=4,
            advice="Read earlier or wait later. Slot -1 comes straight after slot 39.",
        ),
        Budget(
            "Slots that each load has to finish",
            lambda schedule: spacing(schedule).load_head_start,
            at_least=24,
            advice="Put wait_loads late, with a count that lets this iteration's loads pass.",
        ),
    ),
    hints=(
        "Nine loads, three slots apart, take more than half of the loop. So they must start before "
        "the middle, and you need two barriers: one before the loads, one before the next reads.",
        "In order: the second-half reads, one to a slot; four slots later a `wait_lds` and a "
        "barrier; then the loads. Among the loads come `wait_loads`, the other barrier and the "
        "next reads. Advances and swaps go in quiet slots.",
        "Try barriers at 12 and 26, with loads from 13. The count of `wait_loads` is the number of "
        "loads before its slot. End the next reads by slot 35.",
    ),
    mistakes=(
        Mistake("keeps one barrier", {"[12, 26]": "[26]"}, says="no barrier stands between"),
        Mistake("keeps the count at zero", {"(26, 5)": "(26, 0)"}, says="this iteration's loads"),
        Mistake("reads too late", {"33, 34, 35]": "33, 34, 39]"}, says="Read earlier"),
        Mistake("leaves a swap behind", {"[38]": "[19]"}, says="writes the other buffer"),
    ),
)
