"""Work out a schedule's waits from where its other instructions are."""

from dataclasses import replace

from .description import Schedule, require_schedule
from .hazards import Timeline, hazards
from .loop import WAITS, wait_for
from .validator import require_form

# A read issued this many slots ago has long finished, so a wait may as well cover it too.
SETTLED_SLOTS = 12


def with_waits(schedule: Schedule) -> Schedule:
    """The same schedule with new waits: as late as is safe, and no more of them than it needs.

    What no wait can put right, such as a missing barrier, is left for `validate` to report.
    """
    bare = require_schedule(schedule).replace(wait_lds=(), wait_loads=())
    require_form(bare)
    timelines = [Timeline(bare, path) for path in range(len(bare.paths))]
    paths = zip(bare.paths, timelines, strict=True)
    return replace(bare, paths=tuple({**path, **_waits(bare, t, timelines)} for path, t in paths))


def _waits(schedule: Schedule, ours: Timeline, everyone: list[Timeline]) -> dict[str, tuple]:
    needs = []  # (the position that a wait must precede, the instruction that it must finish)
    for hazard in hazards(schedule.loop):
        later = hazard.second, hazard.iterations_later
        if hazard.between_waves:
            barriers = min(other.barriers_passed[other.position(*later)] for other in everyone)
            deadline = ours.barrier(barriers) if barriers else 0
        else:  # a wait opens its slot, so its last chance is straight after the MFMA before
            mfma = hazard.second[1]
            opening = ours.position(("mfma", mfma - 1)) + 1 if mfma else 0
            deadline = opening + hazard.iterations_later * ours.length
        needs.append((deadline, ours.position(hazard.first)))

    placed: dict[str, dict[int, int]] = {wait: {} for wait in WAITS}  # position -> count
    for deadline, first in sorted(needs, key=lambda need: need[0] % ours.length):
        wait = str(wait_for(ours.steps[first].stream))
        if deadline <= first or any(
            first < at <= deadline and allowed <= ours.issued_between(first, at - 1)
            for position, allowed in placed[wait].items()
            for at in (position, position + ours.length)
        ):
            continue
        position = deadline % ours.length
        most = _recent_reads(schedule, ours, position) if wait == "wait_lds" else WAITS[wait]
        placed[wait][position] = min(ours.issued_between(first, deadline - 1), most, WAITS[wait])
    return {
        wait: tuple((_slot_before(ours, at), allowed) for at, allowed in sorted(counts.items()))
        for wait, counts in placed.items()
    }


def _slot_before(timeline: Timeline, position: int) -> int:
    step = timeline.steps[position]
    return step.slot - 1 if step.stream == "mfma" else step.slot


def _recent_reads(schedule: Schedule, timeline: Timeline, position: int) -> int:
    slot, slots = _slot_before(timeline, position), schedule.loop.mfmas
    reads = [step for step in timeline.steps[: timeline.length] if step.stream.startswith("read")]
    return sum((slot - read.slot - 1) % slots < SETTLED_SLOTS for read in reads)
