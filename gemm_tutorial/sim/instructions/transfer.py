"""What a load, store or atomic does once its addresses are known, in any address space."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ..instruction import Instruction
from ..memory.space import ATOMIC, READ, WRITE, Space
from ..syntax import Operand
from ..waves import Waves
from .operands import F32, F64, I32, I64, U32, U64, reader, writer
from .registry import Step, Unsupported


class Target(NamedTuple):
    """Where some lanes of an instruction go. Most instructions have just one target."""

    space: Space
    addresses: np.ndarray  # [wave, lane]
    lanes: np.ndarray  # those whose registers take part
    in_range: np.ndarray  # those of them that reach memory; the rest load zero and store nothing
    width: int
    first_dword: int = 0  # of the data registers

    def locate(self, waves: Waves, instruction: Instruction, kind: int) -> np.ndarray:
        return self.space.locate(
            waves, instruction, self.addresses, self.in_range, self.width, kind
        )

    def registers(self, waves: Waves, first: int) -> np.ndarray:
        first += self.first_dword
        return waves.batch.vgpr[first : first + (self.width + 3) // 4]


Addressing = Callable[[Waves], Sequence[Target]]


def bind_load(instruction: Instruction, addressing: Addressing) -> Step:
    register, opcode = instruction.results[0].index, instruction.opcode
    signed = re.search("_(sbyte|sshort|i8|i16)", opcode) is not None
    unused_bits = 32 - 8 * instruction.width

    def step(waves: Waves) -> None:
        # Locate all before loading any: the result may overwrite the address.
        targets = addressing(waves)
        located = [target.locate(waves, instruction, READ) for target in targets]
        if not waves.machine.computes(instruction):
            return
        for target, offsets in zip(targets, located, strict=True):
            registers = target.registers(waves, register)
            if not signed and "_d16" not in opcode:
                target.space.load(offsets, target.lanes, target.width, registers, waves.ids)
                continue
            values, old = target.space.fetch(offsets, target.width)[0], registers[0, waves.rows]
            if signed:
                values = (values.view(I32) << unused_bits >> unused_bits).view(U32)
            if (
                "_d16" in opcode
            ):  # fills one half. With ECC on, as on these chips, the other is lost
                values = values << 16 if opcode.endswith("_hi") else values & 0xFFFF
            registers[0, waves.rows] = np.where(target.lanes, values, old)

    return step


def bind_store(instruction: Instruction, addressing: Addressing, data: Sequence[Operand]) -> Step:
    """`data` has one operand, or one for each target."""
    high_half = instruction.opcode.endswith("_d16_hi")

    def step(waves: Waves) -> None:
        for part, target in enumerate(addressing(waves)):
            offsets = target.locate(waves, instruction, WRITE)
            if not waves.machine.computes(instruction):
                continue
            if len(data) > 1:
                target = target._replace(first_dword=0)
            values = target.registers(waves, data[part % len(data)].index)
            target.space.store(
                offsets, target.width, values >> 16 if high_half else values, waves.ids
            )

    return step


def _add_pairs(half: type) -> Callable[..., np.ndarray]:
    return lambda old, a: (old.view(half) + a.view(half)).view(U32)


_ATOMICS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "rsub": lambda old, a: a - old,
    "min": np.fmin,
    "max": np.fmax,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "inc": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "dec": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
    "swap": lambda old, a: a,
    "cmpswap": lambda old, new, expected: np.where(old == expected, new, old),
    "cmpst": lambda old, expected, new: np.where(old == expected, new, old),
    "mskor": lambda old, mask, a: old & ~mask | a,
    "pk_add_f16": _add_pairs(np.float16),
    "pk_add_bf16": _add_pairs(ml_dtypes.bfloat16),
}


def bind_atomic(
    instruction: Instruction,
    addressing: Addressing,
    name: str,
    letter: str,
    data: Sequence[Operand],
) -> Step:
    """`letter` is the type's, as in the ISA's names: b, u, i or f."""
    if name not in _ATOMICS:
        raise Unsupported(f"the atomic operation {name}")
    operation, width = _ATOMICS[name], instruction.width
    dtype = {"i": (I32, I64), "f": (F32, F64)}.get(letter, (U32, U64))[width // 8]
    reads = [reader(operand, dtype) for operand in data]
    writes = [writer(operand, dtype) for operand in instruction.results]

    def step(waves: Waves) -> None:
        operands = [read(waves) for read in reads]
        seen = np.zeros(waves.active.shape, dtype)
        for target in addressing(waves):
            offsets = target.locate(waves, instruction, ATOMIC)
            for row, lane in np.argwhere((offsets >= 0) & (offsets % width != 0))[:1]:
                what = f"makes an atomic access that is not aligned to its {width} bytes"
                advice = "Check the pointer's cast and offset."
                raise waves.machine.fault(
                    "gpu_fault", instruction, waves.ids[row], lane, what, advice
                )
            if not waves.machine.computes(instruction):
                return
            if isinstance(operation, np.ufunc) and not writes:
                target.space.accumulate(offsets, operation, operands[0])
            else:
                seen = np.where(
                    target.lanes, target.space.update(offsets, operation, *operands), seen
                )
        for write in writes:
            write(waves, seen)

    return step
