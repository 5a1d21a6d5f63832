"""How well a schedule is spread out, counted in slots. It needs no compiler and no timing model."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from .description import Schedule
from .hazards import Timeline
from .loop import wait_for
from .validator import validate


@dataclass(frozen=True)
class Spacing:
    """Each figure is that of the worst SIMD."""

    fullest_slot: int  # the most instructions between two MFMAs
    load_gap: int  # the fewest slots from one load to the next
    read_head_start: int  # the fewest slots from an LDS read to the wait that it must finish by
    load_head_start: int  # and the same for a load


def spacing(schedule: Schedule) -> Spacing:
    validate(schedule)
    mfmas = schedule.loop.mfmas
    fullest, gaps = 0, []
    head_starts: dict[str, list[int]] = {"wait_lds": [], "wait_loads": []}
    for path in range(len(schedule.paths)):
        timeline = Timeline(schedule, path)
        steps = timeline.steps
        slots = [step.slot + mfmas * (i >= timeline.length) for i, step in enumerate(steps)]
        iteration = steps[: timeline.length]
        # Slot -1 and the last slot of the iteration before are one gap.
        crowds = Counter(step.slot % mfmas for step in iteration if step.stream != "mfma")
        fullest = max(fullest, *crowds.values())
        loads = [slots[i] for i, step in enumerate(steps) if step.stream.startswith("load")]
        gaps += [later - earlier for earlier, later in pairwise(loads)]
        for position, step in enumerate(iteration):
            if (wait := wait_for(step.stream)) and (finish := timeline.finished_at(position)):
                head_starts[wait].append(slots[finish] - slots[position])
    return Spacing(fullest, min(gaps), min(head_starts["wait_lds"]), min(head_starts["wait_loads"]))
