"""Coalescing, the L1 of each CU and the L2 of one XCD, fed one instruction at a time."""

import numpy as np
from numba import njit

from ..chips import LANES, Chip
from .constants import L2_LINE_BYTES, SECTOR_BYTES, WRITE_REQUEST_BYTES

# What one run of a memory instruction costs one wave. For an LDS instruction, only CYCLES is used.
CYCLES, L2_BYTES, MISS_BYTES, WAITS_FOR_L2, WAITS_FOR_MEMORY = range(5)
COSTS = 5

_WAYS = 16
_TAG, _USED, _FILLED, _STATE = range(4)  # the state is where an L1 line came from; L2's dirty bits
_FROM_L1, _FROM_L2, _FROM_MEMORY = range(3)


class Caches:
    def __init__(self, chip: Chip, compute_units: int) -> None:
        self.line_bytes = chip.l1_line_bytes
        l1_sets = chip.l1_bytes // chip.l1_line_bytes // _WAYS
        self.l1 = np.zeros((compute_units, l1_sets, 4, _WAYS), np.int64)
        self.l2 = np.zeros((chip.l2_bytes // L2_LINE_BYTES // _WAYS, 4, _WAYS), np.int64)
        self.clock = np.zeros(1, np.int64)
        self.step = 0  # a line that was asked for in this step is still on its way

    def flush(self) -> None:
        self.l1[:] = self.l2[:] = 0

    def access(
        self, cus: np.ndarray, addresses: np.ndarray, active: np.ndarray, size: int, store: bool
    ) -> np.ndarray | None:
        """The mean costs over the waves that are on a modelled CU (not -1), if any are."""
        costs = np.zeros(COSTS)
        counted = _access(
            *(self.l1, self.l2, self.clock, self.step, self.line_bytes, cus),
            *(np.array(addresses, np.int64), np.array(active), size, store, costs),
        )
        return costs / counted if counted else None


@njit(cache=True)
def _find(cache: np.ndarray, line: int, clock: np.ndarray) -> tuple[int, int, bool]:
    """A line's set and way, and whether it was there. If not, it replaces the least recent."""
    index = ((line * 0x9E3779B1) >> 20) & (len(cache) - 1)
    clock[0] += 1
    oldest = 0
    for way in range(_WAYS):
        if cache[index, _TAG, way] == line + 1:
            cache[index, _USED, way] = clock[0]
            return index, way, True
        if cache[index, _USED, way] < cache[index, _USED, oldest]:
            oldest = way
    cache[index, _TAG, oldest] = line + 1
    cache[index, _USED, oldest] = clock[0]
    cache[index, _STATE, oldest] = 0
    return index, oldest, False


@njit(cache=True)
def l1_cycles(addresses: np.ndarray, active: np.ndarray, size: int, line_shift: int) -> int:
    """How long L1 takes to look up one wave's addresses.

    It serves a quad of lanes a cycle, or longer if the quad spans several lines or, for narrow
    accesses, falls in one bank. Neighbouring quads that read one run of dwords share a cycle.
    """
    cycles = 0
    shared_line = -1
    for quad in range(0, LANES, 4):
        lines, worst_bank, first, last = 0, 0, -1, -1
        for lane in range(quad, quad + 4):
            if not active[lane]:
                continue
            dword = addresses[lane] >> 2
            new_line, in_bank = 1, 1
            for earlier in range(quad, lane):
                other = addresses[earlier] >> 2
                if active[earlier]:
                    new_line &= other >> (line_shift - 2) != dword >> (line_shift - 2)
                    in_bank += other != dword and (other - dword) & 3 == 0
            lines += new_line
            worst_bank = max(worst_bank, in_bank)
            first, last = dword if first < 0 else min(first, dword), max(last, dword)
        if quad % 16 == 0:
            shared_line = -1
        if size > 4:
            cycles += max(lines, 1)
        elif last - first >= 4:
            cycles += max(worst_bank, (lines + 1) // 2)
        elif lines and first >> (line_shift - 2) != shared_line:
            cycles += 1
            shared_line = first >> (line_shift - 2)
    return max(cycles, 4)


@njit(cache=True)
def _access(
    l1: np.ndarray,
    l2: np.ndarray,
    clock: np.ndarray,
    step: int,
    line_bytes: int,
    cus: np.ndarray,
    addresses: np.ndarray,
    active: np.ndarray,
    size: int,
    store: bool,
    costs: np.ndarray,
) -> int:
    line_shift = 7 if line_bytes == 128 else 6
    unit = WRITE_REQUEST_BYTES if store else line_bytes
    unit_shift = 7 if unit == 128 else 6
    seen = np.empty(2 * LANES, np.int64)
    counted = 0
    for wave in range(len(cus)):
        if cus[wave] < 0:
            continue
        counted += 1
        costs[CYCLES] += l1_cycles(addresses[wave], active[wave], size, line_shift)
        own, distinct, farthest, previous = l1[cus[wave]], 0, _FROM_L1, -1
        for end in range(2 * LANES):  # each lane's first byte, then its last
            address = addresses[wave, end >> 1] + (end & 1) * (size - 1)
            sector = address // SECTOR_BYTES
            if not active[wave, end >> 1] or sector == previous:
                continue
            previous, line, new = sector, address >> unit_shift, True
            for earlier in range(distinct - 1, -1, -1):
                if seen[earlier] == line:
                    new = False
                    break
            if new:
                seen[distinct] = line
                distinct += 1
            if store:  # through L1 to L2, which gathers the pieces of a line
                index, way, _ = _find(l2, address // L2_LINE_BYTES, clock)
                bit = 1 << (sector & 3)
                costs[L2_BYTES] += unit * new
                costs[MISS_BYTES] += SECTOR_BYTES * (l2[index, _STATE, way] & bit == 0)
                l2[index, _STATE, way] |= bit
                farthest = _FROM_L2
            elif new:
                index, way, hit = _find(own, line, clock)
                if not hit:
                    l2_index, l2_way, hit = _find(l2, address // L2_LINE_BYTES, clock)
                    costs[L2_BYTES] += unit
                    if not hit:
                        costs[MISS_BYTES] += L2_LINE_BYTES
                        l2[l2_index, _FILLED, l2_way] = step
                    on_its_way = l2[l2_index, _FILLED, l2_way] == step
                    own[index, _FILLED, way] = step
                    own[index, _STATE, way] = _FROM_MEMORY if on_its_way else _FROM_L2
                if own[index, _FILLED, way] == step:
                    farthest = max(farthest, own[index, _STATE, way])
        costs[WAITS_FOR_L2] += farthest >= _FROM_L2
        costs[WAITS_FOR_MEMORY] += farthest == _FROM_MEMORY
    return counted
