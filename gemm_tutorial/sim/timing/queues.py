"""The two paths that a CU's SIMDs share: to LDS, and through L1 to memory.

Each stage is a queue, described by the cycle at which it is next free. Operations finish in order,
so the cycle at which one will finish is known as soon as it issues.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from .caches import CYCLES, L2_BYTES, MISS_BYTES, WAITS_FOR_L2, WAITS_FOR_MEMORY
from .code import LOAD
from .constants import ISSUE_CYCLES, L1_BYTES_PER_CYCLE, LDS_LATENCY_CYCLES, LDS_QUEUE, MEMORY_QUEUE

RING = 1024  # more than the operations of any one kind that can be in flight

QUEUES = np.dtype(
    [
        ("banks", float),
        ("bus", float, 2),  # from LDS to each pair of SIMDs
        ("lds_issued", np.int64, 2),
        ("lds_served", float, (2, LDS_QUEUE)),
        ("l1", float),
        ("l2", float),
        ("reads", float),  # memory, counting reads alone
        ("memory", float),  # and counting the writing back of stores too
        ("issued", np.int64),  # memory instructions so far
        ("landed", np.int64),
        ("bytes", float),
        ("accepted", float, RING),  # for the latest instructions: when L1 took each,
        ("arrival", float, RING),  # when its data came,
        ("bytes_before", float, RING),  # and what had been asked for before it
    ]
)


class Memory(NamedTuple):
    """The memory system as this CU sees it, in cycles, with its share of each bandwidth."""

    l1_latency: float
    l2_latency: float  # each latency is what that level adds
    miss_latency: float
    l2_per_byte: float
    read_per_byte: float
    write_per_byte: float
    write_slack: float  # how far behind the writing back of stores may fall
    bytes_in_flight: float
    lds_bytes_per_cycle: float


@njit(cache=True)
def access_lds(
    q: Any, memory: Memory, row: Any, cycles: float, pair: int, now: int
) -> tuple[float, float]:
    """When it is done, and when this pair of SIMDs has room for another."""
    q.banks = max(q.banks, now + ISSUE_CYCLES) + cycles
    on_bus = 2 * row.bytes / memory.lds_bytes_per_cycle
    q.bus[pair] = max(q.banks, q.bus[pair] + on_bus, now + row.issue)
    q.lds_served[pair, q.lds_issued[pair] % LDS_QUEUE] = q.bus[pair]
    q.lds_issued[pair] += 1
    return q.bus[pair] + LDS_LATENCY_CYCLES, q.lds_served[pair, q.lds_issued[pair] % LDS_QUEUE]


@njit(cache=True)
def access_memory(
    q: Any, memory: Memory, row: Any, costs: np.ndarray, now: int
) -> tuple[float, float]:
    """When it is done, and when the CU has room for another."""
    # L1 keeps room for what is in flight, hit or miss, and has only so much.
    start, size = max(q.l1, now + row.issue), max(costs[L2_BYTES], row.bytes)
    while q.landed < q.issued and (
        q.bytes + size - q.bytes_before[q.landed % RING] > memory.bytes_in_flight
    ):
        start = max(start, q.arrival[q.landed % RING])
        q.landed += 1
    q.l1 = start + costs[CYCLES]
    done = q.l1
    if costs[L2_BYTES] > 0:
        q.l2 = max(q.l2, start) + costs[L2_BYTES] * memory.l2_per_byte
        done = max(done, q.l2)
    if costs[MISS_BYTES] > 0:
        per_byte = memory.read_per_byte if row.kind == LOAD else memory.write_per_byte
        q.memory = max(q.memory, start) + costs[MISS_BYTES] * per_byte
        done = max(done, q.memory - memory.write_slack)
        if row.kind == LOAD:  # loads overtake the writing back of stores
            q.reads = max(q.reads, start) + costs[MISS_BYTES] * per_byte
            done = max(done, q.reads)
    done += memory.l1_latency + memory.l2_latency * costs[WAITS_FOR_L2]
    done += memory.miss_latency * costs[WAITS_FOR_MEMORY]
    done = max(done, q.arrival[(q.issued - 1) % RING] + row.bytes / L1_BYTES_PER_CYCLE)
    if row.to_lds:
        q.banks = max(q.banks, now) + row.bytes / memory.lds_bytes_per_cycle

    latest = q.issued % RING
    q.accepted[latest], q.arrival[latest], q.bytes_before[latest] = q.l1, done, q.bytes
    q.bytes += size
    q.issued += 1
    return done, q.accepted[(q.issued - MEMORY_QUEUE) % RING]
