"""Finds races in LDS, whichever order the waves happened to run in.

An access is finished once its wave has waited for it, and other waves may rely on that only after
a barrier that follows the wait. So each wave numbers its accesses, and a barrier publishes how far
it has waited. Touching a granule that another wave touched later than that is a race.
"""

import numba
import numpy as np

from ...errors import KernelFault
from ..chips import LANES
from ..instruction import Instruction
from ..memory.space import ATOMIC, READ, VERBS, WRITE
from ..occupancy import round_up
from ..program import Program
from ..waves import Batch, Waves
from .shadow import (
    PAST_TENSE,
    RunAgain,
    effective_kind,
    granule_bits,
    hazard_name,
    shrink_granule,
)
from .waits import MAX_LGKMCNT, MAX_VMCNT

LGKM, VM = 0, 1  # the counter that finishes an access: VM for direct-to-LDS loads
_MOST_IN_FLIGHT = np.array([[MAX_LGKMCNT], [MAX_VMCNT]])
ISSUED, FINISHED, ISSUED_AT_BARRIER, PUBLISHED = range(4)

# A stamp, from the low bits: lane, wave in the workgroup, kind, counter, instruction, number.
_WAVE, _KIND, _COUNTER, _INSTRUCTION, _NUMBER = 6, 10, 12, 13, 33
_CLEAN, _UNWRITTEN, _MISALIGNED, _CONFLICT = range(4)
_GRANULE = "LDS granule"


def _stores_to_lds(instruction: Instruction) -> bool:
    return instruction.unit == "lds" or instruction.loads_to_lds or "flat_" in instruction.opcode


class LdsRaces:
    def __init__(self, program: Program, batch: Batch, unwritten: set[Instruction]) -> None:
        self.program, self.unwritten = program, unwritten
        self.bits = granule_bits(program, _GRANULE, _stores_to_lds)
        self.stride = round_up(program.resources.lds_bytes + batch.launch.shared_bytes, 16)
        granules = len(batch.workgroups) * self.stride >> self.bits
        self.writes = np.zeros(granules, np.int64)  # the last write or atomic
        self.reads = np.zeros((batch.waves_per_workgroup, granules), np.int64)  # and atomics
        self.counts = np.zeros((4, 2, batch.size), np.int64)

    def issue(self, waves: Waves, counter: int) -> None:
        self.counts[ISSUED, counter, waves.rows] += 1

    def wait(self, waves: Waves, counter: int, allowed: int) -> None:
        issued, finished = self.counts[:2, counter]
        finished[waves.rows] = np.maximum(finished[waves.rows], issued[waves.rows] - allowed)

    def end(self, waves: Waves) -> None:
        self.counts[FINISHED][:, waves.rows] = self.counts[ISSUED][:, waves.rows]

    def barrier(self, rows: np.ndarray | slice) -> None:
        issued, finished = self.counts[:2, :, rows]
        self.counts[ISSUED_AT_BARRIER][:, rows] = issued
        self.counts[PUBLISHED][:, rows] = np.maximum(finished, issued - _MOST_IN_FLIGHT)

    def check(
        self, waves: Waves, instruction: Instruction, offsets: np.ndarray, width: int, kind: int
    ) -> None:
        if instruction.unit == "lds":
            kind = effective_kind(self.program, instruction, kind)
        label = kind << _KIND | instruction.loads_to_lds << _COUNTER
        label |= instruction.index << _INSTRUCTION
        outcome, row, lane, stamp = _check(
            offsets, waves.ids, width, label, self.bits, self.writes, self.reads, self.counts
        )
        if outcome == _UNWRITTEN:
            self.unwritten.add(instruction)
        elif outcome == _MISALIGNED:
            shrink_granule(self.program, _GRANULE, int(offsets[row, lane]) | width)
            raise RunAgain
        elif outcome == _CONFLICT:
            address = int(offsets[row, lane]) % self.stride
            raise self._fault(waves, instruction, kind, int(waves.ids[row]), lane, address, stamp)

    def _fault(
        self,
        waves: Waves,
        instruction: Instruction,
        kind: int,
        wave: int,
        lane: int,
        address: int,
        stamp: int,
    ) -> KernelFault:
        machine = waves.machine
        other_wave = wave - wave % len(self.reads) + (stamp >> _WAVE & 15)
        other_kind, counter = stamp >> _KIND & 3, stamp >> _COUNTER & 1
        other = self.program.module.instructions[stamp % (1 << _NUMBER) >> _INSTRUCTION]
        thread = machine.describe_thread(machine.grid_wave(other_wave), stamp % LANES)
        what = (
            f"{VERBS[kind]} LDS at byte {address}, which {thread} {PAST_TENSE[other_kind]} "
            f"at {other.place}"
        )
        hazard = hazard_name(other_kind, kind)
        number, counts = stamp >> _NUMBER, self.counts[:, counter, other_wave]
        if other_wave != wave and number > counts[ISSUED_AT_BARRIER]:
            advice = "Put __syncthreads() between the two."
            if hazard == "write after read":
                advice += (
                    " In a loop, the tile must be read by all before the next one replaces it."
                )
            elif hazard == "write after write":
                advice += " If only one thread should write here, check the index."
            what += f", with no barrier between them ({hazard})"
            return machine.fault("race", instruction, wave, lane, what, advice, other)
        wait = "s_waitcnt " + ("vmcnt" if counter == VM else "lgkmcnt")
        where = "this access" if other_wave == wave else "the barrier: s_barrier waits for nothing"
        what += f", and that may not have finished ({hazard})"
        advice = f"The earlier access needs an {wait} low enough to cover it, before {where}."
        return machine.fault("missing_wait", instruction, wave, lane, what, advice, other)


