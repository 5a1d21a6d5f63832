"""Bank conflicts and coalescing: what one wave's addresses cost.

Both ask how many different things a group of lanes wants, so one routine answers both.
"""

from functools import cache

import numba
import numpy as np

from .chips import LANES, Banking

_WHOLE_WAVE = np.arange(LANES).reshape(1, LANES)


def lds_cycles(
    addresses: np.ndarray, active: np.ndarray, bytes_per_lane: int, banking: Banking
) -> np.ndarray:
    """The cycles that each wave's access takes, from [wave, lane] byte addresses.

    A group of lanes takes as many cycles as its busiest bank has different dwords to serve. With
    no conflicts the total is therefore len(banking.groups). A wide access that is not aligned to
    its size goes one lane at a time, as was measured for ds_read_b128 on gfx950.
    """
    return _count(addresses, active, bytes_per_lane, 4, _lane_table(banking), banking.banks)


def lines_touched(
    addresses: np.ndarray, active: np.ndarray, bytes_per_lane: int, line_bytes: int
) -> np.ndarray:
    """How many cache lines each wave's access touches. Lines of one byte count its bytes."""
    return _count(addresses, active, bytes_per_lane, line_bytes, _WHOLE_WAVE, 0)


@cache
def _lane_table(banking: Banking) -> np.ndarray:
    return np.array(banking.groups)


def _count(
    addresses: np.ndarray, active: np.ndarray, width: int, unit: int, groups: np.ndarray, banks: int
) -> np.ndarray:
    totals = np.empty(len(addresses), np.int64)
    _count_units(
        np.ascontiguousarray(addresses, np.int64),
        np.ascontiguousarray(active, np.bool_),
        width,
        unit.bit_length() - 1,
        groups,
        banks,
        np.empty((2, LANES), np.int64),
        totals,
    )
    return totals


@numba.njit(cache=True)
def _count_units(
    addresses: np.ndarray,
    active: np.ndarray,
    width: int,
    unit_bits: int,
    groups: np.ndarray,
    banks: int,
    workspace: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Per wave, the sum over groups of the different units in the busiest bank (0: in all)."""
    alignment = (16 if width > 8 else 8) if banks and width > 4 else 1
    for row in range(len(addresses)):
        # Most waves repeat the pattern of the one before, a whole number of units further on.
        if row:
            shift = addresses[row, 0] - addresses[row - 1, 0]
            differences = shift & ((1 << unit_bits) - 1 | alignment - 1)
            for lane in range(LANES):
                differences |= addresses[row, lane] - addresses[row - 1, lane] - shift
                differences |= active[row, lane] != active[row - 1, lane]
            if not differences:
                totals[row] = totals[row - 1]
                continue
        totals[row] = misaligned = 0
        for group in range(len(groups)):
            count = 0  # workspace[0, :count] holds the group's addresses, in ascending order
            for member in range(groups.shape[1]):
                lane = groups[group, member]
                if active[row, lane]:
                    place = count
                    while place and workspace[0, place - 1] > addresses[row, lane]:
                        workspace[0, place] = workspace[0, place - 1]
                        place -= 1
                    workspace[0, place] = addresses[row, lane]
                    misaligned |= addresses[row, lane] & (alignment - 1)
                    count += 1
            for bank in range(banks):  # workspace[1] counts each bank's units
                workspace[1, bank] = 0
            cost, next_new = 1 if banks else 0, -1
            for place in range(count):
                first = max(workspace[0, place] >> unit_bits, next_new)
                next_new = ((workspace[0, place] + width - 1) >> unit_bits) + 1
                if banks:
                    for unit in range(first, next_new):
                        workspace[1, unit & (banks - 1)] += 1
                        cost = max(cost, workspace[1, unit & (banks - 1)])
                else:
                    cost += next_new - first
            totals[row] = LANES if misaligned else totals[row] + cost
