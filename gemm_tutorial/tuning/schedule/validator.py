"""Reject an unsafe schedule before it is compiled, naming the stream, the slot and the rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product

from ...errors import ArgumentError
from .description import Schedule, Step, describe, require_schedule
from .hazards import Hazard, Timeline, hazards
from .loop import OPERANDS, STREAMS, WAITS, Loop

RULES = {
    "wrong tile": "A schedule is used with the tile and layout that it was written for.",
    "wrong count": "Each stream has as many instructions as the tile needs.",
    "slot order": "Slots lie within the loop and never decrease along a stream.",
    "pointer advance": "A pointer advances before the first load that uses it.",
    "buffer swap": "Reads swap buffers between the two halves, and loads after the last load.",
    "register overwritten": "A fragment is read again only after the last MFMA that uses it.",
    "read not complete": "A wait completes each LDS read before its first MFMA.",
    "LDS overwritten": "Last read, then a wait, then a barrier, then the load that overwrites it.",
    "LDS not ready": "Last load, then a wait, then a barrier, then the first read of it.",
}
MAX_SHOWN = 6


@dataclass(frozen=True)
class Violation:
    rule: str
    stream: str
    slot: int | None
    reason: str
    path: int | None = None  # None when every SIMD runs the same instructions

    def __str__(self) -> str:
        slot = "" if self.slot is None else f" at slot {self.slot}"
        path = "" if self.path is None else f" on SIMD {self.path}"
        return f"[{self.rule}] {self.stream}{slot}{path}: {self.reason}"


class ScheduleError(ArgumentError):
    def __init__(self, violations: list[Violation]) -> None:
        super().__init__(violations)
        self.violations = violations

    def __str__(self) -> str:
        lines = [str(violation) for violation in self.violations[:MAX_SHOWN]]
        if len(self.violations) > MAX_SHOWN:
            lines.append(f"... and {len(self.violations) - MAX_SHOWN} more.")
        return "\n".join(["This schedule is not safe.", *lines])


def validate(
    schedule: Schedule, tile: tuple[int, int, int] | None = None, layout: str | None = None
) -> None:
    """Raise ScheduleError unless the schedule is safe, and is for `tile` and `layout` if given."""
    if found := violations(schedule, tile, layout):
        raise ScheduleError(found)


def violations(
    schedule: Schedule, tile: tuple[int, int, int] | None = None, layout: str | None = None
) -> list[Violation]:
    """Every rule that the schedule breaks. It is safe if there are none."""
    loop = require_schedule(schedule).loop
    wanted = describe(tile=loop.tile if tile is None else tile, layout=layout or loop.layout).loop
    if wanted != loop:
        reason = f"it was written for {loop}, and the kernel is {wanted}."
        return [Violation("wrong tile", "schedule", None, reason)]
    if malformed := list(_form(schedule)):
        return malformed  # the other rules look instructions up by their numbers

    timelines = [Timeline(schedule, path) for path in range(len(schedule.paths))]
    found = [
        Violation(rule, step.stream, step.slot, reason, _named(schedule, path))
        for path, timeline in enumerate(timelines)
        for rule, step, reason in _order(loop, timeline)
    ]
    for hazard in hazards(loop):
        for first, second in product(range(len(timelines)), repeat=2):
            if first != second and not hazard.between_waves:
                continue
            if problem := _unprotected(hazard, timelines[first], timelines[second]):
                step, reason = problem
                path = _named(schedule, first)
                found.append(Violation(hazard.rule, step.stream, step.slot, reason, path))
                if hazard.between_waves:
                    break
    return found


def require_form(schedule: Schedule) -> None:
    """Raise ScheduleError unless it is at least a program: the right instructions, in the loop."""
    if malformed := list(_form(require_schedule(schedule))):
        raise ScheduleError(malformed)


def _named(schedule: Schedule, path: int) -> int | None:
    return path if len(schedule.paths) > 1 else None


def _form(schedule: Schedule) -> Iterator[Violation]:
    loop = schedule.loop
    counts = loop.counts() | {"barrier": len(schedule.paths[0]["barrier"])}
    for (number, path), stream in product(enumerate(schedule.paths), STREAMS):
        entries = path[stream]
        shared = all(other[stream] == entries for other in schedule.paths)
        if shared and number:
            continue
        simd = None if shared else number
        slots = [slot for slot, _ in entries] if stream in WAITS else list(entries)
        if len(slots) != counts.get(stream, len(slots)):
            needs = "SIMD 0 has" if stream == "barrier" else f"{loop} needs"
            reason = f"it has {len(slots)} instructions, and {needs} {counts[stream]}."
            yield Violation("wrong count", stream, slots[-1] if slots else None, reason, simd)
        for slot in slots:
            if not -1 <= slot < loop.mfmas:
                reason = f"slots run from -1 to {loop.mfmas - 1}."
                yield Violation("slot order", stream, slot, reason, simd)
        for earlier, later in pairwise(slots):
            if later < earlier:
                yield Violation("slot order", stream, later, f"it follows slot {earlier}.", simd)
        for slot, allowed in entries if stream in WAITS else ():
            if not 0 <= allowed <= WAITS[stream]:
                reason = f"its count is {allowed}, and the instruction holds 0 to {WAITS[stream]}."
                yield Violation("wrong count", stream, slot, reason, simd)


def _order(loop: Loop, timeline: Timeline) -> Iterator[tuple[str, Step, str]]:
    """The rules that program order alone satisfies, with no wait."""
    counts = loop.counts()
    for x in OPERANDS:
        second, following, load = f"read_{x}_second", f"read_{x}_next", f"load_{x}"
        swap_read, swap_write = (f"swap_read_{x}", 0), (f"swap_write_{x}", 0)
        last_read, last_load = (second, counts[second] - 1), (load, counts[load] - 1)
        # The rule, the instruction to blame, which side of which other it must be on, and why.
        orders = [
            ("pointer advance", (f"advance_{x}", 0), -1, (load, 0), "fetches the last tile again"),
            ("buffer swap", swap_read, 1, last_read, "reads the other buffer"),
            ("buffer swap", swap_read, -1, (following, 0), "reads the old buffer"),
            ("buffer swap", swap_write, 1, last_load, "writes the other buffer"),
        ]
        for read in range(counts[following]):
            user = ("mfma", loop.users(x, read, 0)[-1])
            effect = "multiplies the next tile's fragment"
            orders.append(("register overwritten", (following, read), 1, user, effect))
        for rule, blamed, side, other, effect in orders:
            here, there = timeline.position(blamed), timeline.position(other)
            if (here - there) * side < 0:
                place = "after" if side > 0 else "before"
                reason = f"it must come {place} {timeline.steps[there]}, or that {effect}."
                yield rule, timeline.steps[here], reason


def _unprotected(hazard: Hazard, ours: Timeline, theirs: Timeline) -> tuple[Step, str] | None:
    """If a wave on `ours` may not have finished in time for one on `theirs`: its step, and why."""
    start = ours.position(hazard.first)
    use = theirs.position(hazard.second, hazard.iterations_later)
    step = ours.steps[start]
    needer = f"{theirs.steps[use]}{' of the next iteration' if hazard.iterations_later else ''}"
    deadline = use
    if hazard.between_waves:
        needer += "" if ours is theirs else " on another SIMD"
        barriers = theirs.barriers_passed[use]
        deadline = ours.barrier(barriers) if barriers else 0
        if deadline <= start:
            return step, f"no barrier stands between it and {needer}."
        needer = f"the barrier at slot {ours.steps[deadline].slot}, which guards {needer}"
    elif use < start:
        return step, f"it comes after {needer}, which needs it."

    finished = ours.finished_at(start)
    if finished is not None and finished < deadline:
        return None
    if waits := ours.waits_after(start, before=deadline):
        wait, most = ours.steps[waits[-1]], ours.issued_between(start, waits[-1])
        return step, (
            f"it may be unfinished at {needer}. The {wait.stream} at slot {wait.slot} allows "
            f"{wait.allowed} in flight, and must allow at most {most}."
        )
    shares_slot = any(s.stream in WAITS and s.slot == step.slot for s in ours.steps)
    note = " A wait in the same slot is issued first." if shares_slot else ""
    return step, f"no wait stands between it and {needer}.{note}"
