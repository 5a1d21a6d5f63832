"""MFMA: gather each wave's operands into matrices, multiply them, and add to the accumulators.

Products are exact and sums are rounded to nearest in the accumulator's type. The hardware aligns
and truncates inside a sum, so its last bit can differ.
"""

from collections.abc import Callable
from functools import cache

import ml_dtypes
import numba
import numpy as np

from ..chips import LANES
from ..instruction import Instruction
from ..mfma import Mfma, describe, input_layout, output_layout
from ..syntax import Operand
from ..waves import Waves
from .operands import F32, F64, I32, U32, constant, reader
from .registry import Step, Unsupported, allow_modifiers, binds

_LANE = np.arange(LANES)
# blgp: the lane that each lane takes its B from.
_B_LANES = [_LANE, _LANE % 32, _LANE % 32 + 32, (_LANE + 16) % LANES]
_B_LANES += [_LANE % 16 + 16 * quarter for quarter in range(4)]

_FORMATS = {
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "int8": np.int8,
    "fp8": ml_dtypes.float8_e4m3fn,
    "bf8": ml_dtypes.float8_e5m2,
    "fp6": ml_dtypes.float6_e2m3fn,
    "bf6": ml_dtypes.float6_e3m2fn,
    "fp4": ml_dtypes.float4_e2m1fn,
}
_GFX942_FORMATS = {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz}


@cache
def _value_table(dtype: str, arch: str) -> np.ndarray:
    """The value of every bit pattern of a type of up to 16 bits."""
    format_ = (_FORMATS | _GFX942_FORMATS if arch == "gfx942" else _FORMATS)[dtype]
    bits = 8 if dtype == "int8" else ml_dtypes.finfo(format_).bits
    values = np.arange(1 << bits, dtype=np.uint16 if bits == 16 else np.uint8).view(format_)
    table = values.astype(F32)
    if arch == "gfx90a" and bits == 16:  # its matrix core flushes denormal inputs
        table[np.abs(table) < float(ml_dtypes.finfo(format_).smallest_normal)] = 0
    return table


