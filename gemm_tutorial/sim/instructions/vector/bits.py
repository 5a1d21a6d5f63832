"""Moves, logic, shifts and bit fields."""

from dataclasses import replace

import numpy as np

from ...instruction import Instruction
from ..operands import I16, I32, I64, MASK, U16, U32, U64
from ..registry import BY_OPCODE, Step, binds
from .lanewise import Operation, lanewise

ONE, TWO, THREE = (U32,), (U32,) * 2, (U32,) * 3
NOT_FOUND = np.uint32(0xFFFFFFFF)

BY_OPCODE["v_nop"] = lambda instruction: lambda waves: None
lanewise("v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", U32, ONE, lambda a: a)
lanewise("v_mov_b64", U64, (U64,), lambda a: a)
# a ^ (a ^ b) is b, and multiplying by the mask is quicker than np.where.
lanewise("v_cndmask_b32", U32, (U32, U32, MASK), lambda a, b, take_b: a ^ (a ^ b) * take_b)

lanewise("v_not_b32", U32, ONE, np.invert)
lanewise("v_and_b32", U32, TWO, np.bitwise_and)
lanewise("v_or_b32", U32, TWO, np.bitwise_or)
lanewise("v_xor_b32", U32, TWO, np.bitwise_xor)
lanewise("v_xnor_b32", U32, TWO, lambda a, b: ~(a ^ b))
lanewise("v_or3_b32", U32, THREE, lambda a, b, c: a | b | c)
lanewise("v_and_or_b32", U32, THREE, lambda a, b, c: a & b | c)
lanewise("v_lshl_or_b32", U32, THREE, lambda a, b, c: a << (b & 31) | c)
lanewise("v_bfi_b32", U32, THREE, lambda mask, a, b: mask & a | ~mask & b)
lanewise("v_prng_b32", U32, ONE, lambda a: a << 1 ^ (a >> 31) * 197)


@binds("v_bitop3_b(16|32)")
def any_logic_of_three(instruction: Instruction) -> Step:
    """The modifier is a truth table: bit 4a + 2b + c of it is the result for those three bits."""
    table, dtype = instruction.number("bitop3"), U16 if "b16" in instruction.opcode else U32

    def choose(rows: int, size: int, inputs: tuple[np.ndarray, ...]) -> np.ndarray:
        """Split the table on the first input. Halves that agree need not look at it."""
        if not inputs:
            return np.full((1, 1), np.iinfo(dtype).max * rows, dtype)
        low, high = rows & (1 << size // 2) - 1, rows >> size // 2
        if_clear = choose(low, size // 2, inputs[1:])
        if low == high:
            return if_clear
        return if_clear ^ inputs[0] & choose(low ^ high, size // 2, inputs[1:])

    operation = Operation(
        (dtype,),
        (dtype,) * 3,
        lambda *abc: choose(table & 255, 8, abc),
        keeps_other_half=dtype == U16,
    )
    modifiers = {name: value for name, value in instruction.modifiers.items() if name != "bitop3"}
    return operation.bind(replace(instruction, modifiers=modifiers))


# "rev" means that the distance comes first. Only its low bits count.
for width, unsigned, signed in ((16, U16, I16), (32, U32, I32), (64, U64, I64)):
    distance, signed_distance = (U32, I32) if width == 64 else (unsigned, signed)
    left = lambda n, a, most=width - 1: a << (n & most)  # noqa: E731
    right = lambda n, a, most=width - 1: a >> (n & most)  # noqa: E731
    lanewise(f"v_lshlrev_b{width}", unsigned, (distance, unsigned), left)
    lanewise(f"v_lshrrev_b{width}", unsigned, (distance, unsigned), right)
    lanewise(f"v_ashrrev_i{width}", signed, (signed_distance, signed), right)


def low_bits(count: np.ndarray) -> np.ndarray:
    return (1 << (count & 31)) - 1


def signed_field(a: np.ndarray, start: np.ndarray, width: np.ndarray) -> np.ndarray:
    sign = (1 << (width & 31) >> 1).view(I32)
    return ((a >> (start & 31) & low_bits(width).view(I32)) ^ sign) - sign


def joined(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    return high.astype(U64) << 32 | low


def permute_bytes(high: np.ndarray, low: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """Each byte of `picks` chooses a byte of high:low (0 to 7), a sign (8 to 11), 0x00 or 0xFF."""
    result = np.zeros((1, 1), U32)
    for place in range(0, 32, 8):
        pick = picks >> place & 255
        only = int(pick[0, 0])
        if only < 8 and (pick == only).all():  # the usual case, and much quicker
            result = result | ((high if only >= 4 else low) >> 8 * (only & 3) & 255) << place
            continue
        both = joined(high, low)
        sign = (both >> 16 * (pick & 3) + 15 & 1) * 255
        byte = np.where(pick < 8, both >> 8 * (pick & 7) & 255, sign)
        byte = np.where(pick < 12, byte, (pick > 12) * np.uint8(255))
        result = result | byte.astype(U32) << place
    return result


lanewise("v_bfm_b32", U32, TWO, lambda width, start: low_bits(width) << (start & 31))
lanewise("v_bfe_u32", U32, THREE, lambda a, start, width: a >> (start & 31) & low_bits(width))
lanewise("v_bfe_i32", I32, (I32, I32, U32), signed_field)
lanewise("v_alignbit_b32", U32, THREE, lambda a, b, n: (joined(a, b) >> (n & 31)).astype(U32))
lanewise("v_alignbyte_b32", U32, THREE, lambda a, b, n: (joined(a, b) >> 8 * (n & 3)).astype(U32))
lanewise("v_perm_b32", U32, THREE, permute_bytes)


def reverse_bits(a: np.ndarray) -> np.ndarray:
    for distance, lower in ((1, 0x55555555), (2, 0x33333333), (4, 0x0F0F0F0F)):
        a = a >> distance & lower | (a & lower) << distance
    return a.byteswap()


def leading_zeros(a: np.ndarray) -> np.ndarray:
    bit_length = np.frexp(a.astype(np.float64))[1].view(U32)
    return np.where(a == 0, NOT_FOUND, 32 - bit_length)


def trailing_zeros(a: np.ndarray) -> np.ndarray:
    return np.where(a == 0, NOT_FOUND, np.bitwise_count(~a & a - 1))


lanewise("v_bfrev_b32", U32, ONE, reverse_bits)
lanewise("v_bcnt_u32_b32", U32, TWO, lambda a, total: np.bitwise_count(a) + total)
lanewise("v_ffbh_u32", U32, ONE, leading_zeros)
lanewise("v_ffbh_i32", U32, (I32,), lambda a: leading_zeros((a ^ a >> 31).view(U32)))
lanewise("v_ffbl_b32", U32, ONE, trailing_zeros)
