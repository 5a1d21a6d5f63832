"""A program as a table of numbers: what each instruction asks of the CU."""

import re
from dataclasses import dataclass

import numpy as np

from ..chips import LANES, Chip
from ..instruction import Instruction
from ..mfma import describe
from ..program import Program
from . import constants as c
from . import power

SCALAR, VECTOR, MATRIX, LDS, LOAD, STORE, SCALAR_LOAD, WAIT, BARRIER, PRIORITY, IDLE = range(11)

ROW = np.dtype(
    [
        ("kind", np.int32),
        ("issue", np.int32),  # cycles until its wave can go on
        ("matrix", np.int32),  # cycles of the matrix core
        ("bytes", np.int32),  # for the whole wave, to or from registers or LDS
        ("to_lds", np.int32),
        ("vmcnt", np.int32),  # -1 where a wait leaves that counter alone
        ("lgkmcnt", np.int32),
        ("priority", np.int32),
        ("flops", np.float64),
        ("energy", np.float64),  # see power.py
    ]
)


@dataclass(frozen=True)
class Code:
    instructions: list[Instruction]
    rows: np.ndarray  # of ROW, one for each instruction
    block_starts: np.ndarray  # block b is rows[block_starts[b] : block_starts[b + 1]]
    block_number: dict[int, int]  # by Block.start
    row_number: dict[int, int]  # by Instruction.index

    @property
    def block_of_row(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.block_number)), np.diff(self.block_starts))

    def by_block(self, per_row: np.ndarray) -> np.ndarray:
        return np.add.reduceat(per_row, self.block_starts[:-1])


def tabulate(program: Program, chip: Chip) -> Code:
    starts = sorted(program.blocks)
    instructions = program.instructions
    rows = np.zeros(len(instructions), ROW)
    rows["issue"] = c.ISSUE_CYCLES
    for row, instruction in zip(rows, instructions, strict=True):
        for name, value in _demands(instruction, chip).items():
            row[name] = value
    return Code(
        instructions,
        rows,
        np.cumsum([0] + [len(program.blocks[start].instructions) for start in starts]),
        {start: number for number, start in enumerate(starts)},
        {instruction.index: number for number, instruction in enumerate(instructions)},
    )


def _demands(instruction: Instruction, chip: Chip) -> dict[str, float]:
    opcode = instruction.opcode
    match instruction.unit:
        case "mfma":
            shape = describe(instruction)
            cycles = shape.cycles(chip)
            # These types use the vector ALU's own multipliers, so nothing overlaps them.
            exclusive = shape.dtype in ("fp32", "fp64")
            return {
                "kind": MATRIX,
                "issue": cycles if exclusive else c.ISSUE_CYCLES,
                "matrix": cycles,
                "flops": shape.flops,
                "energy": cycles * power.of_mfma(chip, shape.dtype, shape.m),
            }
        case "valu":
            slow = re.match("v_(exp|log|rcp|rsq|sqrt|sin|cos)_", opcode)
            cycles = c.TRANSCENDENTAL_CYCLES if slow else c.ISSUE_CYCLES
            flops = LANES * _flops_per_lane(opcode)
            energy = cycles * power.of_vector_alu(chip)
            return {"kind": VECTOR, "issue": cycles, "flops": flops, "energy": energy}
        case "lds":
            size = instruction.width * (2 if re.match("ds_(read|write)2", opcode) else 1)
            if instruction.stored_bytes:  # the address, then a dword at a time
                return {"kind": LDS, "issue": c.ISSUE_CYCLES * (1 + -(-size // 4))}
            return {"kind": LDS, "bytes": LANES * max(size, 4)}
        case "vmem":
            return {
                "kind": LOAD if "_load_" in opcode else STORE,
                "bytes": LANES * instruction.width,
                "to_lds": instruction.loads_to_lds,
            }
        case "smem":
            return {"kind": SCALAR_LOAD}
        case "wait":
            counts = {name: instruction.number(name, -1) for name in ("vmcnt", "lgkmcnt")}
            return {"kind": WAIT, **counts}
        case "barrier":
            return {"kind": BARRIER}
        case "other" if opcode == "s_setprio":
            return {"kind": PRIORITY, "priority": _immediate(instruction) & 3}
        case "other" if opcode == "s_nop":
            return {"kind": IDLE, "issue": c.ISSUE_CYCLES * (1 + _immediate(instruction))}
        case "other" if opcode == "s_sleep":
            return {"kind": IDLE, "issue": c.ISSUE_CYCLES + 64 * _immediate(instruction)}
    return {"kind": SCALAR}


def _immediate(instruction: Instruction) -> int:
    return int(instruction.text.split()[1], 0)


def _flops_per_lane(opcode: str) -> int:
    if found := re.match(r"v_dot(\d)", opcode):
        return 2 * int(found[1])
    if not (found := re.match(r"v_(pk_)?(fma|mac|mad|add|sub|mul)\w*_(f\d\d|mix)", opcode)):
        return 0
    return (2 if found[1] else 1) * (2 if found[2] in ("fma", "mac", "mad") else 1)
