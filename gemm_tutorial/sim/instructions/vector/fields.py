"""Operands that are a byte or a half of a register: SDWA's selects, and op_sel."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...instruction import Instruction
from ...syntax import Operand
from ...waves import Waves
from ..operands import I32, U32, Reader, Writer, reader, with_signs, writer
from ..registry import Unsupported

# Each field's first bit and width.
SDWA_FIELDS = {f"BYTE_{n}": (8 * n, 8) for n in range(4)}
SDWA_FIELDS |= {"WORD_0": (0, 16), "WORD_1": (16, 16), "DWORD": (0, 32)}


def word_reader(operand: Operand, element: np.dtype) -> Reader:
    """The whole register. A constant such as 1.0 is a 16-bit float only to 16-bit float code."""
    if operand.kind == "float" and element.itemsize == 2 and element.kind not in "iu":
        word = np.full((1, 1), operand.value, element).view(np.uint16).astype(U32)
        return lambda waves: word
    return reader(replace(operand, negated=False, absolute=False), U32)


def extract(words: np.ndarray, start: int, width: int, signed: bool = False) -> np.ndarray:
    if signed:
        return (words << 32 - start - width).view(I32) >> 32 - width
    return words >> start & (1 << width) - 1


def field_reader(operand: Operand, dtype: np.dtype, start: int, width: int) -> Reader:
    read_word, bits = word_reader(operand, dtype), np.dtype(f"u{dtype.itemsize}")

    def read(waves: Waves) -> np.ndarray:
        field = extract(read_word(waves), start, width, operand.sign_extended)
        return field.astype(bits, copy=False).view(dtype)

    return with_signs(read, operand, dtype)


def field_writer(operand: Operand, start: int, width: int, rest: str = "UNUSED_PRESERVE") -> Writer:
    """`rest` says what becomes of the register's other bits."""
    read, write, field = reader(operand, U32), writer(operand, U32), (1 << width) - 1

    def write_field(waves: Waves, values: np.ndarray) -> None:
        words = values.view(f"u{values.itemsize}").astype(U32, copy=False)
        placed = extract(words, 0, width, rest == "UNUSED_SEXT").view(U32) << start
        if rest == "UNUSED_PRESERVE":
            placed = placed | read(waves) & (field << start ^ 0xFFFFFFFF)
        write(waves, placed)

    return write_field


def flags(instruction: Instruction, modifier: str, default: int = 0) -> tuple[int, ...]:
    """A modifier such as op_sel:[0,1], with one flag for every operand and to spare."""
    given = instruction.modifiers.get(modifier, ())
    if not isinstance(given, tuple):
        raise Unsupported(f"{modifier}:{given}")
    return given + (default,) * 4


def apply_sdwa(
    instruction: Instruction,
    sources: Sequence[np.dtype],
    reads: list[Reader],
    writes: list[Writer],
) -> None:
    """Swap in readers and writers for the fields that the instruction selects."""

    def selected(modifier: str) -> tuple[int, int] | None:
        name = str(instruction.modifiers.get(modifier, "DWORD"))
        if name not in SDWA_FIELDS:
            raise Unsupported(f"{modifier}:{name}")
        return None if name == "DWORD" else SDWA_FIELDS[name]

    for place, operand in enumerate(instruction.sources[:2]):
        if field := selected(f"src{place}_sel"):
            reads[place] = field_reader(operand, sources[place], *field)
    if field := selected("dst_sel"):
        rest = str(instruction.modifiers.get("dst_unused", "UNUSED_PRESERVE"))
        writes[0] = field_writer(instruction.results[0], *field, rest)


def apply_op_sel(
    instruction: Instruction,
    sources: Sequence[np.dtype],
    result: np.dtype,
    reads: list[Reader],
    writes: list[Writer],
) -> None:
    """op_sel has a flag for each source and then the result: 1 means the register's high half."""
    high = flags(instruction, "op_sel")
    for place, operand in enumerate(instruction.sources):
        if high[place]:
            reads[place] = field_reader(operand, sources[place], 16, 16)
    if result.itemsize == 2:
        writes[0] = field_writer(instruction.results[0], 16 * high[len(sources)], 16)
