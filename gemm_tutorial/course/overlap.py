"""An exercise in pipelining, judged by counting the loads that MFMAs hide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..devices.simulated import program_of
from ..gemm_kernel import GemmKernel
from ..problem import Shape
from ..sim.checks.waits import MAX_VMCNT, counts_in_vmcnt
from ..sim.flow import Block
from ..sim.machine import Observer
from ..sim.run import trace
from .exercise import Budget, Finding
from .kinds import GemmExercise


class _FirstWave(Observer):
    """Follows wave 0's instructions. An access stays in flight for as long as the waits allow."""

    def __init__(self) -> None:
        self.in_flight: list[int | None] = []  # oldest first: a load's number, or None for a store
        self.loads = 0
        self.hidden: set[int | None] = set()

    def block(self, block: Block, ids: np.ndarray) -> bool:
        for instruction in block.instructions if 0 in ids else ():
            if counts_in_vmcnt(instruction):
                is_load = instruction.loads_to_lds or not instruction.stored_bytes
                self.loads += is_load
                self.in_flight.append(self.loads if is_load else None)
            elif instruction.unit == "wait":
                finished = len(self.in_flight) - instruction.number("vmcnt", MAX_VMCNT)
                del self.in_flight[: max(finished, 0)]
            elif instruction.unit == "mfma":
                self.hidden.update(self.in_flight)
        return False


def hidden_percent(kernel: GemmKernel, shape: Shape) -> int:
    """How many in a hundred of a wave's loads have an MFMA between them and their wait."""
    launch = kernel.prepare([kernel.problem(shape).placeholders(kernel.kernel.device.target)])
    wave = _FirstWave()
    trace(program_of(kernel.kernel.binary), launch, [0], wave)
    return 100 * len(wave.hidden - {None}) // max(wave.loads, 1)


@dataclass(frozen=True, kw_only=True)
class OverlapExercise(GemmExercise):
    """Its first shape needs eight K steps or so, since nothing can hide the first step's loads."""

    overlap_advice: str

    def _judge(self, kernel: GemmKernel, shapes: Sequence[Any], what: str) -> Iterator[Finding]:
        right, *budgets = super()._judge(kernel, shapes, what)
        yield right
        if right.ok:
            overlap = Budget(
                "Loads with MFMAs to hide behind, %",
                lambda shape: hidden_percent(kernel, shape),
                at_least=75,
                advice=self.overlap_advice,
            )
            yield overlap.judge(shapes[0])
            yield from budgets
