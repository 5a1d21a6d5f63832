"""Reading and writing operands as typed arrays.

A reader gives [wave, lane] for a vector register, [wave, 1] for a scalar one and [1, 1] for a
constant. It may give a view of the register itself: compute every result before writing any.
"""

from collections.abc import Callable
from functools import lru_cache

import numba
import numpy as np

from ..chips import LANES
from ..flow import symbol_name
from ..syntax import EXEC, Operand
from ..waves import Waves, lanes_to_mask, mask_to_lanes
from .registry import Unsupported

Reader = Callable[[Waves], np.ndarray]
Writer = Callable[[Waves, np.ndarray], None]

_TYPES: list[np.dtype] = [np.dtype(f"{kind}{size}") for kind in "uif" for size in (2, 4, 8)]
U16, U32, U64, I16, I32, I64, F16, F32, F64 = _TYPES
MASK = np.dtype(np.bool_)  # one bit per lane, held in a pair of scalar registers

_UNSIGNED = {2: U16, 4: U32, 8: U64}
_FLOATING = {2: F16, 4: F32, 8: F64}


@lru_cache(maxsize=1 << 14)
def reader(operand: Operand, dtype: np.dtype) -> Reader:
    """16-bit types take a register's low half. `-x` and `|x|` act on the top bit."""
    if dtype == MASK:
        read_mask = reader(operand, U64)
        return lambda waves: mask_to_lanes(read_mask(waves))
    return with_signs(_plain_reader(operand, dtype), operand, dtype)


def with_signs(read: Reader, operand: Operand, dtype: np.dtype) -> Reader:
    if not (operand.negated or operand.absolute):
        return read
    bits = _UNSIGNED[dtype.itemsize]
    sign = bits.type(1 << 8 * dtype.itemsize - 1)
    keep, flip = ~(sign * operand.absolute), sign * operand.negated
    return lambda waves: (read(waves).view(bits) & keep ^ flip).view(dtype)


def _plain_reader(operand: Operand, dtype: np.dtype) -> Reader:
    index, size = operand.index, dtype.itemsize
    if operand.kind in ("integer", "float"):
        value = constant(operand, dtype)
        return lambda waves: value
    if size == 2:
        read_word = _plain_reader(operand, U32)
        return lambda waves: read_word(waves).astype(U16).view(dtype)
    if operand.kind == "symbol":
        return _symbol_reader(operand.text, dtype)
    if operand.kind == "vector" and size == 4:
        return lambda waves: waves.batch.vgpr[index, waves.rows].view(dtype)
    if operand.kind == "vector":
        return lambda waves: _read_pair(waves.batch.vgpr, index, waves.ids).view(dtype)
    if operand.kind == "scalar" and size == 4:
        column = slice(index, index + 1)
        return lambda waves: waves.batch.sgpr[waves.rows, column].view(dtype)
    if operand.kind == "scalar" and index % 2 == 0:
        pair = slice(index // 2, index // 2 + 1)
        return lambda waves: waves.batch.sgpr_pairs[waves.rows, pair].view(dtype)
    raise Unsupported(f"the operand {operand.text}")


def constant(operand: Operand, dtype: np.dtype) -> np.ndarray:
    size = dtype.itemsize
    if operand.kind == "float":
        return np.full((1, 1), operand.value, _FLOATING[size]).view(dtype)
    bits = int(operand.value)
    if dtype == F64 and 64 < bits < 1 << 32:
        bits <<= 32  # a literal has only 32 bits, which are a double's upper half
    return np.full((1, 1), bits % (1 << 8 * size), _UNSIGNED[size]).view(dtype)


def _symbol_reader(text: str, dtype: np.dtype) -> Reader:
    """Half of a symbol's address.

    The compiler adds such operands to the program counter. Here s_getpc gives zero and they give
    the whole address, which comes to the same sum. It asks for "+4" (low half) and "+12" (high
    half) to step over its own instructions, so only the rest of the addend counts.
    """
    high = "@hi" in text or text.endswith(">>32")
    name, addend = symbol_name(text), 0
    if "@rel32" in text:
        addend = int(text.partition("@hi" if high else "@lo")[2] or 0) - (12 if high else 4)
    elif "@gotpcrel32" in text:
        name += "@got"

    def read(waves: Waves) -> np.ndarray:
        address = waves.machine.memory.address_of(name) + addend
        return np.full((1, 1), address >> 32 if high else address & 0xFFFFFFFF, U32).view(dtype)

    return read


@lru_cache(maxsize=1 << 14)
def writer(operand: Operand, dtype: np.dtype) -> Writer:
    """Values must have this dtype. Only active lanes are written; 16 bits are zero-extended."""
    if dtype == MASK:
        write_mask = writer(operand, U64)
        return lambda waves, lanes: write_mask(waves, lanes_to_mask(lanes & waves.active))
    index, size = operand.index, dtype.itemsize
    if size == 2:
        write_word = writer(operand, U32)
        return lambda waves, values: write_word(waves, values.view(U16).astype(U32))
    if operand.kind == "vector" and size == 4:
        return lambda waves, values: waves.write_vgpr(index, values.view(U32))

    def write_vector_pair(waves: Waves, values: np.ndarray) -> None:
        if values.shape != (waves.count, LANES):
            values = np.broadcast_to(values, (waves.count, LANES)).copy()
        values = np.ascontiguousarray(values).view(U64)
        _write_pair(waves.batch.vgpr, index, waves.ids, waves.active, values)

    if operand.kind == "vector":
        return write_vector_pair
    if operand.kind != "scalar" or (size == 8 and index % 2):
        raise Unsupported(f"the destination {operand.text}")
    bits, changes_exec = _UNSIGNED[size], index in (EXEC, EXEC + 1)
    column = slice(index * 4 // size, index * 4 // size + 1)

    def write_scalar(waves: Waves, values: np.ndarray) -> None:
        registers = waves.batch.sgpr if size == 4 else waves.batch.sgpr_pairs
        registers[waves.rows, column] = values.view(bits)
        if changes_exec:
            waves.exec_changed()

    return write_scalar


def _read_pair(registers: np.ndarray, index: int, ids: np.ndarray) -> np.ndarray:
    values = np.empty((len(ids), LANES), U64)
    _join_halves(registers, index, ids, values)
    return values


@numba.njit(cache=True)
def _join_halves(registers: np.ndarray, index: int, ids: np.ndarray, values: np.ndarray) -> None:
    for row in range(len(ids)):
        wave = ids[row]
        for lane in range(LANES):
            high = np.uint64(registers[index + 1, wave, lane])
            values[row, lane] = registers[index, wave, lane] | high << np.uint64(32)


@numba.njit(cache=True)
def _write_pair(
    registers: np.ndarray, index: int, ids: np.ndarray, active: np.ndarray, values: np.ndarray
) -> None:
    for row in range(len(ids)):
        wave = ids[row]
        for half in range(2):
            for lane in range(LANES):
                if active[row, lane]:
                    registers[index + half, wave, lane] = values[row, lane] >> np.uint64(32 * half)
