"""What is ordered before what in global memory: barriers, and fences paired with atomics."""

import numpy as np

from ..instruction import Instruction
from ..program import Program
from ..waves import Batch, Waves

NOW, LAST_BARRIER, LAST_FENCE = range(3)


def is_fence(instruction: Instruction) -> bool:
    """A fence wider than the workgroup shows as a cache write-back or invalidation."""
    return instruction.opcode.startswith(("buffer_wb", "buffer_inv"))


def can_hand_over(program: Program) -> bool:
    return any(map(is_fence, program.memory_instructions))


class Handovers:
    def __init__(self, program: Program, grid_waves: int) -> None:
        self.grid_waves = grid_waves  # 0 for a kernel with no fences, which needs no vector clocks
        self.left_at: dict[int, np.ndarray] = {}  # by an atomic's offset, what its users knew
        # On gfx90a a release is only a wait, which the compiler also emits for other reasons.
        self.releases_show = program.module.arch != "gfx90a"

    def start(self, batch: Batch, first_wave: int) -> None:
        self.first_wave, self.workgroup_waves = first_wave, batch.waves_per_workgroup
        self.clocks = np.zeros((3, batch.size), np.int64)
        self.clocks[:LAST_FENCE] = 1
        # known[wave, other]: what grid wave `other` did before this time is ordered before `wave`.
        self.known = np.zeros((batch.size, self.grid_waves), np.int32)
        # The part of that which it learnt before a cache invalidation, and so can read plainly.
        self.visible = np.zeros_like(self.known)
        self.learnt: set[int] = set()  # workgroups with news to share at their next barrier

    def _workgroup(self, wave: int) -> slice:
        first = wave - wave % self.workgroup_waves
        return slice(first, first + self.workgroup_waves)

    def barrier(self, rows: np.ndarray | slice) -> None:
        self.clocks[:LAST_FENCE, rows] = self.clocks[NOW, rows] + 1
        if self.learnt:
            for first in self.learnt.intersection(np.arange(len(self.known))[rows].tolist()):
                workgroup = self._workgroup(first)
                for clocks in (self.known, self.visible):  # a workgroup shares one cache
                    clocks[workgroup] = clocks[workgroup].max(axis=0)
                self.learnt.remove(first)

    def fence(self, instruction: Instruction, ids: np.ndarray) -> None:
        if "inv" in instruction.opcode:
            self.visible[ids] = self.known[ids]
            self.learnt.update((ids - ids % self.workgroup_waves).tolist())
        else:
            self._release(ids)

    def _release(self, ids: np.ndarray) -> None:
        self.clocks[NOW].reshape(-1, self.workgroup_waves)[ids // self.workgroup_waves] += 1
        self.clocks[LAST_FENCE, ids] = self.clocks[NOW, ids]

    def meet(self, waves: Waves, instruction: Instruction, offsets: np.ndarray) -> None:
        """An atomic: learn what earlier users of the place knew and, after a fence, add to it."""
        if not self.grid_waves:
            return
        stores = bool(instruction.stored_bytes)
        if stores and not self.releases_show:
            self._release(waves.ids)
        for wave, row in zip(waves.ids.tolist(), offsets.tolist(), strict=True):
            places, workgroup = {offset for offset in row if offset >= 0}, self._workgroup(wave)
            if instruction.result_count:
                for place in places & self.left_at.keys():
                    np.maximum(self.known[wave], self.left_at[place], out=self.known[wave])
                    self.learnt.add(workgroup.start)
            if stores and places and self.clocks[LAST_FENCE, wave]:
                news = self.known[wave].copy()
                news[self.first_wave :][workgroup] = self.clocks[LAST_BARRIER, wave]
                news[self.first_wave + wave] = self.clocks[LAST_BARRIER:, wave].max()
                for place in places:
                    earlier = self.left_at.get(place) if "_atomic_" in instruction.opcode else None
                    self.left_at[place] = news if earlier is None else np.maximum(earlier, news)
