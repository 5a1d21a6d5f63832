"""Where the timing model finds a schedule's matrix core idle."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from ...errors import ArgumentError
from ...problem import Shape
from ...sim.timing.result import Timing
from . import listing
from .building import build, simulator_for
from .description import Schedule, Step

WORKED_CASE = (3264, 3072, 1536)


@dataclass(frozen=True)
class Stall:
    step: Step  # the instruction that took longest in its slot
    cycles: float  # that the slot lasted beyond its MFMA, on average
    cause: str  # one of sim.timing.result.STATES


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
        return "\n".join([title, *(f"{s.cycles:7.0f}  {s.step}: {s.cause}" for s in worst)])


def profile(schedule: Schedule, shape: Shape = WORKED_CASE) -> Profile:
    """Compile a safe schedule, and time its loop on a problem of this shape."""
    timing = build(schedule, device=simulator_for(schedule.loop)).time(*shape)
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
    for spent in gaps.values():
        idle = sum(states.total() for states in spent.values()) - loop.mfma_cycles
        others = [step for step in spent if step.stream != "mfma"]
        if idle >= 1 and others:
            slowest = max(others, key=lambda step: spent[step].total())
            stalls.append(Stall(slowest, idle, spent[slowest].most_common(1)[0][0]))
    stalls.sort(key=lambda stall: stall.step.slot)
    return Profile(schedule, timing, why.loop_cycles, path, tuple(stalls))
