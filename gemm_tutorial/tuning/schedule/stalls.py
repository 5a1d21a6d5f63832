"""Where the timing model finds a schedule's matrix core idle."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from ...errors import ArgumentError
from ...problem import Shape, require_shape
from ...sim.timing.result import Timing
from . import listing
from .building import build
from .description import Schedule, Step, require_schedule

WORKED_CASE = (3264, 3072, 1536)


@dataclass(frozen=True)
class Stall:
    slot: int
    step: Step  # the instruction that took longest in that slot
    cycles: float  # that the slot lasted beyond its MFMA, on average
    cause: str  # one of sim.timing.result.STATES

    def __str__(self) -> str:
        stream, number = self.step.stream, self.step.number
        what = "the loop's branch" if stream == "branch" else f"{stream}[{number}]"
        return f"{self.cycles:5,.0f} cycles in slot {self.slot}, at {what}: {self.cause}"


@dataclass(frozen=True, repr=False)
class Profile:
    """A schedule's main loop in the timing model. Always predicted, whatever GPU is present."""

    schedule: Schedule
    timing: Timing
    loop_cycles: float
    path: int  # whose stalls these are
    stalls: tuple[Stall, ...]  # in slot order

    @property
    def matrix_busy(self) -> float:
        loop = self.schedule.loop
        return loop.mfmas * loop.mfma_cycles / self.loop_cycles

    def __repr__(self) -> str:
        worst = sorted(self.stalls, key=lambda stall: -stall.cycles)[:3]
        title = (
            f"{self.schedule.loop}: {self.loop_cycles:,.0f} cycles an iteration (predicted), "
            f"matrix core busy {self.matrix_busy:.0%}"
        )
        return "\n".join([title, *map(str, worst)])


def profile(schedule: Schedule, shape: Shape = WORKED_CASE) -> Profile:
    """Compile a safe schedule, and time its loop on a problem of this shape."""
    shape = require_shape(shape, least=1)
    timing = build(schedule, device=require_schedule(schedule).loop.simulator).time(*shape)
    why = timing.why
    in_loop = [each for each in why.instructions if each.in_main_loop] if why else []
    if not (why and why.loop_cycles and any("buffer_load" in each.text for each in in_loop)):
        raise ArgumentError(f"K of {shape[2]} is too short for the main loop to get going.")
    path, steps = listing.identify(schedule, [each.text for each in in_loop])

    # A gap runs from one MFMA's issue to the next one's, so the wait for the core ends it.
    loop = schedule.loop
    gaps: dict[int, dict[Step, Counter]] = defaultdict(lambda: defaultdict(Counter))
    for step, instruction in zip(steps, in_loop, strict=True):
        gap = (step.slot - (step.stream == "mfma")) % loop.mfmas
        gaps[gap][step].update(instruction.cycles)
    stalls = []
    for slot, spent in sorted(gaps.items()):
        idle = sum(states.total() for states in spent.values()) - loop.mfma_cycles
        if idle >= 1:
            causes = {
                (step, state): cycles
                for step, states in spent.items()
                for state, cycles in states.items()
                if state != "matrix core"
            }
            slowest, cause = max(causes, key=causes.__getitem__)
            stalls.append(Stall(slot, slowest, idle, cause))
    return Profile(schedule, timing, why.loop_cycles, path, tuple(stalls))
