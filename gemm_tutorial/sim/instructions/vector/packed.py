"""Instructions on several numbers in a register: pairs, mixed precision and dot products."""

from dataclasses import replace

import numpy as np

from ...instruction import Instruction
from ...syntax import Operand
from ...waves import Waves
from ..operands import F16, F32, I32, U32, Reader, reader, writer
from ..registry import Step, Unsupported, allow_modifiers, binds
from .compiled import widen
from .convert import BF16, pack
from .fields import extract, field_reader, field_writer, flags
from .lanewise import OPERATIONS, Operation, make_step

MODIFIERS = ("op_sel", "op_sel_hi", "neg_lo", "neg_hi")


def nth_register(operand: Operand, which: int) -> Operand:
    if operand.count:
        return replace(operand, index=operand.index + which, count=1)
    is_negative_integer = operand.kind == "integer" and operand.value < 0
    return replace(operand, kind="integer", value=-is_negative_integer) if which else operand


def half_reader(instruction: Instruction, place: int, dtype: np.dtype, high: bool) -> Reader:
    """One source of the low or the high result. op_sel and op_sel_hi say which half feeds each."""
    operand = instruction.sources[place]
    which = flags(instruction, "op_sel_hi" if high else "op_sel", default=high)[place]
    if flags(instruction, "neg_hi" if high else "neg_lo")[place]:
        operand = replace(operand, negated=True)
    if dtype.itemsize == 4:
        return reader(nth_register(operand, which), dtype)
    return field_reader(operand, dtype, 16 * which, 16)


@binds(r"v_pk_(?!mov)\w+")
def pair(instruction: Instruction) -> Step:
    """v_pk_add_f16 is v_add_f16 on each half of a register; v_pk_add_f32, on two registers."""
    allow_modifiers(instruction, *MODIFIERS, "clamp")
    if not (operation := OPERATIONS.get(instruction.opcode.replace("_pk", "", 1))):
        raise Unsupported(f"the instruction {instruction.opcode}")
    function, (destination,) = operation.function(instruction), instruction.results
    if operation.accumulates:
        instruction = replace(instruction, operands=(*instruction.operands, destination))
    low, high = (
        [
            half_reader(instruction, place, dtype, side)
            for place, dtype in enumerate(operation.sources)
        ]
        for side in (False, True)
    )
    write_low, write_high = (writer(nth_register(destination, n), U32) for n in (0, 1))

    def step(waves: Waves) -> None:
        first = function(*[read(waves) for read in low])
        second = function(*[read(waves) for read in high])
        if first.itemsize == 2:
            write_low(waves, pack(first, second))
        else:
            write_low(waves, first)
            write_high(waves, second)

    return step


@binds("v_pk_mov_b32")
def move_pair(instruction: Instruction) -> Step:
    """The low register comes from the first source and the high one from the second."""
    allow_modifiers(instruction, "op_sel", "op_sel_hi")
    reads = [half_reader(instruction, place, U32, high=False) for place in (0, 1)]
    writes = [writer(nth_register(instruction.results[0], n), U32) for n in (0, 1)]
    return make_step(lambda low, high: (low, high.copy()), reads, writes)


@binds("v_fma_mix(_f32|lo_f16|hi_f16)")
def mixed_fma(instruction: Instruction) -> Step:
    """A float FMA. Here op_sel_hi marks the sources that are halves, and op_sel the high ones."""
    allow_modifiers(instruction, "op_sel", "op_sel_hi", "clamp")

    def as_float(operand: Operand, is_half: int, high: int) -> Reader:
        if not is_half:
            return reader(operand, F32)
        read = field_reader(operand, F16, 16, 16) if high else reader(operand, F16)
        return lambda waves: widen(read(waves))

    is_half, high = flags(instruction, "op_sel_hi"), flags(instruction, "op_sel")
    reads = list(map(as_float, instruction.sources, is_half, high))
    function, destination = OPERATIONS["v_fma_f32"].function(instruction), instruction.results[0]
    if instruction.opcode.endswith("f32"):
        return make_step(function, reads, [writer(destination, F32)])
    write = field_writer(destination, 16 * ("mixhi" in instruction.opcode), 16)
    return make_step(lambda *values: function(*values).astype(F16), reads, [write])


@binds(r"v_dot2c?_f32_b?f16")
def float_dot(instruction: Instruction) -> Step:
    """Two products added to a float. A c in the name means that it adds to the destination."""
    allow_modifiers(instruction, *MODIFIERS)
    element = BF16 if instruction.opcode.endswith("bf16") else F16
    as_float = widen if element == F16 else lambda a: a.astype(F32)
    total = (*instruction.sources, *instruction.results)[2]
    total = replace(total, negated=total.negated != flags(instruction, "neg_lo")[2])
    reads = [half_reader(instruction, n, element, high) for high in (False, True) for n in (0, 1)]

    def dot(*values: np.ndarray) -> np.ndarray:
        a0, b0, a1, b1 = map(as_float, values[:4])
        return values[4] + a0 * b0 + a1 * b1

    return make_step(dot, [*reads, reader(total, F32)], [writer(instruction.results[0], F32)])


@binds(r"v_dot[248]c?_[iu]32_[iu]\d+")
def integer_dot(instruction: Instruction) -> Step:
    width, signed = int(instruction.opcode.rpartition("_")[2][1:]), "_i32" in instruction.opcode
    total_type = I32 if signed else U32

    def dot(a: np.ndarray, b: np.ndarray, total: np.ndarray) -> np.ndarray:
        a, b = a.astype(U32, copy=False), b.astype(U32, copy=False)
        for start in range(0, 32, width):
            total = total + extract(a, start, width, signed) * extract(b, start, width, signed)
        return total

    accumulates = "c_" in instruction.opcode
    sources = (U32, U32, total_type)
    return Operation((total_type,), sources, dot, accumulates, saturates=True).bind(instruction)
