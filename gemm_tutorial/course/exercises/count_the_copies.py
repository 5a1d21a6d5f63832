from ..exercise import Mistake
from ..overlap import OverlapExercise

_WAIT, _MULTIPLY = "wait_vmcnt<4>();", "multiply(tiles[turn]"

EXERCISE = OverlapExercise(
    lesson=7,
    title="Count the copies",
    device="sim:mi355x",
    tile=(64, 64, 64),
    block=256,
    shapes=((64, 128, 512), (128, 192, 64), (128, 64, 192)),
    advice="A wave can wait only for its own copies, so each must wait for this step's before "
    "the barrier that lets the others read them.",
    overlap_advice="That waits for some of the next step's copies too. Leave those under way.",
    hints=(
        "How many copy instructions does a wave issue in one step? Look at the loop inside "
        "`start_copy`, and at how often it is called.",
        "Copies finish in the order that they started. This step's have arrived when only the "
        "next step's are left.",
        "Each step starts four copies. Wait for all but those four, just before the first barrier.",
    ),
    mistakes=(
        Mistake("waits for everything", {_WAIT: "wait_vmcnt<0>();"}, says="Leave those under way"),
        Mistake("counts tiles, not copies", {_WAIT: "wait_vmcnt<2>();"}, says="next step's copies"),
        Mistake("leaves too many under way", {_WAIT: "wait_vmcnt<6>();"}, says="its own copies"),
        Mistake(
            "waits after the barrier",
            {_WAIT: "", _MULTIPLY: f"{_WAIT} {_MULTIPLY}"},
            says="before the barrier",
        ),
    ),
)
