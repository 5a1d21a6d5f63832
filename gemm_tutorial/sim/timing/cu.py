"""One CU, instruction by instruction.

The loop finds the wave that can issue soonest, moves on the units that its instruction uses, and
notes what the wave was waiting for.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from ..chips import SIMDS_PER_CU
from . import code
from .caches import CYCLES
from .constants import BRANCH_CYCLES, ISSUE_CYCLES, LGKM_LIMIT, VM_LIMIT
from .queues import QUEUES, RING, Memory, access_lds, access_memory
from .result import STATES

_MATRIX, _VECTOR, _SCALAR, _LDS, _QUEUE, _LATENCY, _BARRIER = range(len(STATES))
_STATE_OF_KIND = np.array(  # in the order of the kinds in code.py
    [_SCALAR, _VECTOR, _MATRIX, _LDS, _QUEUE, _QUEUE, _SCALAR, _LDS, _BARRIER, _SCALAR, _SCALAR]
)
# The ports that instructions issue through, numbered for SIMD 0; port 0 is always free.
_SCALAR_PORT, _VECTOR_PORT, _MATRIX_PORT, _LDS_PORT, _MEMORY_PORT = 1, 5, 9, 13, 15
_PORT = np.zeros((len(_STATE_OF_KIND), SIMDS_PER_CU), np.int64)  # by kind and SIMD
_PORT[[code.SCALAR, code.SCALAR_LOAD]] = _SCALAR_PORT + np.arange(SIMDS_PER_CU)
_PORT[code.VECTOR] = _VECTOR_PORT + np.arange(SIMDS_PER_CU)
_PORT[code.MATRIX] = _MATRIX_PORT + np.arange(SIMDS_PER_CU)
_PORT[code.LDS] = _LDS_PORT + np.arange(SIMDS_PER_CU) // 2
_PORT[[code.LOAD, code.STORE]] = _MEMORY_PORT

_NEVER = 1 << 40
_AGE_BITS = (1 << 20) - 1  # a wave's turn packs the cycle, its priority and its age, from the top

_WAVE = np.dtype(
    [
        (name, np.int64)
        for name in (
            "step",  # where it is in `paths`
            "last_step",
            "row",  # its next instruction
            "vm_issued",
            "lgkm_issued",
            "stretch",  # its latest entry in the timeline
            "at_barrier",  # since this cycle, or -1
            "loop_step",  # its step, the cycle and its matrix core's count when this trip began
            "loop_cycle",
            "loop_matrix",
        )
    ]
)


class Work(NamedTuple):
    rows: np.ndarray  # Code.rows
    block_starts: np.ndarray
    costs: np.ndarray  # a row's successive runs cost costs[cost_starts[row] :] in turn
    cost_starts: np.ndarray
    paths: np.ndarray  # the blocks that each wave runs, end to end
    spans: np.ndarray  # [workgroup, wave] -> where its path starts and stops
    slots: int  # workgroups at a time
    loop_block: int  # a block that runs once in each trip of the main loop
    loop_length: int  # the blocks in one trip


class Record(NamedTuple):
    cycles: np.ndarray  # [row, state]
    finished: np.ndarray  # the cycle at which each workgroup did
    loop: np.ndarray  # trips, their cycles, and the matrix core's cycles meanwhile
    stretches: np.ndarray  # [n] -> wave, start, end, state
    trips: np.ndarray  # the cycles at which wave 0 began them
    counts: np.ndarray  # of stretches and of trips


def replay(work: Work, memory: Memory) -> tuple[float, Record]:
    """The cycles that these workgroups take, and where they went."""
    record = Record(
        np.zeros((len(work.rows), len(STATES))),
        np.zeros(len(work.spans)),
        np.zeros(3),
        np.empty((60_000, 4), np.int64),
        np.empty(4096, np.int64),
        np.zeros(2, np.int64),
    )
    waves = np.zeros(work.slots * work.spans.shape[1], _WAVE)
    cycles = _replay(work, memory, record, waves, np.zeros(1, QUEUES)[0])
    stretches, trips = record.counts
    return cycles, record._replace(
        stretches=record.stretches[:stretches], trips=record.trips[:trips]
    )


@njit(cache=True)
def _slot(cycle: float) -> int:
    """The first issue slot at or after this cycle."""
    return (int(cycle + 0.999) + ISSUE_CYCLES - 1) & -ISSUE_CYCLES


@njit(cache=True)
def _note(
    stretches: np.ndarray, counts: np.ndarray, last: int, w: int, start: int, end: int, state: int
) -> int:
    """Add to the timeline, while it has room. Returns the wave's latest entry."""
    if counts[0] == len(stretches):
        return last
    if last < 0 or stretches[last, 3] != state or stretches[last, 2] != start:
        last = counts[0]
        counts[0] += 1
        stretches[last, 0], stretches[last, 1], stretches[last, 3] = w, start, state
    stretches[last, 2] = end
    return last


