"""LDS, of which each workgroup has its own, and scratch, of which each lane has its own."""

import numba
import numpy as np

from ..chips import LANES
from ..instruction import Instruction
from ..occupancy import round_up
from ..waves import Batch, Waves
from .space import NOWHERE, READ, VERBS, Space

# A GPU hands over whatever the last kernel left. These bytes read as NaN, so reliance shows.
LEFTOVERS = 0xFF


class _PerOwner(Space):
    """`size` bytes for each run of `lanes_per_owner` lanes."""

    name: str
    advice: str

    def __init__(self, batch: Batch, size: int, lanes_per_owner: int) -> None:
        self.size, self.stride = size, round_up(size, 16)
        super().__init__(self.stride * batch.size * LANES // lanes_per_owner, LEFTOVERS)
        owners = np.arange(batch.size * LANES).reshape(-1, LANES) // lanes_per_owner
        self.starts = owners * self.stride

    def locate(
        self,
        waves: Waves,
        instruction: Instruction,
        addresses: np.ndarray,
        active: np.ndarray,
        width: int,
        kind: int,
    ) -> np.ndarray:
        offsets = np.empty(addresses.shape, np.int64)
        stray = _locate(addresses, active, self.size - width, self.starts, waves.ids, offsets)
        if stray >= 0 and waves.machine.addresses_stale:
            offsets[:] = NOWHERE
        elif stray >= 0:
            row, lane = divmod(stray, LANES)
            address = int(addresses[row, lane].astype(np.int32))
            what = (
                f"{VERBS[kind]} {width} bytes at byte offset {address} of {self.name}, "
                f"which has {self.size} bytes"
            )
            raise waves.machine.fault(
                "out_of_bounds", instruction, waves.ids[row], lane, what, self.advice
            )
        return offsets


class Scratch(_PerOwner):
    name = "its scratch memory (local arrays and the stack)"
    advice = "Compare the index with the local array's size."

    def __init__(self, batch: Batch, size: int) -> None:
        super().__init__(batch, size, 1)


class Lds(_PerOwner):
    name = "LDS"
    advice = (
        "Compare the index with the __shared__ array's size, or with the launch's shared_bytes."
    )

    def __init__(self, batch: Batch, size: int) -> None:
        super().__init__(batch, size, batch.waves_per_workgroup * LANES)

    def locate(
        self,
        waves: Waves,
        instruction: Instruction,
        addresses: np.ndarray,
        active: np.ndarray,
        width: int,
        kind: int,
    ) -> np.ndarray:
        machine = waves.machine
        offsets = super().locate(waves, instruction, addresses, active, width, kind)
        if machine.watching:
            machine.observer.lds(instruction, waves.ids, addresses, active, width, kind != READ)
        if machine.checks:
            machine.checks.lds_races.check(waves, instruction, offsets, width, kind)
        return offsets


@numba.njit(cache=True)
def _locate(
    addresses: np.ndarray,
    active: np.ndarray,
    last: int,
    starts: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
) -> int:
    """Fills `offsets`. Returns the first lane out of bounds, or -1."""
    for row in range(len(ids)):
        wave = np.uint64(ids[row])
        for lane in range(LANES):
            address = addresses[row, lane]
            if active[row, lane] and (address < 0 or address > last):
                return row * LANES + lane
            offsets[row, lane] = starts[wave, lane] + address if active[row, lane] else NOWHERE
    return -1