@numba.njit(cache=True)
def _unpack(
    registers: np.ndarray,
    ids: np.ndarray,
    bits: int,
    table: np.ndarray,
    places: np.ndarray,
    matrices: np.ndarray,
) -> None:
    """matrices[row, places[element, lane]] = the value of that element of that lane."""
    mask = np.uint64(len(table) - 1)
    for row in range(len(ids)):
        wave = np.uint64(ids[row])
        for element in range(len(places)):
            register, shift = np.uint64(element * bits // 32), np.uint64(element * bits % 32)
            straddles = shift + bits > 32  # only six-bit elements do
            for lane in range(LANES):
                word = np.uint64(registers[register, wave, lane])
                if straddles:
                    word |= np.uint64(registers[register + np.uint64(1), wave, lane]) << np.uint64(
                        32
                    )
                matrices[row, places[element, lane]] = table[word >> shift & mask]


@cache
def _row_order(mfma: Mfma) -> np.ndarray:
    """Where to put each row of A so that the product comes out in the registers' order."""
    if mfma.blocks > 1:
        return np.arange(mfma.m)
    return np.argsort(output_layout(mfma)[:: mfma.n, :, 1].T.ravel())


@cache
def _places(mfma: Mfma, is_a: bool) -> np.ndarray:
    """[element, lane] -> the index in A[block, row, k] or in B[block, k, column], flattened."""
    block, index, k = input_layout(mfma, mfma.dtype if is_a else mfma.b_dtype).T
    within = _row_order(mfma)[index] * mfma.k + k if is_a else k * mfma.n + index
    return np.ascontiguousarray(block * mfma.m * mfma.k + within, np.uint32)


def _registers(waves: Waves, operand: Operand) -> np.ndarray:
    return waves.batch.vgpr[operand.index : operand.index + operand.count]


def _wide_values(registers: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """[register, wave, lane] bits as [element, wave, lane] values of 32 or 64 bits."""
    if dtype == F64:
        return (registers[::2] | registers[1::2].astype(np.uint64) << 32).view(F64)
    return registers.view(dtype)


def _matrix_reader(
    mfma: Mfma, operand: Operand, is_a: bool, lanes: np.ndarray | None
) -> Callable[[Waves], np.ndarray]:
    dtype, places = mfma.dtype if is_a else mfma.b_dtype, _places(mfma, is_a)
    shape = (-1, mfma.blocks, mfma.m, mfma.k) if is_a else (-1, mfma.blocks, mfma.k, mfma.n)
    if operand.kind != "vector":
        raise Unsupported("a constant as A or B")

    def read(waves: Waves) -> np.ndarray:
        registers, ids = _registers(waves, operand), waves.ids
        if lanes is not None:
            registers, ids = registers[:, waves.rows].take(lanes, axis=2), np.arange(waves.count)
        if dtype in _FORMATS:
            table = _value_table(dtype, waves.machine.program.module.arch)
            matrices = np.empty((waves.count, places.size), F32)
            _unpack(registers, ids, len(table).bit_length() - 1, table, places, matrices)
        else:
            words = registers[:, ids] & np.uint32(0xFFFFE000 if dtype == "xf32" else 0xFFFFFFFF)
            matrices = np.empty((waves.count, places.size), F64)
            matrices[:, places] = _wide_values(words, F64 if dtype == "fp64" else F32).swapaxes(
                0, 1
            )
        return matrices.reshape(shape)

    return read


def _scale_reader(
    instruction: Instruction, mfma: Mfma, which: int
) -> Callable[[Waves], np.ndarray]:
    """A power of two for each row and 32 of K, as [wave, 1, k, row]. op_sel picks its byte."""
    read = reader(instruction.operands[4 + which], U32)
    low, high = (instruction.modifiers.get(name, (0, 0)) for name in ("op_sel", "op_sel_hi"))
    assert isinstance(low, tuple) and isinstance(high, tuple)
    shift = 8 * (low[which] + 2 * high[which])
    rows = np.argsort(_row_order(mfma)) if which == 0 else np.arange(mfma.n)

    def scales(waves: Waves) -> np.ndarray:
        exponents = np.broadcast_to(read(waves) >> shift, (waves.count, LANES)).astype(np.uint8)
        powers = exponents.view(ml_dtypes.float8_e8m0fnu).astype(F64)
        return powers.reshape(waves.count, 1, -1, mfma.m)[..., rows].repeat(32, axis=2)

    return scales


@binds(r"v_mfma_(scale_)?[fi]\d+_\w+")
def _mfma(instruction: Instruction) -> Step:
    allow_modifiers(instruction, "cbsz", "abid", "blgp", "neg", "op_sel", "op_sel_hi")
    mfma = describe(instruction)
    d, a, b, c = instruction.operands[:4]
    a_lanes = b_lanes = None
    if "f8f6f4" not in instruction.opcode and mfma.dtype != "fp64":
        if sharing := instruction.number("cbsz"):  # each 2^cbsz blocks use the A of block abid
            block = (_LANE // mfma.m >> sharing << sharing) + instruction.number("abid")
            a_lanes = block * mfma.m + _LANE % mfma.m
        if pattern := instruction.number("blgp"):
            b_lanes = _B_LANES[pattern]
    read_a, read_b = _matrix_reader(mfma, a, True, a_lanes), _matrix_reader(mfma, b, False, b_lanes)
    scales = [_scale_reader(instruction, mfma, i) for i in range(len(instruction.operands) - 4)]
    negate = instruction.modifiers.get("neg", (0, 0, 0))
    assert isinstance(negate, tuple)
    dtype = {"int8": I32, "fp64": F64}.get(mfma.dtype, F32)
    initial = None if c.kind == "vector" else constant(c, dtype)
    order = None
    if mfma.blocks > 1:
        order = np.ravel_multi_index(output_layout(mfma).T, (mfma.blocks, mfma.m, mfma.n))

    def step(waves: Waves) -> None:  # every lane takes part, whatever EXEC says
        left, right = read_a(waves), read_b(waves)
        if scales:
            left, right = left * scales[0](waves).swapaxes(2, 3), right * scales[1](waves)
        product = left @ right
        if order is not None:
            product = product.reshape(waves.count, -1)[:, order]
        product = product.reshape(waves.count, -1, LANES).swapaxes(0, 1)
        old = (
            _wide_values(_registers(waves, c)[:, waves.rows], dtype) if initial is None else initial
        )
        result = _registers(waves, d)
        if dtype == F64:
            total = (-1) ** (negate[0] + negate[1]) * product + (-1) ** negate[2] * old
            result[::2, waves.rows] = total.view(np.uint64)
            result[1::2, waves.rows] = total.view(np.uint64) >> 32
        elif dtype == F32 and isinstance(waves.rows, slice):
            np.add(old, product, out=result[:, waves.rows].view(F32))
        else:
            total = old + (product.astype(I32) if dtype == I32 else product)
            result[:, waves.rows] = total.astype(dtype, copy=False).view(U32)

    return step