@numba.njit(cache=True)
def _check(
    offsets: np.ndarray,
    ids: np.ndarray,
    width: int,
    label: int,
    bits: int,
    writes: np.ndarray,
    reads: np.ndarray,
    counts: np.ndarray,
) -> tuple[int, int, int, int]:
    """Stamps every granule touched. Returns an outcome, its row and lane, and the other's stamp."""
    kind, counter, workgroup_waves = label >> _KIND & 3, label >> _COUNTER & 1, len(reads)
    outcome = _CLEAN
    for row in range(len(ids)):
        me = ids[row] % workgroup_waves
        wave_0 = ids[row] - me
        mine = label | me << _WAVE | counts[ISSUED, counter, ids[row]] << _NUMBER
        cleared = 0  # neighbouring granules mostly bear one stamp, apart from its lane
        for lane in range(LANES):
            offset = offsets[row, lane]
            if offset < 0:
                continue
            if kind != READ and (offset | width) & ((1 << bits) - 1):
                return _MISALIGNED, row, lane, 0
            for index in range(offset >> bits, ((offset + width - 1) >> bits) + 1):
                granule = np.uint64(index)
                last_write = writes[granule]
                if last_write == 0 and kind != WRITE:
                    outcome = _UNWRITTEN
                # A read can only clash with writes, but every wave may have made an atomic one.
                look_further = kind != READ or last_write >> _KIND & 3 == ATOMIC
                for source in range(workgroup_waves + 1 if look_further else 1):
                    stamp = reads[np.uint64(source - 1), granule] if source else last_write
                    if stamp == 0 or stamp >> _WAVE == cleared:
                        continue
                    other, its_counter = stamp >> _WAVE & 15, stamp >> _COUNTER & 1
                    if stamp >> _KIND & 3 != kind or kind == WRITE:
                        # A wave's own accesses keep their order, except direct-to-LDS loads.
                        needs = PUBLISHED if other != me else ISSUED
                        if other == me and its_counter > counter:
                            needs = FINISHED
                        if stamp >> _NUMBER > counts[needs, its_counter, wave_0 + other]:
                            return _CONFLICT, row, lane, stamp
                    cleared = stamp >> _WAVE
                if kind != READ:
                    writes[granule] = mine | lane
                if kind != WRITE:
                    reads[np.uint64(me), granule] = mine | lane
    return outcome, 0, 0, 0
