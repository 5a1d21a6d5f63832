"""Finds a register that is used before the s_waitcnt that completes its load.

The simulator's loads land at once, so this keeps the books that the hardware would: for each
wave, the operations still in flight. What a block does to those books depends on nothing else, so
each pair of state and block is worked out once.
"""

from typing import NamedTuple

import numpy as np

from ..flow import Block
from ..instruction import Instruction
from ..program import Program
from ..waves import Waves

# A wave stalls when a counter is full, so anything older has finished. Clang relies on that.
MAX_VMCNT, MAX_LGKMCNT = 63, 15

Queue = tuple[Instruction | None, ...]  # oldest first; None for one that writes no register


class InFlight(NamedTuple):
    vector: Queue = ()  # counted by vmcnt, finishing in order
    lds: Queue = ()  # counted by lgkmcnt, finishing in order
    scalar: frozenset[Instruction] = frozenset()  # also lgkmcnt, but in any order

    def registers(self) -> int:
        bits = 0
        for load in (*self.vector, *self.lds, *self.scalar):
            bits |= load.writes if load else 0
        return bits


def counts_in_vmcnt(instruction: Instruction) -> bool:
    return instruction.unit == "vmem"


def counts_in_lgkmcnt(instruction: Instruction) -> bool:
    """In order, that is: scalar loads count too, but only a wait for zero says anything of them."""
    return instruction.unit == "lds" or instruction.opcode.startswith("flat_")


def _newest(queue: Queue, count: int) -> Queue:
    kept = queue[max(len(queue) - count, 0) :]
    # Stores older than every load change nothing. Dropping them lets more states be equal.
    return next((kept[i:] for i, entry in enumerate(kept) if entry), ())


class Waits:
    def __init__(self, program: Program, waves: int) -> None:
        self.states: list[InFlight] = program.memo.setdefault("wait states", [InFlight()])
        self.numbers: dict[InFlight, int] = program.memo.setdefault("wait numbers", {InFlight(): 0})
        self.after: dict[tuple[int, int], int] = program.memo.setdefault("wait steps", {})
        self.state_of = np.zeros(waves, np.int64)

    def check(self, waves: Waves, block: Block) -> None:
        before = self.state_of[waves.rows].tolist()
        after = {}
        for state in dict.fromkeys(before):
            key = state, block.start
            if key not in self.after:
                result = _run(self.states[state], block, waves, before.index(state))
                if result not in self.numbers:
                    self.numbers[result] = len(self.states)
                    self.states.append(result)
                self.after[key] = self.numbers[result]
            after[state] = self.after[key]
        self.state_of[waves.rows] = after[state] if len(after) == 1 else [after[s] for s in before]


def _run(state: InFlight, block: Block, waves: Waves, row: int) -> InFlight:
    pending = state.registers()
    for instruction in block.instructions:
        if instruction.unit == "wait":
            lgkm = instruction.number("lgkmcnt", MAX_LGKMCNT)
            state = InFlight(
                _newest(state.vector, instruction.number("vmcnt", MAX_VMCNT)),
                _newest(state.lds, lgkm),
                state.scalar if lgkm else frozenset(),
            )
            pending = state.registers()
            continue
        if pending and pending & (instruction.reads | instruction.writes):
            _refuse_early_use(state, instruction, waves, row)
        vector, lds, scalar = state
        entry = instruction if instruction.result_count else None
        if counts_in_vmcnt(instruction):
            vector = _newest((*vector, entry), MAX_VMCNT)
        if counts_in_lgkmcnt(instruction):
            lds = _newest((*lds, entry), MAX_LGKMCNT)
        if instruction.unit == "smem":
            scalar |= {instruction}
        if instruction.unit in ("vmem", "lds", "smem"):
            state = InFlight(vector, lds, scalar)
            pending |= instruction.writes  # too many, if a full counter let one go: no harm
    return state


def _refuse_early_use(state: InFlight, use: Instruction, waves: Waves, row: int) -> None:
    queues = (
        ("vmcnt", state.vector),
        ("lgkmcnt", state.lds),
        ("lgkmcnt", sorted(state.scalar, key=lambda load: load.index)),
    )
    for counter, queue in queues:
        for younger, load in enumerate(reversed(queue)):
            if load is None or not load.writes & (use.reads | use.writes):
                continue
            # A later load on the same counter lands later, so it may name the same register.
            if use.unit == load.unit != "smem" and not load.writes & use.source_bits:
                continue
            count = 0 if load.unit == "smem" else younger
            raise waves.machine.fault(
                "missing_wait",
                use,
                waves.ids[row],
                int(waves.active[row].argmax()),
                f"uses {load.results[0].text} in `{use.text}` while `{load.text}` from "
                f"{load.place} may still be loading it",
                f"Put s_waitcnt {counter}({count}) or stricter before the use. The compiler adds "
                "no waits for loads in inline assembly, and may move a use above a wait that does "
                'not name the value as a "+v" operand.',
                load,
            )
