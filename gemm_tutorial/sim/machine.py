"""Everything that one batch of workgroups runs on, and how its faults are worded."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from ..errors import FaultKind, KernelFault
from .checks.global_races import GlobalRaces
from .checks.lds_races import LdsRaces
from .checks.waits import Waits
from .checks.watchdog import Watchdog
from .chips import LANES
from .flow import Block
from .instruction import Instruction
from .memory.global_memory import ARGUMENTS, DISPATCH_PACKET, GlobalMemory
from .memory.on_chip import Lds, Scratch
from .program import Program
from .slicing import steering_instructions
from .startup import start_waves
from .waves import Batch

PRINTS_IN_FAULT = 8
DYNAMIC_STACK_BYTES = 4096  # for recursion and indirect calls, whose depth the compiler cannot know


class Observer:
    """Told of all that happens. `ids` number the waves of the batch; arrays are [wave, lane]."""

    def block(self, block: Block, ids: np.ndarray) -> bool:
        """Called before the block runs. Returns whether to be told of its memory accesses.

        A trace that declines saves the time of working the addresses out. They may then be wrong
        in later blocks too, so it should not ask again for the same waves.
        """
        return False

    def lds(
        self,
        instruction: Instruction,
        ids: np.ndarray,
        addresses: np.ndarray,
        active: np.ndarray,
        width: int,
        write: bool,
    ) -> None:
        """Called twice for ds_read2 and ds_write2, and after `memory` for a direct-to-LDS load."""

    def memory(
        self,
        instruction: Instruction,
        ids: np.ndarray,
        addresses: np.ndarray,
        active: np.ndarray,
        width: int,
    ) -> None:
        """Global memory. A scalar load has one lane."""


@dataclass(frozen=True)
class Checks:
    waits: Waits
    lds_races: LdsRaces
    global_races: GlobalRaces


_TITLES: dict[FaultKind, str] = {
    "out_of_bounds": "Out of bounds",
    "race": "Race",
    "missing_wait": "Missing wait",
    "hang": "Hang",
    "unsupported": "Not simulated",
    "gpu_fault": "Fault",
}


@dataclass(eq=False)
class Machine:
    program: Program
    batch: Batch
    memory: GlobalMemory
    observer: Observer
    watchdog: Watchdog
    printed: list[str]
    checks: Checks | None = None
    # A trace has no checks, and computes only some instructions' values: see `slicing`.
    needed: Container[int] | None = None
    watching: bool = True  # what the observer said of the block that is running
    addresses_stale: bool = False

    def __post_init__(self) -> None:
        resources, address_of = self.program.resources, self.memory.address_of
        self.print_arguments: dict[tuple[int, int], list[int]] = {}  # by wave and lane
        self.lds = Lds(self.batch, resources.lds_bytes + self.batch.launch.shared_bytes)
        self.scratch = Scratch(self.batch, scratch_bytes(self.program))
        start_waves(self.batch, self.program, address_of(ARGUMENTS), address_of(DISPATCH_PACKET))

    def computes(self, instruction: Instruction) -> bool:
        return self.needed is None or instruction.index in self.needed

    def watch(self, watching: bool) -> None:
        self.needed = steering_instructions(self.program, addresses=watching)
        self.watching = watching
        self.addresses_stale |= not watching

    def grid_wave(self, wave: int) -> int:
        """A wave's number in the whole grid, from its number in the batch."""
        slot, within = divmod(int(wave), self.batch.waves_per_workgroup)
        return int(self.batch.workgroups[slot]) * self.batch.waves_per_workgroup + within

    def describe_thread(self, grid_wave: int, lane: int) -> str:
        launch = self.batch.launch
        workgroup, wave = divmod(grid_wave, self.batch.waves_per_workgroup)
        thread = min(wave * LANES + int(lane), launch.threads_per_workgroup - 1)
        return (
            f"thread {_coordinates(thread, launch.block)} (wave {wave}) "
            f"of workgroup {_coordinates(workgroup, launch.grid)}"
        )

    def fault(
        self,
        kind: FaultKind,
        instruction: Instruction,
        wave: int,
        lane: int,
        what: str,
        advice: str,
        other: Instruction | None = None,
    ) -> KernelFault:
        """`what` finishes a sentence that starts with the thread."""
        thread = self.describe_thread(self.grid_wave(wave), lane)
        lines = [f"{_TITLES[kind]} at {instruction.place}: {thread} {what}."]
        for line in sorted({i.line for i in (instruction, other) if i and i.line}):
            lines.append(f"{line:>6} | {self.program.module.source_line(line).strip()}")
        lines.append(advice)
        if printed := "".join(self.printed[-PRINTS_IN_FAULT:]).rstrip():
            lines.append(f"The last that it printed:\n{printed}")
        message = "\n".join(lines)
        return KernelFault(kind, message, instruction.line, other.line if other else None)


def scratch_bytes(program: Program) -> int:
    return program.resources.scratch_bytes + DYNAMIC_STACK_BYTES * program.dynamic_stack


def _coordinates(index: int, shape: tuple[int, int, int]) -> str:
    axes = 3 if shape[2] > 1 else 2 if shape[1] > 1 else 1
    coordinates = tuple(map(int, np.unravel_index(index, shape[:axes], "F")))
    return str(coordinates[0] if axes == 1 else coordinates)