@njit(cache=True)
def _replay(work: Work, memory: Memory, record: Record, waves: np.ndarray, queues: Any) -> float:
    rows, block_starts, costs, cost_starts, paths, spans, slots, loop_block, loop_length = work
    spent, finished, loop, stretches, trips, counts = record
    size = spans.shape[1]  # waves in a workgroup
    ready = np.full(len(waves), _NEVER)  # the cycle at which each wave could issue
    port = np.full(len(waves), 0)  # the port that it needs
    rank = np.full(len(waves), 0)  # breaks ties: by s_setprio, then the oldest first
    free = np.full(_MEMORY_PORT + 1, 0)
    matrix_cycles = np.full(SIMDS_PER_CU, 0)
    visits = np.zeros((len(waves), len(block_starts)))
    vm_done, lgkm_done = np.zeros((len(waves), RING)), np.zeros((len(waves), RING))
    running, waiting, holds = np.full(slots, 0), np.full(slots, 0), np.full(slots, 0)

    started, empty_slot, emptied = 0, 0, 0.0
    while True:
        # Start workgroups.
        while empty_slot >= 0 and started < len(spans):
            holds[empty_slot], running[empty_slot] = started, size
            for i in range(size):
                w = empty_slot * size + i
                wave = waves[w]
                wave.step, wave.last_step = spans[started, i, 0], spans[started, i, 1] - 1
                wave.row = block_starts[paths[wave.step]]
                wave.stretch = wave.at_barrier = -1
                wave.loop_step = -_NEVER
                visits[w] = 0
                ready[w] = _slot(emptied)
                port[w] = _PORT[rows[wave.row].kind, w % SIMDS_PER_CU]
                rank[w] = 3 << 20 | started
            started += 1
            empty_slot = started if started < slots else -1

        # Choose a wave.
        w, soonest = -1, _NEVER << 22
        for other in range(len(waves)):
            earliest, order = max(ready[other], free[port[other]]), rank[other]
            if port[other] >= _LDS_PORT:  # SIMDs share these ports, and take turns at them
                order = (order | _AGE_BITS) - min(earliest - ready[other], _AGE_BITS)
            turn = earliest << 22 | order
            if turn < soonest:
                w, soonest = other, turn
        if w < 0:
            return max(finished.max(), queues.memory)
        wave, now, simd, slot = waves[w], soonest >> 22, w % SIMDS_PER_CU, w // size
        row, block = rows[wave.row], paths[wave.step]
        until, state = now + row.issue, _STATE_OF_KIND[row.kind]
        cost = cost_starts[wave.row]
        if cost_starts[wave.row + 1] - cost > 1:
            cost += int(visits[w, block]) % (cost_starts[wave.row + 1] - cost)

        # Issue its instruction.
        if row.kind == code.VECTOR or row.kind == code.MATRIX:
            free[_VECTOR_PORT + simd] = until
            free[_MATRIX_PORT + simd] = max(free[_MATRIX_PORT + simd], until, now + row.matrix)
            matrix_cycles[simd] += row.matrix
        elif row.kind == code.SCALAR:
            free[port[w]] = until
        elif row.kind == code.LDS or row.kind == code.SCALAR_LOAD:
            if row.kind == code.LDS:
                done, room = access_lds(queues, memory, row, costs[cost, CYCLES], simd // 2, now)
                # A write's data holds the pair's port; a read's address does not.
                free[port[w]] = max(_slot(room), until if row.issue > ISSUE_CYCLES else now)
            else:
                done, free[port[w]] = now + memory.l1_latency, until
            n = wave.lgkm_issued = wave.lgkm_issued + 1
            lgkm_done[w, n % RING] = max(done, lgkm_done[w, (n - 1) % RING])
            until = max(until, _slot(lgkm_done[w, (n - LGKM_LIMIT) % RING]))
        elif row.kind == code.LOAD or row.kind == code.STORE:
            done, room = access_memory(queues, memory, row, costs[cost], now)
            free[_MEMORY_PORT] = _slot(room)
            n = wave.vm_issued = wave.vm_issued + 1
            vm_done[w, n % RING] = done
            until = max(until, _slot(vm_done[w, (n - VM_LIMIT) % RING]))
        elif row.kind == code.WAIT:
            if row.lgkmcnt >= 0:
                until = max(until, _slot(lgkm_done[w, (wave.lgkm_issued - row.lgkmcnt) % RING]))
            if row.vmcnt >= 0:
                loaded = _slot(vm_done[w, (wave.vm_issued - row.vmcnt) % RING])
                if loaded >= until or row.lgkmcnt < 0:
                    until, state = max(until, loaded), _LATENCY
        elif row.kind == code.PRIORITY:
            rank[w] = (3 - row.priority) << 20 | holds[slot]

        # Move it along its path.
        this_row = wave.row
        wave.row += 1
        ends = wave.row == block_starts[block + 1] and wave.step == wave.last_step
        if ends:  # a wave keeps its place until its stores have been taken
            until, state = max(until, _slot(vm_done[w, wave.vm_issued % RING])), _LATENCY
        elif wave.row == block_starts[block + 1]:
            visits[w, block] += 1
            wave.step += 1
            wave.row = block_starts[paths[wave.step]]
            if paths[wave.step] != block + 1 and row.kind == code.SCALAR:
                until += BRANCH_CYCLES
            if paths[wave.step] == loop_block:
                if wave.step - wave.loop_step == loop_length:
                    loop[0] += 1
                    loop[1] += now - wave.loop_cycle
                    loop[2] += matrix_cycles[simd] - wave.loop_matrix
                wave.loop_step, wave.loop_cycle = wave.step, now
                wave.loop_matrix = matrix_cycles[simd]
                if w == 0 and counts[1] < len(trips) and counts[0] < len(stretches):
                    trips[counts[1]] = until
                    counts[1] += 1
        spent[this_row, state] += until - ready[w]
        wave.stretch = _note(stretches, counts, wave.stretch, w, ready[w], until, state)
        ready[w] = until

        # Retire it, hold it at a barrier, or let it queue again.
        if ends:
            ready[w] = _NEVER
            running[slot] -= 1
            finished[holds[slot]] = max(finished[holds[slot]], until)
            if running[slot] == 0:
                empty_slot, emptied = slot, finished[holds[slot]]
        else:
            port[w] = _PORT[rows[wave.row].kind, simd]
            if row.kind == code.BARRIER:
                ready[w], wave.at_barrier = _NEVER, until
                waiting[slot] += 1
        if waiting[slot] and waiting[slot] == running[slot]:
            waiting[slot], opens = 0, now + ISSUE_CYCLES
            for other in range(slot * size, (slot + 1) * size):
                held = waves[other]
                since = held.at_barrier
                if since >= 0:
                    spent[block_starts[paths[held.step - 1] + 1] - 1, _BARRIER] += opens - since
                    held.stretch = _note(
                        stretches, counts, held.stretch, other, since, opens, _BARRIER
                    )
                    ready[other], held.at_barrier = opens, -1
