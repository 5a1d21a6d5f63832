"""Vector ALU instructions: the same operation in every active lane."""

from collections.abc import Callable

import numpy as np

from ..instruction import Instruction
from ..waves import Waves
from .operands import U32, reader, writer
from .registry import BY_OPCODE, Step, allow_modifiers


def lanewise(
    opcodes: str, result: np.dtype, sources: tuple[np.dtype, ...], meaning: Callable[..., np.ndarray]
) -> None:
    def bind(instruction: Instruction) -> Step:
        allow_modifiers(instruction)
        reads = [reader(o, dtype) for o, dtype in zip(instruction.sources, sources, strict=True)]
        write = writer(instruction.results[0], result)

        def step(waves: Waves) -> None:
            write(waves, meaning(*[read(waves) for read in reads]))

        return step

    BY_OPCODE.update(dict.fromkeys(opcodes.split(), bind))


lanewise("v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32", U32, (U32,), lambda a: a)
lanewise("v_add_u32", U32, (U32, U32), np.add)
