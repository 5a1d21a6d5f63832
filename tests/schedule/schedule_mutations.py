"""Seeded changes to good schedules, of the kinds that someone tuning one would make."""

import random

import gemm_tutorial as gt
from gemm_tutorial.tuning import schedule as sch
from gemm_tutorial.tuning.schedule import shipped
from gemm_tutorial.tuning.schedule.loop import WAITS


def staggered(schedule):
    """Odd SIMDs issue their loads one slot later."""
    (path,) = schedule.paths
    loads = {x: sch.per_simd(path[x], [slot + 1 for slot in path[x]]) for x in ("load_a", "load_b")}
    return sch.with_bookkeeping(schedule.replace(**loads))


def small_schedules():
    """They compile in a third of the time that the shipped ones take."""
    return [
        sch.spread_out((96, 128, 64)),
        sch.spread_out((128, 96, 64), "ccr"),
        sch.spread_out((96, 96, 32)),
        staggered(sch.spread_out((128, 128, 64))),
        sch.in_bursts((64, 96, 64), "rrr"),
    ]


def shipped_schedules():
    return [function() for functions in shipped.SHIPPED.values() for function in functions]


def mutant(schedule, seed):
    """One to three changes. The result differs from the schedule, and is at least a program."""
    rng = random.Random(seed)
    while True:
        changed = schedule
        for _ in range(rng.choice((1, 1, 2, 3))):
            changed = _change(changed, rng)
        rules = {found.rule for found in sch.violations(changed)}
        if changed != schedule and not rules & {"wrong count", "slot order"}:
            return changed


def _change(schedule, rng):
    stream = rng.choice([*sch.STREAMS, *WAITS, *WAITS, "barrier"])
    lists = [list(path[stream]) for path in schedule.paths]
    entries = rng.choice(lists)
    if not entries:
        return schedule
    index, distance = rng.randrange(len(entries)), rng.choice((1, 1, 2, 4, 8, 24))
    distance *= rng.choice((-1, 1))
    kind = rng.choice(["move one", "move all", "drop", "recount", "recount"])

    def moved(entry):
        return (entry[0] + distance, entry[1]) if stream in WAITS else entry + distance

    if kind == "move all":
        entries[:] = map(moved, entries)
    elif kind == "drop" and stream in (*WAITS, "barrier"):
        del entries[index]
    elif kind == "recount" and stream in WAITS:
        entries[index] = entries[index][0], entries[index][1] + rng.choice((-1, 1, 1, 2))
    else:
        entries[index] = moved(entries[index])
    entries.sort()
    on_every_simd = stream == "barrier" or rng.random() < 0.5
    return schedule.replace(**{stream: entries if on_every_simd else sch.per_simd(*lists)})


def simulate(schedule):
    """The verdict with the validator left out, for K of one to four tiles, and then a ragged K."""
    m, n, k = schedule.loop.tile
    shapes = [(m, n, tiles * k) for tiles in (1, 2, 3, 4)] + [(m - 7, n - 3, 7 * k - 5)]
    return gt.check(sch.build_unsafe(schedule), shapes, seed=1)
