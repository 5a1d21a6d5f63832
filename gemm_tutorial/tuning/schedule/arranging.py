"""Schedules for any tile, and the arithmetic for laying streams out."""

from collections import Counter

from .description import Schedule, describe, require_schedule
from .loop import OPERANDS, WAITS, Loop
from .validator import require_form
from .waits import with_waits

_FIXED = ("read", "load", "barrier")
_BOOKKEEPING = [f"{kind}_{x}" for kind in ("swap_read", "advance", "swap_write") for x in OPERANDS]


def every(gap: int, start: int, count: int) -> list[int]:
    """`count` slots, `gap` apart."""
    return [start + gap * i for i in range(count)]


def in_bursts(tile: tuple[int, int, int], layout: str = "rcr") -> Schedule:
    """The loop as one would first write it: each stream all at once, and waits for everything."""
    bare = describe(tile=tile, layout=layout)
    middle = bare.loop.mfmas // 2 - 1
    slots = {
        stream: [-1 if stream.endswith("second") else middle] * count
        for stream, count in bare.loop.counts().items()
    }
    waits = {"wait_lds": [(-1, 0), (middle, 0)], "wait_loads": [(middle, 0)]}
    return bare.replace(**slots, **waits, barrier=[middle])


def spread_out(tile: tuple[int, int, int], layout: str = "rcr") -> Schedule:
    """A good schedule for any tile: read early, load at an even pace, and wait for loads late."""
    bare = in_bursts(tile, layout)
    loop = bare.loop
    slots, reads = loop.mfmas, sum(loop.counts()[f"read_{x}_second"] for x in OPERANDS)
    pause = min(8, slots // 8)  # between a read and its wait
    freed = min(reads + pause, slots // 2 - 1)
    ready = max(slots - 1 - pause - reads * 5 // 4, slots // 2 + loop.fragments("a"))
    return with_bookkeeping(
        bare.replace(
            barrier=[freed, min(ready, slots - 1)],
            **evenly(loop, "read_{}_second", 0, freed - pause),
            **evenly(loop, "load_{}", freed + 1, slots - 3),
            **evenly(loop, "read_{}_next", ready, max(ready, slots - 1 - pause // 2)),
        )
    )


def evenly(loop: Loop, streams: str, start: int, end: int) -> dict[str, list[int]]:
    """Slots from `start` to `end` for a pair of streams such as "load_{}": A's, and then B's."""
    a, b = (loop.counts()[streams.format(x)] for x in OPERANDS)
    slots = [round(start + (end - start) * i / (a + b - 1)) for i in range(a + b)]
    return {streams.format("a"): slots[:a], streams.format("b"): slots[a:]}


def with_bookkeeping(schedule: Schedule) -> Schedule:
    """Given the reads, loads and barriers, put the advances, swaps and waits in quiet slots."""
    stand_ins = dict.fromkeys(_BOOKKEEPING, (0,)) | dict.fromkeys(WAITS, ())
    require_form(require_schedule(schedule).replace(**stand_ins))
    paths = []
    for path in schedule.paths:
        taken = Counter(slot for key in path if key.startswith(_FIXED) for slot in path[key])
        placed = {}
        for x in OPERANDS:
            loads = path[f"load_{x}"]
            for stream, first, last in (
                (f"swap_read_{x}", path[f"read_{x}_second"][-1], path[f"read_{x}_next"][0]),
                (f"advance_{x}", -1, loads[0]),
                (f"swap_write_{x}", loads[-1], schedule.loop.mfmas - 1),
            ):
                room = range(first, max(first, last) + 1)
                slot = min(room, key=lambda slot: (taken[slot], slot < 0))
                placed[stream] = (slot,)
                taken[slot] += 1
        paths.append({**path, **placed})
    return with_waits(Schedule(schedule.loop, tuple(paths)))
