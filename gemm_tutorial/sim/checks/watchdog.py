"""Tells a kernel that will never end from one that is only long, and refuses one that is too long.

It goes by counted work, not by the clock, so a verdict is the same on every machine. The unit is
about a microsecond of simulation. Some instructions cost far more than their count, so processor
time is a backstop.
"""

import os
import time
from collections.abc import Callable

from ...errors import ArgumentError
from ..flow import Block
from ..instruction import Instruction

SECOND = 1_000_000
PATIENCE = "GEMM_TUTORIAL_PATIENCE"  # an environment variable that multiplies both limits
IDLE_LIMIT = 7 * SECOND
IDLE_LIMIT_CPU_SECONDS = 13
LAUNCH_LIMIT = 30 * 60 * SECOND
REPORT_EVERY = SECOND // 20

# By unit: the cost of running an instruction at all, and its further cost for each wave.
_COSTS = {
    "salu": (2.5, 0.0),
    "valu": (2.5, 0.03),
    "mfma": (9.0, 0.8),
    "lds": (12.0, 0.4),
    "vmem": (16.0, 0.3),
    "smem": (16.0, 0.0),
    "barrier": (8.0, 0.0),
    "wait": (1.0, 0.0),
}


def block_cost(block: Block, instructions: list[Instruction]) -> tuple[float, float]:
    """The cost of running these of the block's instructions: in all, and for each wave."""
    costs = [_COSTS.get(i.unit, (0.0, 0.0)) for i in (*instructions, block.instructions[-1])]
    return 6 + sum(fixed for fixed, _ in costs), 0.02 + sum(per_wave for _, per_wave in costs)


class Watchdog:
    def __init__(self, batches: int = 1, report: Callable[[], object] = lambda: None) -> None:
        patience = float(os.environ.get(PATIENCE, 1))
        self.idle_limit, self.launch_limit = IDLE_LIMIT * patience, LAUNCH_LIMIT * patience
        self.batches, self.batches_started, self.report = batches, 0, report
        self.work = self.work_at_progress = self.work_at_report = 0.0
        self.cpu_at_progress = time.thread_time()
        self.highest: dict[int, int] = {}

    def start_batch(self) -> None:
        self.batches_started += 1
        self.highest.clear()
        self.progressed()

    def progressed(self) -> None:
        """A wave ended or wrote somewhere new. A kernel can do either only so many times."""
        self.work_at_progress = self.work

    def reached(self, instruction: Instruction, address: int) -> None:
        """So it is with going further into a buffer than this instruction has been."""
        if address > self.highest.get(instruction.index, 0):
            self.highest[instruction.index] = address
            self.work_at_progress = self.work

    def spend(self, work: float) -> float:
        """Returns the work done since the last progress."""
        if self.work == self.work_at_progress:
            self.cpu_at_progress = time.thread_time()
        idle_cpu = (time.thread_time() - self.cpu_at_progress) / IDLE_LIMIT_CPU_SECONDS
        self.work += work
        if self.work - self.work_at_report > REPORT_EVERY:
            self.work_at_report = self.work
            self.report()
            if self.work * self.batches / self.batches_started > self.launch_limit:
                raise ArgumentError(
                    f"Simulating this launch would take over {self.launch_limit / SECOND / 60:.0f} "
                    "minutes, perhaps far longer. Check results at a small size, and use `time` "
                    "or `gt.benchmark` at this one: they predict from a few workgroups."
                )
        return max(self.work - self.work_at_progress, idle_cpu * IDLE_LIMIT)
