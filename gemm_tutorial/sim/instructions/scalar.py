"""Scalar ALU instructions: one value per wave."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..instruction import SCC_BIT, Instruction
from ..syntax import EXEC, M0, SCC, scalar_register
from ..waves import Waves, lanes_to_mask, mask_to_lanes
from .operands import I16, I32, I64, U16, U32, U64, constant, reader, writer
from .registry import BY_OPCODE, Step, binds

Meaning = Callable[..., Any]

_read_scc = reader(scalar_register(SCC), U32)
_EXEC = scalar_register(EXEC, 2)


def _write_scc(waves: Waves, flags: np.ndarray) -> None:
    waves.batch.sgpr[waves.rows, SCC : SCC + 1] = flags


def scalar(
    opcode: str,
    result: np.dtype,
    sources: tuple[np.dtype, ...],
    meaning: Meaning,
    scc: Meaning = lambda result, *sources: result != 0,
) -> None:
    """`meaning` takes the old result (if read), the sources, and then SCC (if read).

    `scc` takes the result and the same. It is used if the opcode sets SCC at all.
    """

    def bind(instruction: Instruction) -> Step:
        operands = instruction.operands[-len(sources) :]
        reads = [reader(operand, dtype) for operand, dtype in zip(operands, sources, strict=True)]
        if instruction.reads & SCC_BIT:
            reads.append(_read_scc)
        write, sets_scc = writer(instruction.results[0], result), instruction.writes & SCC_BIT

        def step(waves: Waves) -> None:
            values = [read(waves) for read in reads]
            value = meaning(*values).astype(result, copy=False)
            if sets_scc:
                _write_scc(waves, scc(value, *values))
            write(waves, value)

        return step

    BY_OPCODE[opcode] = bind


def _added_overflows(total: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a ^ total) & (b ^ total) < 0


def _bits(a: np.ndarray) -> np.ndarray:
    """[wave, bit], lowest bit first."""
    return mask_to_lanes(a)


def _first_set(bits: np.ndarray) -> np.ndarray:
    return np.where(bits.any(axis=1), bits.argmax(axis=1), -1)[:, None]


def _shift(count: np.ndarray, like: np.ndarray) -> np.ndarray:
    return (count & 8 * like.itemsize - 1).astype(like.dtype, copy=False)


def _extract_field(a: np.ndarray, field: np.ndarray) -> np.ndarray:
    """Bits 22:16 of `field` give the width, and its low bits the start. Signed types extend."""
    size = 8 * a.itemsize
    width = np.minimum(field >> 16 & 127, size).astype(a.dtype)
    return np.where(width == 0, 0, a >> _shift(field, a) << size - width >> size - width)


def _reverse(a: np.ndarray) -> np.ndarray:
    return np.packbits(_bits(a)[:, ::-1], axis=1, bitorder="little").view(a.dtype)


scalar("s_add_u32", U32, (U32, U32), np.add, lambda total, a, b: total < a)
scalar("s_sub_u32", U32, (U32, U32), np.subtract, lambda _, a, b: a < b)
scalar("s_add_i32", I32, (I32, I32), np.add, _added_overflows)
scalar("s_sub_i32", I32, (I32, I32), np.subtract, lambda rest, a, b: _added_overflows(a, rest, b))
scalar(
    "s_addc_u32",
    U32,
    (U32, U32),
    lambda a, b, carry: a + b + carry,
    lambda _, a, b, carry: a.astype(U64) + b + carry >> 32,
)
scalar(
    "s_subb_u32",
    U32,
    (U32, U32),
    lambda a, b, borrow: a - b - borrow,
    lambda _, a, b, borrow: a < b.astype(U64) + borrow,
)
scalar("s_mul_i32", I32, (I32, I32), np.multiply)
scalar("s_mul_hi_u32", U32, (U32, U32), lambda a, b: a.astype(U64) * b >> 32)
scalar("s_mul_hi_i32", I32, (I32, I32), lambda a, b: a.astype(I64) * b >> 32)
scalar("s_abs_i32", I32, (I32,), np.abs)
scalar("s_absdiff_i32", I32, (I32, I32), lambda a, b: np.abs(a - b))
scalar("s_sext_i32_i8", I32, (I32,), lambda a: a << 24 >> 24)
scalar("s_sext_i32_i16", I32, (I32,), lambda a: a << 16 >> 16)
scalar("s_movk_i32", I32, (I16,), lambda k: k)
scalar("s_cmovk_i32", I32, (I32, I16), lambda old, k, scc: np.where(scc, k, old))
scalar("s_addk_i32", I32, (I32, I16), np.add, _added_overflows)
scalar("s_mulk_i32", I32, (I32, I16), np.multiply)
scalar("s_pack_ll_b32_b16", U32, (U32, U32), lambda a, b: a & 0xFFFF | b << 16)
scalar("s_pack_lh_b32_b16", U32, (U32, U32), lambda a, b: a & 0xFFFF | b & 0xFFFF0000)
scalar("s_pack_hh_b32_b16", U32, (U32, U32), lambda a, b: a >> 16 | b & 0xFFFF0000)
scalar("s_bitreplicate_b64_b32", U64, (U32,), lambda a: lanes_to_mask(_bits(a).repeat(2, axis=1)))

for _name, _type in (("i32", I32), ("u32", U32)):
    scalar(f"s_min_{_name}", _type, (_type, _type), np.minimum, lambda _, a, b: a < b)
    scalar(f"s_max_{_name}", _type, (_type, _type), np.maximum, lambda _, a, b: a > b)

for _count in (1, 2, 3, 4):
    scalar(
        f"s_lshl{_count}_add_u32",
        U32,
        (U32, U32),
        lambda a, b, count=_count: (a << count) + b,
        lambda _, a, b, count=_count: (a.astype(U64) << count) + b >> 32 != 0,
    )

_LOGIC: dict[str, Meaning] = {
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "andn1": lambda a, b: ~a & b,
    "andn2": lambda a, b: a & ~b,
    "orn1": lambda a, b: ~a | b,
    "orn2": lambda a, b: a | ~b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
}


def _define_for_width(size: int, bits: np.dtype, signed: np.dtype) -> None:
    one = np.ones((1, 1), bits)
    for name, meaning in _LOGIC.items():
        scalar(f"s_{name}_b{size}", bits, (bits, bits), meaning)
    scalar(f"s_mov_b{size}", bits, (bits,), lambda a: a)
    scalar(f"s_cmov_b{size}", bits, (bits, bits), lambda old, a, scc: np.where(scc, a, old))
    scalar(f"s_cselect_b{size}", bits, (bits, bits), lambda a, b, scc: np.where(scc, a, b))
    scalar(f"s_not_b{size}", bits, (bits,), np.invert)
    scalar(f"s_brev_b{size}", bits, (bits,), _reverse)
    scalar(f"s_lshl_b{size}", bits, (bits, U32), lambda a, n: a << _shift(n, a))
    scalar(f"s_lshr_b{size}", bits, (bits, U32), lambda a, n: a >> _shift(n, a))
    scalar(f"s_ashr_i{size}", signed, (signed, U32), lambda a, n: a >> _shift(n, a))
    scalar(f"s_bfe_u{size}", bits, (bits, U32), _extract_field)
    scalar(f"s_bfe_i{size}", signed, (signed, U32), _extract_field)
    scalar(
        f"s_bfm_b{size}",
        bits,
        (U32, U32),
        lambda n, at: (one << _shift(n, one)) - 1 << _shift(at, one),
    )
    scalar(f"s_bitset0_b{size}", bits, (bits, U32), lambda old, n: old & ~(one << _shift(n, one)))
    scalar(f"s_bitset1_b{size}", bits, (bits, U32), lambda old, n: old | one << _shift(n, one))
    scalar(f"s_bcnt0_i32_b{size}", I32, (bits,), lambda a: np.bitwise_count(~a))
    scalar(f"s_bcnt1_i32_b{size}", I32, (bits,), np.bitwise_count)
    scalar(f"s_ff0_i32_b{size}", I32, (bits,), lambda a: _first_set(_bits(~a)))
    scalar(f"s_ff1_i32_b{size}", I32, (bits,), lambda a: _first_set(_bits(a)))
    scalar(f"s_flbit_i32_b{size}", I32, (bits,), lambda a: _first_set(_bits(a)[:, ::-1]))
    scalar(
        "s_flbit_i32" if size == 32 else "s_flbit_i32_i64",
        I32,
        (signed,),
        lambda a: _first_set(_bits(a ^ a >> size - 1)[:, ::-1]),
    )


_define_for_width(32, U32, I32)
_define_for_width(64, U64, I64)


@binds(f"s_({'|'.join(_LOGIC)})_(save|wr)exec_b64")
def _change_exec(instruction: Instruction) -> Step:
    """How an `if` begins: narrow EXEC, and keep the old mask to restore it from."""
    meaning, saves = _LOGIC[instruction.opcode.split("_")[1]], "save" in instruction.opcode
    read, write = reader(instruction.sources[0], U64), writer(instruction.results[0], U64)
    write_exec = writer(_EXEC, U64)

    def step(waves: Waves) -> None:
        old = waves.exec.copy()
        new = meaning(read(waves), old)
        write(waves, old if saves else new)
        write_exec(waves, new)
        _write_scc(waves, new != 0)

    return step


@binds(r"s_cmpk?_(eq|lg|gt|ge|lt|le)_[iu](32|64)")
def _compare(instruction: Instruction) -> Step:
    _, family, relation, type_name = instruction.opcode.split("_")
    dtype = {"i32": I32, "u32": U32, "u64": U64}[type_name]
    holds = getattr(operator, "ne" if relation == "lg" else relation)
    left, right = instruction.operands
    read_left = reader(left, dtype)
    if family == "cmpk":  # a 16-bit constant, extended according to the type
        value = constant(right, I16 if dtype == I32 else U16).astype(dtype)
        return lambda waves: _write_scc(waves, holds(read_left(waves), value))
    read_right = reader(right, dtype)
    return lambda waves: _write_scc(waves, holds(read_left(waves), read_right(waves)))


@binds(r"s_bitcmp[01]_b(32|64)")
def _test_bit(instruction: Instruction) -> Step:
    wanted = int(instruction.opcode[len("s_bitcmp")])
    read = reader(instruction.operands[0], U32 if instruction.opcode.endswith("32") else U64)
    read_position = reader(instruction.operands[1], U32)

    def step(waves: Waves) -> None:
        value = read(waves)
        _write_scc(waves, value >> _shift(read_position(waves), value) & 1 == wanted)

    return step


@binds(r"s_movrel[sd]_b(32|64)")
def _move_relative(instruction: Instruction) -> Step:
    """M0 is added to the number of the source (s) or destination (d) register."""
    result, source = instruction.operands
    indexes_source = instruction.opcode.startswith("s_movrels")
    read_source = reader(source, U32 if result.count == 1 else U64)

    def step(waves: Waves) -> None:
        registers, ids = waves.batch.sgpr, waves.ids[:, None]
        first = (source if indexes_source else result).index + registers[ids, M0]
        moving = np.minimum(first + np.arange(result.count), M0 - 1)
        if indexes_source:
            registers[ids, result.index + np.arange(result.count)] = registers[ids, moving]
        else:
            registers[ids, moving] = np.ascontiguousarray(read_source(waves)).view(U32)

    return step
