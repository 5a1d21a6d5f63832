"""Turns a NumPy function into an instruction that does the same thing in every active lane.

    lanewise("v_add_u32", U32, (U32, U32), np.add)

says that v_add_u32 reads two unsigned words and writes their sum. The function is the instruction's
whole meaning. Operand decoding, EXEC and the modifiers that any instruction may carry are added
here, once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...instruction import Instruction
from ...waves import Waves
from ..operands import I64, Reader, Writer, reader, writer
from ..registry import BY_OPCODE, Step, Unsupported, allow_modifiers
from . import dpp, fields

Meaning = Callable[..., Any]


@dataclass(frozen=True)
class Operation:
    results: tuple[np.dtype, ...]
    sources: tuple[np.dtype, ...]
    meaning: Meaning
    accumulates: bool = False  # the destination is also the last source, as in v_fmac_f32
    saturates: bool = False  # `clamp` keeps an integer result from wrapping round
    keeps_other_half: bool = False  # a 16-bit result leaves the rest of its register alone

    def function(self, instruction: Instruction) -> Meaning:
        """The meaning, with the instruction's `clamp` applied."""
        meaning, result = self.meaning, self.results[0]
        if "clamp" not in instruction.modifiers:
            return meaning
        if result.kind == "f" and len(self.results) == 1:
            return lambda *values: clamp_to_unit(meaning(*values))
        if self.saturates:
            return lambda *values: saturate(meaning(*[v.astype(I64) for v in values]), result)
        raise Unsupported(f"the modifier clamp on {instruction.opcode}")

    def bind(self, instruction: Instruction) -> Step:
        operands = instruction.sources + (instruction.results if self.accumulates else ())
        if len(operands) != len(self.sources) or len(instruction.results) != len(self.results):
            raise Unsupported(f"{instruction.opcode} with {len(instruction.operands)} operands")
        reads = list(map(reader, operands, self.sources))
        writes = list(map(writer, instruction.results, self.results))
        function = self.function(instruction)

        if instruction.mnemonic.endswith("_dpp"):
            allow_modifiers(instruction, *dpp.MODIFIERS)
            shuffle = dpp.Shuffle(instruction)
            reads[0] = shuffle.reader(reads[0])
            return shuffle.guard(make_step(function, reads, writes))
        if instruction.mnemonic.endswith("_sdwa"):
            allow_modifiers(instruction, "clamp", "src0_sel", "src1_sel", "dst_sel", "dst_unused")
            fields.apply_sdwa(instruction, self.sources, reads, writes)
        elif self.keeps_other_half or "op_sel" in instruction.modifiers:
            allow_modifiers(instruction, "clamp", "op_sel")
            fields.apply_op_sel(instruction, self.sources, self.results[0], reads, writes)
        else:
            allow_modifiers(instruction, "clamp")
        return make_step(function, reads, writes)


# What each opcode means, so that a packed instruction can apply it to each half.
OPERATIONS: dict[str, Operation] = {}


def lanewise(
    opcodes: str,
    result: np.dtype | tuple[np.dtype, ...],
    sources: tuple[np.dtype, ...],
    meaning: Meaning,
    **traits: bool,
) -> None:
    results = result if isinstance(result, tuple) else (result,)
    operation = Operation(results, sources, meaning, **traits)
    for opcode in opcodes.split():
        OPERATIONS[opcode] = operation
        BY_OPCODE[opcode] = operation.bind


def make_step(function: Meaning, reads: Sequence[Reader], writes: Sequence[Writer]) -> Step:
    if len(writes) == 1:
        write = writes[0]
        return lambda waves: write(waves, function(*[read(waves) for read in reads]))

    def step(waves: Waves) -> None:
        for write, values in zip(writes, function(*[read(waves) for read in reads]), strict=True):
            write(waves, values)

    return step


def clamp_to_unit(values: np.ndarray) -> np.ndarray:
    """Into [0, 1]. A NaN becomes 0."""
    return np.where(values > 0, np.minimum(values, 1), 0)


def saturate(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    limits = np.iinfo(dtype)
    return np.clip(values, limits.min, limits.max).astype(dtype)


def bits_of(values: np.ndarray) -> np.ndarray:
    return values.view(f"u{values.itemsize}")
