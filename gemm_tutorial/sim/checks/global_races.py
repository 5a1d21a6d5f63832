"""Finds races in global memory, between the waves of a workgroup and between workgroups.

Each workgroup has a clock that ticks at its barriers and fences, and each access is stamped with
it. Within a workgroup, what came before the last barrier is ordered. Between workgroups nothing
is, unless one fenced and then used an atomic that the other went on to read: `Handovers` follows
those with vector clocks.
"""

import numba
import numpy as np

from ..chips import LANES
from ..instruction import Instruction
from ..memory.global_memory import GlobalMemory
from ..memory.space import ATOMIC, READ, VERBS, WRITE
from ..program import Program
from ..waves import Batch, Waves
from .handovers import Handovers, can_hand_over
from .shadow import (
    PAST_TENSE,
    RunAgain,
    effective_kind,
    granule_bits,
    hazard_name,
    shrink_granule,
)

# A stamp, from the low bits: lane, wave in the grid, kind, instruction among the sites, time.
_WAVE, _KIND, _SITE, _TIME = 6, 29, 31, 44
MAX_WAVES = 1 << _KIND - _WAVE
_LAST_SITE, _LAST_TIME = (1 << _TIME - _SITE) - 1, (1 << 63 - _TIME) - 1
_CLEAN, _FRESH, _MISALIGNED, _CONFLICT = range(4)
_GRANULE, _READS_MATTER = "global granule", "reads what it writes"


def _stores_to_global(instruction: Instruction) -> bool:
    return (
        instruction.opcode.startswith(("global", "buffer", "flat")) and not instruction.loads_to_lds
    )


class GlobalRaces:
    """Lasts for the whole launch, since workgroups of different batches can race too."""

    def __init__(self, program: Program, memory: GlobalMemory, grid_waves: int) -> None:
        self.program, self.memory = program, memory
        self.bits = granule_bits(program, _GRANULE, _stores_to_global)
        # Most kernels read their inputs and write their outputs, and then reads cannot race.
        self.stamps_reads = bool(program.memo.get(_READS_MATTER))
        # For each granule: the last write and one not ordered before it, then the same for reads.
        slots = 4 if self.stamps_reads else 2
        self.stamps = np.zeros((slots, memory.writable_bytes >> self.bits), np.int64)
        self.sites = program.memory_instructions
        self.site_of = {i.index: min(site, _LAST_SITE) for site, i in enumerate(self.sites)}
        self.handovers = Handovers(program, grid_waves if can_hand_over(program) else 0)

    def start(self, batch: Batch) -> None:
        self.first_wave = int(batch.workgroups[0]) * batch.waves_per_workgroup
        self.handovers.start(batch, self.first_wave)

    def finish_batch(self) -> None:
        read, written = self.memory.touched[READ], self.memory.touched[WRITE:].any(axis=0)
        if not self.stamps_reads and (read & written).any():
            self.program.memo[_READS_MATTER] = True
            raise RunAgain

    def check(
        self,
        waves: Waves,
        instruction: Instruction,
        addresses: np.ndarray,
        offsets: np.ndarray,
        width: int,
        kind: int,
    ) -> None:
        if kind == READ and not self.stamps_reads:
            return
        handovers, stores = self.handovers, kind != READ
        kind = effective_kind(self.program, instruction, kind)
        if kind == ATOMIC and not stores and self.program.module.arch == "gfx90a":
            # Its atomic stores look like plain ones, so a load that meets one proves nothing.
            handovers.meet(waves, instruction, offsets)
            return
        outcome, row, lane, stamp = _check(
            offsets,
            waves.ids,
            width,
            kind << _KIND | self.site_of[instruction.index] << _SITE,
            stores,
            self.bits,
            self.stamps,
            self.first_wave,
            waves.batch.waves_per_workgroup,
            handovers.clocks,
            handovers.visible if kind == READ else handovers.known,
        )
        if outcome == _FRESH:
            waves.machine.watchdog.progressed()
        elif outcome == _MISALIGNED:
            shrink_granule(self.program, _GRANULE, int(offsets[row, lane]) | width)
            raise RunAgain
        elif outcome == _CONFLICT:
            machine, wave = waves.machine, int(waves.ids[row])
            other_wave, other_kind = stamp % (1 << _KIND) >> _WAVE, stamp >> _KIND & 3
            other = self.sites[stamp >> _SITE & _LAST_SITE]
            what = (
                f"{VERBS[kind]} {self.memory.describe(int(addresses[row, lane]))}, which "
                f"{machine.describe_thread(other_wave, stamp % LANES)} {PAST_TENSE[other_kind]} at "
                f"{other.place}, with nothing to order them ({hazard_name(other_kind, kind)})"
            )
            size = waves.batch.waves_per_workgroup
            advice = "Give each element to one thread, or use an atomic. " + (
                "Within a workgroup, __syncthreads() between the two also orders them."
                if other_wave // size == machine.grid_wave(wave) // size
                else "A barrier does not reach across workgroups: that takes a second launch, or "
                "an atomic with __threadfence() before it in the writer and after it in the reader."
            )
            raise machine.fault("race", instruction, wave, lane, what, advice, other)
        if kind == ATOMIC or (stores and self.program.module.arch == "gfx90a"):
            handovers.meet(waves, instruction, offsets)


@numba.njit(cache=True)
def _check(
    offsets: np.ndarray,
    ids: np.ndarray,
    width: int,
    label: int,
    stores: bool,
    bits: int,
    stamps: np.ndarray,
    first_wave: int,
    workgroup_waves: int,
    clocks: np.ndarray,
    known: np.ndarray,
) -> tuple[int, int, int, int]:
    """Stamps every granule touched. Returns an outcome, its row and lane, and the other's stamp."""
    kind, own_slot, outcome = label >> _KIND & 3, 0 if stores else 2, _CLEAN
    for row in range(len(ids)):
        wave = ids[row]
        me = first_wave + wave
        wave_0 = me - me % workgroup_waves
        now, last_barrier = clocks[0, wave], clocks[1, wave]
        mine = label | me << _WAVE | min(now, _LAST_TIME) << _TIME
        for lane in range(offsets.shape[1]):
            offset = offsets[row, lane]
            if offset < 0 or offset >> bits >= stamps.shape[1]:
                continue
            if stores and (offset | width) & ((1 << bits) - 1):
                return _MISALIGNED, row, lane, 0
            for index in range(offset >> bits, ((offset + width - 1) >> bits) + 1):
                granule = np.uint64(index)
                if stores and stamps[0, granule] == 0:
                    outcome = _FRESH
                for slot in range(len(stamps)):
                    if stamps[slot & 2, granule] == 0 or stamps[slot, granule] == 0:
                        continue
                    stamp = stamps[slot, granule]
                    other, time = (stamp & (MAX_WAVES << _WAVE) - 1) >> _WAVE, stamp >> _TIME
                    near = wave_0 <= other < wave_0 + workgroup_waves
                    if other == me or (near and time < last_barrier):
                        continue
                    # The atomic that hands a wave's work over is itself part of that work.
                    was_atomic = stamp >> _KIND & 3 == ATOMIC
                    if known.shape[1] and time < known[wave, other] + was_atomic:
                        continue
                    both_atomic = kind == ATOMIC and was_atomic
                    if (stores or slot < 2) and not both_atomic:
                        return _CONFLICT, row, lane, stamp
                    # Keep one access that this one does not stand for, from afar if possible.
                    if slot == own_slot and (not near or stamps[slot + 1, granule] == 0):
                        stamps[slot + 1, granule] = stamp
                stamps[own_slot, granule] = mine | lane
    return outcome, 0, 0, 0
