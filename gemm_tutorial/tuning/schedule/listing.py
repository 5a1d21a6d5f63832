"""Read a compiled loop back, and tell which step of its schedule each instruction belongs to."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from ...errors import Error
from .description import Schedule, Step

# What each stream compiles to.
_OPCODES = {
    "mfma": "v_mfma",
    "wait_lds": "s_waitcnt lgkmcnt({})",
    "wait_loads": "s_waitcnt vmcnt({})",
    "barrier": "s_barrier",
    "read": "ds_read",
    "load": "buffer_load",
    "advance": "s_add_u32",
    "swap_read": "v_xor_b32",
    "swap_write": "s_xor_b32",
}
# The compiler's own: it sets M0 for each load, and counts the loop.
_GLUE = ("s_nop", "s_mov_b32", "s_add_i32", "s_cmp", "s_cbranch", "s_branch", "s_sub_i32")


def opcode_of(step: Step) -> str:
    kind = next(kind for kind in _OPCODES if step.stream.startswith(kind))
    return _OPCODES[kind].format(step.allowed)


def match(schedule: Schedule, path: int, instructions: Sequence[str]) -> Iterator[Step]:
    """The step of each instruction in a main loop. Raises Error if they are out of order.

    The compiler's glue is counted with the step that follows it, or at the end as a branch.
    """
    steps = schedule.steps(path)
    branch = Step("branch", 0, schedule.loop.mfmas - 1)
    following = 0
    for text in instructions:
        step = steps[following] if following < len(steps) else branch
        if following < len(steps) and text.startswith(opcode_of(step)):
            following += 1
        elif text.startswith("v_xor_b32") and steps[following - 1].stream.startswith("swap_read"):
            step = steps[following - 1]  # a swap has one XOR for each address register
        elif not text.startswith(_GLUE):
            raise Error(f"The compiled loop has `{text}` where the schedule has {step}.")
        yield step
    if following < len(steps):
        raise Error(f"The compiled loop ends before {steps[following]}.")


def identify(schedule: Schedule, instructions: Sequence[str]) -> tuple[int, list[Step]]:
    """Which of the schedule's paths this loop is, and the step of each of its instructions."""
    for path in range(len(schedule.paths) - 1):
        with suppress(Error):
            return path, list(match(schedule, path, instructions))
    last = len(schedule.paths) - 1
    return last, list(match(schedule, last, instructions))
