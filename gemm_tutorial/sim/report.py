"""The launch report: the learner's profiler. Everything in it is counted, not estimated."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .launch import Dim3
from .occupancy import Occupancy, Resources


@dataclass(frozen=True)
class Counts:
    """Events summed over all waves. An instruction counts once per wave that runs it."""

    instructions: int = 0
    mfmas: int = 0
    barriers: int = 0
    lds_reads: int = 0
    lds_read_cycles: int = 0
    lds_read_conflict_cycles: int = 0  # the part of lds_read_cycles that bank conflicts added
    lds_writes: int = 0
    lds_write_cycles: int = 0
    lds_write_conflict_cycles: int = 0
    global_loads: int = 0
    global_load_bytes: int = 0  # that lanes asked for
    global_stores: int = 0
    global_store_bytes: int = 0
    global_bytes_used: int = 0  # by loads and stores; lanes that share an address count once
    global_bytes_moved: int = 0  # in the whole cache lines that each instruction touched

    @classmethod
    def total(cls, parts: Iterable["Counts"]) -> "Counts":
        return cls(*map(sum, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def lds_conflict_cycles(self) -> int:
        return self.lds_read_conflict_cycles + self.lds_write_conflict_cycles

    @property
    def lds_read_degree(self) -> float:
        """1 when reads have no conflicts, 4 when they are four-way on average."""
        return _degree(self.lds_read_cycles, self.lds_read_conflict_cycles)

    @property
    def lds_write_degree(self) -> float:
        return _degree(self.lds_write_cycles, self.lds_write_conflict_cycles)

    @property
    def global_efficiency(self) -> float:
        """The share of the bytes moved that some lane wanted."""
        return self.global_bytes_used / self.global_bytes_moved if self.global_bytes_moved else 1.0


def _degree(cycles: int, conflict_cycles: int) -> float:
    return cycles / (cycles - conflict_cycles) if cycles else 1.0


@dataclass(frozen=True)
class Access:
    """The addresses of one memory instruction, when each wave of workgroup 0 first ran it."""

    space: str  # "lds" or "global"
    write: bool
    buffer: str  # the argument's name, or "LDS"
    element_bytes: int  # of that buffer's type; 1 for LDS
    bytes_per_lane: int
    offsets: np.ndarray  # [wave, lane] bytes from the buffer's start; -1 where the lane was off


@dataclass(frozen=True)
class InstructionReport:
    text: str
    line: int | None  # in the learner's source: the call site, if the instruction is from a header
    counts: Counts
    accesses: tuple[Access, ...] = ()  # two for ds_read2, ds_write2 and direct-to-LDS loads

    @property
    def mnemonic(self) -> str:
        return self.text.split()[0]


@dataclass(frozen=True)
class LineReport:
    line: int | None
    source: str
    counts: Counts
    instructions: tuple[InstructionReport, ...]


@dataclass(frozen=True, repr=False)
class LaunchReport:
    kernel: str
    chip: str
    grid: Dim3
    block: Dim3
    resources: Resources
    lds_bytes: int  # static and dynamic
    occupancy: Occupancy
    counts: Counts
    lines: tuple[LineReport, ...]  # in source order
    instructions: tuple[InstructionReport, ...]  # in program order
    unwritten_lds_lines: tuple[int | None, ...]  # where LDS was read that nothing had written
    printed: str  # by printf

    def __repr__(self) -> str:
        from .report_text import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from .report_text import as_html

        return as_html(self)

    def listing(self) -> str:
        """Each source line with its assembly beneath it, and the counts of both."""
        from .report_text import as_listing

        return as_listing(self)
