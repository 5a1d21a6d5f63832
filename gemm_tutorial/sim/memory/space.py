"""What global memory, LDS and scratch have in common: moving bytes to and from registers."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numba
import numpy as np

from ..instruction import Instruction
from ..waves import Waves

READ, WRITE, ATOMIC = 0, 1, 2
VERBS = ("reads", "writes", "atomically updates")
CROWD = 32  # lanes of one atomic instruction that want the same place
NOWHERE = -1  # the offset of a lane that touches no memory: it loads zero and stores nothing


class Space(ABC):
    def __init__(self, size: int, fill: int = 0) -> None:
        padded = (size + 31) // 16 * 16  # a short load fetches a whole dword and masks it
        self.bytes = np.full(padded, fill, np.uint8) if fill else np.zeros(padded, np.uint8)
        # The dword that starts at each byte, since a kernel's accesses need not be aligned.
        self.dwords = np.ndarray(padded - 3, np.uint32, self.bytes, strides=(1,))

    @abstractmethod
    def locate(
        self,
        waves: Waves,
        instruction: Instruction,
        addresses: np.ndarray,
        active: np.ndarray,
        width: int,
        kind: int,
    ) -> np.ndarray:
        """Check and count an access of `width` bytes a lane. Returns [wave, lane] offsets."""

    def load(
        self, offsets: np.ndarray, active: np.ndarray, width: int, into: np.ndarray, ids: np.ndarray
    ) -> None:
        """Set into[dword, ids[row], lane] for the active lanes. Short values are zero-extended."""
        _load(self.dwords, offsets, active, (1 << 8 * min(width, 4)) - 1, into, ids)

    def fetch(self, offsets: np.ndarray, width: int) -> np.ndarray:
        """The values as a new [dword, row, lane] array."""
        values = np.empty((-(-width // 4), *offsets.shape), np.uint32)
        self.load(offsets, np.ones(offsets.shape, np.bool_), width, values, np.arange(len(offsets)))
        return values

    def store(self, offsets: np.ndarray, width: int, values: np.ndarray, ids: np.ndarray) -> None:
        _store(self.bytes, self.dwords, offsets, width, values, ids)

    def update(
        self, offsets: np.ndarray, operation: Callable[..., np.ndarray], *operands: np.ndarray
    ) -> np.ndarray:
        """Apply an atomic operation as if lane by lane, and return the value that each lane saw."""
        dtype = operands[0].dtype
        cells = self.bytes.view(dtype)
        places = offsets.ravel() // dtype.itemsize
        flat = [np.broadcast_to(operand, offsets.shape).ravel() for operand in operands]
        seen = np.zeros(places.size, dtype)
        waiting = np.flatnonzero(places >= 0)
        if isinstance(operation, np.ufunc):  # a running total serves a crowded place in one go
            wanted, counts = np.unique(places[waiting], return_counts=True)
            crowded = wanted[counts > CROWD]
            for place in crowded:
                lanes = np.flatnonzero(places == place)
                totals = operation.accumulate(np.append(cells[place], flat[0][lanes]), dtype=dtype)
                seen[lanes], cells[place] = totals[:-1], totals[-1]
            waiting = waiting[~np.isin(places[waiting], crowded)]
        while waiting.size:
            old = seen[waiting] = cells[places[waiting]]
            new = operation(old, *(operand[waiting] for operand in flat))
            # Any order is a valid one. Lanes that change nothing go first, then one for each place.
            changes = new.view(f"u{dtype.itemsize}") != old.view(f"u{dtype.itemsize}")
            waiting, new = waiting[changes], new[changes]
            changed, first = np.unique(places[waiting], return_index=True)
            cells[changed] = new[first]
            waiting = np.delete(waiting, first)
        return seen.reshape(offsets.shape)

    def accumulate(self, offsets: np.ndarray, operation: np.ufunc, operand: np.ndarray) -> None:
        """`update`, much sooner, for when no lane asks what it saw."""
        used = offsets >= 0
        places = offsets[used] // operand.itemsize
        operation.at(self.bytes.view(operand.dtype), places, operand[used])


@numba.njit(cache=True)
def _load(
    dwords: np.ndarray,
    offsets: np.ndarray,
    active: np.ndarray,
    mask: int,
    into: np.ndarray,
    ids: np.ndarray,
) -> None:
    for row in range(len(ids)):
        wave = np.uint64(ids[row])  # unsigned indices spare Numba its test for negative ones
        for dword in range(len(into)):
            for lane in range(offsets.shape[1]):
                offset = offsets[row, lane]
                if active[row, lane]:
                    value = dwords[np.uint64(offset + 4 * dword)] & mask if offset >= 0 else 0
                    into[dword, wave, lane] = value


@numba.njit(cache=True)
def _store(
    memory: np.ndarray,
    dwords: np.ndarray,
    offsets: np.ndarray,
    width: int,
    values: np.ndarray,
    ids: np.ndarray,
) -> None:
    for row in range(len(ids)):
        wave = np.uint64(ids[row])
        for lane in range(offsets.shape[1]):
            offset = offsets[row, lane]
            if offset >= 0 and width >= 4:
                for dword in range(width // 4):
                    dwords[np.uint64(offset + 4 * dword)] = values[dword, wave, lane]
            elif offset >= 0:
                memory[np.uint64(offset)] = values[0, wave, lane]
                if width == 2:
                    memory[np.uint64(offset + 1)] = values[0, wave, lane] >> 8
