"""Which CU runs each workgroup, and when.

Workgroup i goes to XCD i % xcds. Each XCD starts its workgroups in order, as slots fall free.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from ..chips import Chip

_MOST_WORKGROUPS = 12_000  # a larger grid is thinned


@dataclass(frozen=True)
class Schedule:
    workgroup: np.ndarray
    cu: np.ndarray
    slot: np.ndarray
    start: np.ndarray  # in units of work
    end: np.ndarray


def running_together(chip: Chip, workgroups: int, slots: int) -> tuple[np.ndarray, np.ndarray]:
    """Workgroups that share one XCD in the middle of the launch, and the CU of each."""
    cus = chip.compute_units // chip.xcds
    own = range(0, workgroups, chip.xcds)
    middle = max(len(own) // (cus * slots) - 1, 0) // 2
    together = np.array(own[middle * cus * slots : (middle + 1) * cus * slots])
    return together, np.arange(len(together)) % cus


def spread(workgroups: int, count: int) -> np.ndarray:
    """Up to `count` of them from the first to the last, at uneven steps to avoid any pattern."""
    if workgroups <= count:
        return np.arange(workgroups)
    within = np.arange(count) * 0.6180339887 % 1
    chosen = ((np.arange(count) + within) * workgroups / count).astype(np.int64)
    return np.union1d(chosen, [0, workgroups - 1])


def thin(chip: Chip, workgroups: int, slots: int) -> np.ndarray:
    """The grid less as many whole rounds as make it quick to schedule. The last round is kept."""
    a_round = chip.compute_units * slots
    dropped = max(workgroups - _MOST_WORKGROUPS, 0) // a_round * a_round
    return np.linspace(0, workgroups - 1, workgroups - dropped).round().astype(np.int64)


def schedule(chip: Chip, workgroups: np.ndarray, work: np.ndarray, slots: int) -> Schedule:
    cus = chip.compute_units // chip.xcds
    placed = np.empty((len(workgroups), 3))
    for xcd in range(chip.xcds):
        free = [(0.0, slot, cu) for slot in range(slots) for cu in range(cus)]
        for i in range(xcd, len(workgroups), chip.xcds):
            start, slot, cu = free[0]
            heapq.heapreplace(free, (start + work[i], slot, cu))
            placed[i] = xcd * cus + cu, slot, start
    cu_numbers, slot_numbers = placed[:, :2].T.astype(np.int64)
    return Schedule(workgroups, cu_numbers, slot_numbers, placed[:, 2], placed[:, 2] + work)
