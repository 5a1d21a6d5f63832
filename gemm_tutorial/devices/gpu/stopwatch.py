"""Timing on the card's own clock, with cold caches.

Launches are queued in batches, with an event between each two. Before a batch the card is given a
large buffer to clear. That empties its caches, and keeps it busy while Python queues the batch, so
that no sample includes a wait for the host. Within a batch, each launch finds its inputs cold
because it has its own copy of them, or one last used several cache-fuls ago.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from itertools import pairwise

import numpy as np

from .driver import Card, Driver
from .memory import allocate

BATCH = 16
# Short bursts: under longer loads the figure depends on how warm the last user left the card.
_WARM_UP_SECONDS = 0.01
_MEASURE_SECONDS = 0.03
_MOST_BATCHES = 6
_FEWEST_SAMPLES = 3
_HOST_SECONDS = 100e-6  # a generous bound on queueing one launch and its event


def copies_needed(card: Card, nbytes: int) -> int:
    return min(BATCH, -(-3 * card.cache_bytes // max(nbytes, 1)))


def measure(
    driver: Driver,
    card: Card,
    launchers: Sequence[Callable[[], object]],
    reset: Callable[[], None],
    watched: Callable[[float], AbstractContextManager[None]],
    cleanup: ExitStack,
) -> tuple[float, float]:
    """The median seconds of a launch, and half the interquartile range as a share of that.

    `watched(seconds)` waits for the work that its block queues, which should take that long.
    """
    scratch_bytes = max(2 * card.cache_bytes, 2**28)
    scratch = allocate(driver, scratch_bytes, "clearing the caches", cleanup)
    events = []
    for _ in range(BATCH + 1):
        events.append(driver.create_event())
        cleanup.callback(driver.destroy_event, events[-1])

    def batch(size: int, clears: int, seconds_each: float = 0) -> list[float]:
        reset()
        with watched(size * seconds_each):
            for _ in range(clears):
                driver.clear(scratch, scratch_bytes)
            driver.record(events[0])
            for launcher, event in zip(launchers[:size], events[1:], strict=False):
                launcher()
                driver.record(event)
        return [driver.seconds_between(*pair) for pair in pairwise(events[: size + 1])]

    batch(1, clears=0)  # the first launch pays for loading code
    estimate = max(batch(1, clears=1)[0], 1e-6)
    size = int(np.clip(_MEASURE_SECONDS / estimate, _FEWEST_SAMPLES + 1, BATCH))
    clears = BATCH if estimate < _HOST_SECONDS else 1

    def batches(seconds: float) -> range:
        return range(min(round(seconds / (size * estimate)), _MOST_BATCHES))

    for _ in batches(_WARM_UP_SECONDS):
        batch(size, clears, estimate)
    # A batch's first launch also writes back what the clearing left in the cache, so drop it.
    samples = [
        seconds
        for _ in batches(_MEASURE_SECONDS) or [0]
        for seconds in batch(size, clears, estimate)[1:]
    ]
    low, median, high = np.percentile(samples, [25, 50, 75])
    return float(median), float((high - low) / 2 / max(median, 1e-9))
