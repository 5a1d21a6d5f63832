"""The state of running waves.

Python is slow per operation and NumPy is quick per element, so the simulator runs many workgroups
side by side, a `Batch`, and gives each instruction all the waves that stand at it, a `Waves`:

    batch.vgpr[register, wave, lane]    v0 to v255, then a0 to a255
    batch.sgpr[wave, register]          s0 to s101, then VCC, M0, EXEC and SCC

Vector values are [wave, lane] arrays and scalar values are [wave, 1], so that they broadcast.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .chips import LANES
from .syntax import EXEC, SCALAR_REGISTERS, VECTOR_REGISTERS

if TYPE_CHECKING:
    from .launch import Launch
    from .machine import Machine


def mask_to_lanes(masks: np.ndarray) -> np.ndarray:
    """[wave, 1] 64-bit masks as [wave, lane] booleans."""
    packed = np.ascontiguousarray(masks).view(np.uint8)
    return np.unpackbits(packed, axis=1, bitorder="little").view(np.bool_)


def lanes_to_mask(lanes: np.ndarray) -> np.ndarray:
    return np.packbits(lanes, axis=1, bitorder="little").view(np.uint64)


class Batch:
    """The registers of some whole workgroups. A workgroup's waves are numbered consecutively."""

    def __init__(self, launch: Launch, workgroups: Sequence[int]) -> None:
        self.launch = launch
        self.workgroups = np.asarray(workgroups, np.int64)  # their flat ids in the grid
        self.waves_per_workgroup = launch.waves_per_workgroup
        self.size = len(workgroups) * self.waves_per_workgroup
        # An odd number of rows keeps one wave's registers in different sets of the host's cache.
        self.vgpr = np.zeros((VECTOR_REGISTERS, self.size | 1, LANES), np.uint32)
        self.sgpr = np.zeros((self.size, SCALAR_REGISTERS), np.uint32)
        self.sgpr_pairs = self.sgpr.view(np.uint64)


class Waves:
    """Those waves of a batch that are about to run the same instruction."""

    __slots__ = ("_active", "_all_active", "batch", "count", "ids", "machine", "rows")

    def __init__(self, machine: Machine, ids: np.ndarray) -> None:
        self.machine = machine
        self.batch: Batch = machine.batch
        self.ids = ids  # ascending
        self.count = len(ids)
        first, last = int(ids[0]), int(ids[-1])
        # Selects these waves from any array. A slice, when it can be, spares NumPy a copy.
        self.rows = slice(first, last + 1) if last - first + 1 == self.count else ids
        self._active: np.ndarray | None = None
        self._all_active = False

    def exec_changed(self) -> None:
        self._active = None

    @property
    def exec(self) -> np.ndarray:
        return self.batch.sgpr_pairs[self.rows, EXEC // 2 : EXEC // 2 + 1]

    @property
    def active(self) -> np.ndarray:
        """EXEC as [wave, lane] booleans."""
        if self._active is None:
            self._active = mask_to_lanes(self.exec)
            self._all_active = b"\0" not in self._active.tobytes()
        return self._active

    @property
    def all_active(self) -> bool:
        return self.active is not None and self._all_active

    def write_vgpr(self, register: int, values: np.ndarray) -> None:
        """Write 32-bit values to the active lanes."""
        registers = self.batch.vgpr
        if self.all_active:
            registers[register, self.rows] = values
        elif isinstance(self.rows, slice):
            np.copyto(registers[register, self.rows], values, "unsafe", self.active)
        else:
            old = registers[register, self.rows]
            registers[register, self.rows] = np.where(self.active, values, old)
