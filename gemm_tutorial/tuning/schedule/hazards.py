"""What must finish before what, in a loop whose reads and loads finish some time after issue."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from .description import Schedule, Step
from .loop import OPERANDS, WAITS, Loop, wait_for


@dataclass(frozen=True)
class Hazard:
    """`first` must have finished when `second` is issued. Each is (stream, number)."""

    rule: str
    first: tuple[str, int]
    second: tuple[str, int]
    iterations_later: int = 0
    between_waves: bool = False  # then a barrier must carry the news


def hazards(loop: Loop) -> Iterator[Hazard]:
    counts = loop.counts()
    for x in OPERANDS:
        second, following, load = f"read_{x}_second", f"read_{x}_next", f"load_{x}"
        for read in range(counts[second]):
            yield Hazard("read not complete", (second, read), ("mfma", loop.users(x, read, 1)[0]))
            user = loop.users(x, read, 0)[0]
            yield Hazard("read not complete", (following, read), ("mfma", user), 1)
        # Reads finish in order, and so do loads: only the last of each stream matters.
        yield Hazard("LDS overwritten", (second, counts[second] - 1), (load, 0), 0, True)
        yield Hazard("LDS not ready", (load, counts[load] - 1), (following, 0), 1, True)


class Timeline:
    """Two iterations of one path, end to end. A position is an index into them."""

    def __init__(self, schedule: Schedule, path: int) -> None:
        iteration = schedule.steps(path)
        self.length = len(iteration)
        self.steps: list[Step] = iteration * 2
        self._positions = {(step.stream, step.number): i for i, step in enumerate(iteration)}
        self.barriers_passed: list[int] = list(
            accumulate(step.stream == "barrier" for step in self.steps)
        )
        self._issued = {
            wait: list(accumulate(wait_for(step.stream) == wait for step in self.steps))
            for wait in WAITS
        }

    def position(self, instruction: tuple[str, int], iteration: int = 0) -> int:
        return self._positions[instruction] + iteration * self.length

    def issued_between(self, first: int, last: int) -> int:
        """How many instructions follow the one at `first` on its counter, up to `last`."""
        issued = self._issued[str(wait_for(self.steps[first].stream))]
        return issued[last] - issued[first]

    def waits_after(self, position: int, before: int | None = None) -> list[int]:
        """The later waits on this instruction's counter."""
        wait = wait_for(self.steps[position].stream)
        later = range(position + 1, len(self.steps) if before is None else before)
        return [i for i in later if self.steps[i].stream == wait]

    def finished_at(self, position: int) -> int | None:
        """The first wait that cannot pass until this instruction has finished."""
        for wait in self.waits_after(position):
            if self.steps[wait].allowed <= self.issued_between(position, wait):
                return wait
        return None

    def barrier(self, count: int) -> int:
        """Where this path passes its barrier number `count`, counting from one."""
        return self.barriers_passed.index(count)
