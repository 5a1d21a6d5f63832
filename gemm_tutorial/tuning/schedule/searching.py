"""A small search: move what stalls, keep what the validator allows and the model prefers."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

from ... import limits
from ...problem import Shape
from .arranging import evenly, with_bookkeeping
from .building import build
from .description import Schedule
from .loop import OPERANDS
from .stalls import WORKED_CASE, Profile, profile
from .validator import violations

MAX_TRIES = 1000
_AT_ONCE = 2  # compiled side by side; fixed, so that every machine takes the same route
_GROUPS = {"load_{}": "loads", "read_{}_second": "second-half reads", "read_{}_next": "next reads"}
_BARRIERS = "barriers"


@dataclass(frozen=True, repr=False)
class Search:
    start: Profile
    best: Profile
    tried: tuple[tuple[str, float, bool], ...]  # each move, its loop's cycles, whether it was kept

    @property
    def schedule(self) -> Schedule:
        return self.best.schedule

    def __repr__(self) -> str:
        rows = [f"{self.start.loop_cycles:7,.0f}  the start (predicted cycles an iteration)"]
        rows += [f"{cycles:7,.0f}  {'kept' * kept:<4}  {move}" for move, cycles, kept in self.tried]
        return "\n".join(rows)


def search(schedule: Schedule, shape: Shape = WORKED_CASE, tries: int = 10) -> Search:
    """Improve a safe schedule. Each try compiles a kernel, which takes about a second."""
    limits.whole_number(tries, "tries", 0, MAX_TRIES)
    best = start = profile(schedule, shape)
    seen = {repr(schedule)}
    tried: list[tuple[str, float, bool]] = []
    device = schedule.loop.simulator
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        while batch := list(islice(_candidates(best, seen), min(_AT_ONCE, tries - len(tried)))):
            list(pool.map(lambda candidate: build(candidate[1], device=device), batch))
            profiles = [profile(candidate, shape) for _, candidate in batch]
            best = min([best, *profiles], key=lambda each: round(each.loop_cycles))
            for (move, _), each in zip(batch, profiles, strict=True):
                tried.append((move, each.loop_cycles, each is best))
    return Search(start, best, tuple(tried))


def _candidates(current: Profile, seen: set[str]) -> Iterator[tuple[str, Schedule]]:
    """Safe neighbours not seen yet. Streams that stall most go first, and they take turns."""
    blame: Counter[str] = Counter()
    for stall in current.stalls:
        blame[_culprit(stall.step.stream, stall.step.slot, current.schedule)] += int(stall.cycles)
    schedule = Schedule(current.schedule.loop, (current.schedule.paths[current.path],))
    moves = {group: _respread(schedule, group) for group in _GROUPS} | {
        _BARRIERS: _barriers(schedule)
    }
    order = sorted(moves, key=lambda group: -blame[group])
    while order:
        for group in list(order):
            for move, candidate in moves[group]:
                if repr(candidate) not in seen and not violations(candidate):
                    seen.add(repr(candidate))
                    yield move, candidate
                    break
            else:
                order.remove(group)


def _culprit(stream: str, slot: int, schedule: Schedule) -> str:
    """The group to move for a stall here. A wait's stall is the fault of what it waits for."""
    if stream == "wait_loads":  # the loads need more time, and only the barriers can give it
        return _BARRIERS
    if stream == "wait_lds":
        return "read_{}_second" if 0 <= slot < schedule.loop.mfmas * 3 // 4 else "read_{}_next"
    return next((group for group in _GROUPS if stream in map(group.format, OPERANDS)), _BARRIERS)


def _respread(schedule: Schedule, group: str) -> Iterator[tuple[str, Schedule]]:
    """The group spread evenly from its earliest safe slot, over less and less of its room."""
    loop, path = schedule.loop, schedule.paths[0]
    half, barriers = loop.mfmas // 2, path["barrier"]
    last_read = max(path[f"read_{x}_second"][-1] for x in OPERANDS)
    freed = next((slot for slot in barriers if slot > last_read), barriers[-1])
    first_load = min(path[f"load_{x}"][0] for x in OPERANDS)
    start, end = {
        "load_{}": (freed, loop.mfmas - 1),
        "read_{}_second": (0, min(first_load, freed, half) - 1),
        "read_{}_next": (max(half, barriers[-1]), loop.mfmas - 1),
    }[group]
    for share in (0.9, 0.6, 0.75, 1.0, 0.45):
        stop = round(start + (end - start) * share)
        changed = with_bookkeeping(schedule.replace(**evenly(loop, group, start, stop)))
        yield f"spread the {_GROUPS[group]} over slots {start} to {stop}", changed


def _barriers(schedule: Schedule) -> Iterator[tuple[str, Schedule]]:
    loop, path = schedule.loop, schedule.paths[0]
    barriers, last = list(path["barrier"]), loop.mfmas - 1

    def moved(move: str, slots: list[int], **streams: list[int]) -> tuple[str, Schedule]:
        return move, with_bookkeeping(schedule.replace(barrier=sorted(slots), **streams))

    # The loads may start as soon as a barrier has followed the reads of what they overwrite.
    reads = sum(len(path[f"read_{x}_second"]) for x in OPERANDS)
    for early in (reads + 8, reads * 3 // 2 + 8):
        if early < barriers[0]:
            yield moved(
                f"free the buffer at slot {early}, and load from there",
                [early, barriers[-1]],
                **evenly(loop, "read_{}_second", 0, early - 8),
                **evenly(loop, "load_{}", early, last - 4),
            )
    # The later the last barrier, the longer the loads have to arrive.
    for change in (16, 8, -8, 4, -4):
        ready = barriers[-1] + change
        if len(barriers) > 1 and loop.mfmas // 2 <= ready < last - 8:
            yield moved(
                f"move the last barrier to slot {ready}",
                [*barriers[:-1], ready],
                **evenly(loop, "read_{}_next", ready, last - 4),
            )
    yield moved("work the waits out afresh", barriers)
