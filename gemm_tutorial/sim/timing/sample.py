"""Watching a few workgroups run: the path of each wave, and what its memory instructions cost.

Paths are followed to the end. Addresses cost far more to work out, so they are followed for the
first few trips of each loop, and the replay takes those trips' costs in turn for all the rest.
"""

from collections import Counter, defaultdict

import numpy as np

from ..banks import lds_cycles
from ..chips import LANES, Chip
from ..flow import Block
from ..instruction import Instruction
from ..launch import Launch
from ..machine import Observer
from ..program import Program
from ..run import trace
from . import code as kinds
from .caches import COSTS, CYCLES, L2_BYTES, WAITS_FOR_L2, Caches
from .code import Code
from .constants import L1_BYTES_PER_CYCLE, L2_LINE_BYTES

TRIPS = 4  # of each loop; more if it takes longer to walk through a cache line
PASSES = 2  # through code round a loop that was cut short, such as a persistent kernel's tiles
_LDS_WORKGROUPS = 4  # LDS addresses seldom depend on the workgroup, so a few are enough


class Paths(Observer):
    """The blocks that each wave of some workgroups ran."""

    def __init__(self, code: Code, workgroups: np.ndarray, launch: Launch) -> None:
        self.code = code
        self.workgroups = workgroups
        self.size = -(-launch.threads_per_workgroup // LANES)
        self._parties: dict[bytes, int] = {}  # each set of waves that ran a block together
        self._log: list[tuple[int, int]] = []  # party, block

    def follow(self, program: Program, launch: Launch) -> None:
        self.touched = trace(program, launch, self.workgroups.tolist(), self)
        self._party, self._block = np.array(self._log).T
        self._members = [np.frombuffer(ids, np.int32) for ids in self._parties]

    @property
    def steps(self) -> int:
        return len(self._log)

    def block(self, block: Block, ids: np.ndarray) -> bool:
        party = self._parties.setdefault(ids.astype(np.int32).tobytes(), len(self._parties))
        self._log.append((party, self.code.block_number[block.start]))
        return False

    def runs(self) -> np.ndarray:
        """[workgroup, block]: how often its waves ran it, in all."""
        shape = len(self._members), len(self.code.block_number)
        by_party = np.zeros(shape)
        np.add.at(by_party, (self._party, self._block), 1)
        waves = [np.bincount(ids // self.size, None, len(self.workgroups)) for ids in self._members]
        return np.array(waves, float).T @ by_party

    def of(self, position: int) -> list[np.ndarray]:
        """The path of each wave of workgroups[position]."""
        first = position * self.size
        present = np.zeros((self.size, len(self._members)), bool)
        for party, ids in enumerate(self._members):
            low, high = ids.searchsorted([first, first + self.size])
            present[ids[low:high] - first, party] = True
        return [self._block[wave[self._party]] for wave in present]


class Sample(Paths):
    """Paths, and the cost of each LDS and memory instruction.

    `cus` places each workgroup on a CU of one XCD. Those at -1 are left out of the caches.
    """

    def __init__(
        self, code: Code, workgroups: np.ndarray, launch: Launch, chip: Chip, cus: np.ndarray
    ) -> None:
        super().__init__(code, workgroups, launch)
        self._cu_of_wave = np.repeat(cus, self.size)
        self._caches = Caches(chip, cus.max() + 1)
        self._costs: dict[int, list[np.ndarray]] = defaultdict(list)  # by row
        self._chip = chip
        self._last_lds: tuple[Instruction, int] | None = None
        self._last_address: dict[int, int] = {}
        self._uses_memory = code.by_block(np.isin(code.rows["kind"], (kinds.LOAD, kinds.STORE)))
        self._sampled: Counter[int] = Counter()  # runs of each block, in all
        self._streak: Counter[int] = Counter()  # and since sampling last resumed
        self._sampling, self._skipped_memory, self._trips, self._passes = True, False, TRIPS, TRIPS

    def block(self, block: Block, ids: np.ndarray) -> bool:
        super().block(block, ids)
        number = self._log[-1][1]
        if self._sampling:
            self._sampling = self._streak[number] < self._trips
        elif self._sampled[number] < self._passes:
            self._sampling, self._trips = True, TRIPS
            self._streak.clear()
            if self._skipped_memory:  # what was skipped would have pushed everything else out
                self._caches.flush()
                self._skipped_memory = False
        if self._sampling:
            self._streak[number] += 1
            self._sampled[number] += 1
            self._caches.step += 1
        elif self._uses_memory[number]:
            self._skipped_memory, self._passes = True, PASSES
        return self._sampling

    def lds(
        self,
        instruction: Instruction,
        ids: np.ndarray,
        addresses: np.ndarray,
        active: np.ndarray,
        width: int,
        write: bool,
    ) -> None:
        if instruction.unit != "lds":  # a load straight to LDS, which cannot conflict
            return
        runs = self._costs[self.code.row_number[instruction.index]]
        if self._last_lds != (instruction, self._caches.step):  # else ds_read2's second half
            runs.append(np.zeros(COSTS))
        self._last_lds = instruction, self._caches.step
        some = slice(_LDS_WORKGROUPS * self.size)
        cycles = lds_cycles(addresses[some], active[some], width, self._chip.banking(width, write))
        runs[-1][CYCLES] += cycles.sum() / len(cycles)

    def memory(
        self,
        instruction: Instruction,
        ids: np.ndarray,
        addresses: np.ndarray,
        active: np.ndarray,
        width: int,
    ) -> None:
        if instruction.unit != "vmem":
            return
        row = self.code.row_number[instruction.index]
        store = self.code.rows["kind"][row] == kinds.STORE
        cus = self._cu_of_wave[ids]
        costs = self._caches.access(cus, addresses, active, width, bool(store))
        if costs is not None:
            self._costs[row].append(costs)
        address = int(addresses[0, 0])
        if stride := abs(address - self._last_address.get(row, address)):
            self._trips = max(self._trips, L2_LINE_BYTES // stride)
        self._last_address[row] = address

    def costs(self) -> tuple[np.ndarray, np.ndarray]:
        """The costs of each row's sampled runs, end to end, and where each row's begin."""
        rows = self.code.rows
        # Scratch, and whatever only other workgroups run, is taken to be coalesced and in L2.
        usual = np.zeros((len(rows), COSTS))
        usual[:, CYCLES] = np.where(rows["kind"] == kinds.LDS, 2, 0)
        memory = np.isin(rows["kind"], (kinds.LOAD, kinds.STORE))
        usual[memory, CYCLES] = np.maximum(rows["bytes"][memory] / L1_BYTES_PER_CYCLE, 4)
        usual[memory, L2_BYTES], usual[memory, WAITS_FOR_L2] = rows["bytes"][memory], 1
        runs = [self._costs.get(row) or [usual[row]] for row in range(len(rows))]
        costs = np.array([run for row in runs for run in row])
        return costs, np.cumsum([0, *map(len, runs)])
