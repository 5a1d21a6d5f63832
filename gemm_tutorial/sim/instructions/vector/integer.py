"""Integer arithmetic. It wraps round, as NumPy's does."""

from functools import partial

import numpy as np

from ..operands import I16, I32, I64, MASK, U16, U32, U64
from .fields import extract
from .lanewise import lanewise

Pair = tuple[np.ndarray, np.ndarray]

for name, dtype in {"u32": U32, "i32": I32, "u16": U16, "i16": I16}.items():
    two, three = (dtype,) * 2, (dtype,) * 3
    # The 16-bit instructions that came late to the ISA leave the register's other half alone.
    late = dtype.itemsize == 2
    traits = {"saturates": True, "keeps_other_half": dtype == I16}
    lanewise(f"v_add_{name}", dtype, two, np.add, **traits)
    lanewise(f"v_sub_{name}", dtype, two, np.subtract, **traits)
    lanewise(f"v_min_{name}", dtype, two, np.minimum)
    lanewise(f"v_max_{name}", dtype, two, np.maximum)
    for opcode, of_three in {
        "min3": lambda a, b, c: np.minimum(np.minimum(a, b), c),
        "max3": lambda a, b, c: np.maximum(np.maximum(a, b), c),
        "med3": lambda a, b, c: np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c)),
    }.items():
        lanewise(f"v_{opcode}_{name}", dtype, three, of_three, keeps_other_half=late)
    if dtype.kind == "u":
        lanewise(f"v_subrev_{name}", dtype, two, lambda a, b: b - a, saturates=True)

lanewise("v_add3_u32", U32, (U32,) * 3, lambda a, b, c: a + b + c)
lanewise("v_xad_u32", U32, (U32,) * 3, lambda a, b, c: (a ^ b) + c)
lanewise("v_lshl_add_u32", U32, (U32,) * 3, lambda a, b, c: (a << (b & 31)) + c)
lanewise("v_add_lshl_u32", U32, (U32,) * 3, lambda a, b, c: a + b << (c & 31))


def shift_and_add(a: np.ndarray, distance: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Most addresses come from this one, and half of those with no shift at all."""
    if distance.size == 1 and not distance[0, 0]:
        return a + c
    return (a << (distance & 7).astype(U64)) + c


lanewise("v_lshl_add_u64", U64, (U64, U32, U64), shift_and_add)


# Carries, from which the compiler builds wider sums: one bit a lane, in a pair of scalar registers.
def add_with_carry(a: np.ndarray, b: np.ndarray, carry: np.ndarray | None = None) -> Pair:
    total = a + b
    if carry is None:
        return total, total < a
    with_carry = total + carry
    return with_carry, (total < a) | (with_carry < total)


def subtract_with_borrow(a: np.ndarray, b: np.ndarray, borrow: np.ndarray | None = None) -> Pair:
    difference = a - b
    if borrow is None:
        return difference, a < b
    return difference - borrow, (a < b) | (difference < borrow)


for first, chained, with_carry in (
    ("add", "addc", add_with_carry),
    ("sub", "subb", subtract_with_borrow),
    ("subrev", "subbrev", lambda a, b, borrow=None: subtract_with_borrow(b, a, borrow)),
):
    lanewise(f"v_{first}_co_u32", (U32, MASK), (U32, U32), with_carry)
    lanewise(f"v_{chained}_co_u32", (U32, MASK), (U32, U32, MASK), with_carry)


def multiply_add(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    return np.multiply(a, b, dtype=c.dtype) + c


def high_word(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (np.multiply(a, b, dtype=f"{a.dtype.kind}8") >> 32).astype(a.dtype)


def low_24(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "u":
        return values & 0xFFFFFF
    return ((values & 0xFFFFFF) ^ 0x800000) - 0x800000


def unsigned_wide_mad(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> Pair:
    total = multiply_add(a, b, c)
    return total, total < c


def signed_wide_mad(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> Pair:
    """The second result is bit 64 of the sum: its true sign."""
    product = np.multiply(a, b, dtype=I64)
    total = product + c
    return total, (product & c | (product | c) & total) < 0


lanewise("v_mul_lo_u32", U32, (U32, U32), np.multiply)
lanewise("v_mul_lo_u16", U16, (U16, U16), np.multiply)
lanewise("v_mad_u64_u32", (U64, MASK), (U32, U32, U64), unsigned_wide_mad)
lanewise("v_mad_i64_i32", (I64, MASK), (I32, I32, I64), signed_wide_mad)
for sign, word, half in (("u", U32, U16), ("i", I32, I16)):
    two, three, of_24 = (word,) * 2, (word,) * 3, f"{sign}32_{sign}24"
    lanewise(f"v_mul_hi_{sign}32", word, two, high_word)
    lanewise(f"v_mul_{of_24}", word, two, lambda a, b: low_24(a) * low_24(b))
    lanewise(f"v_mul_hi_{of_24}", word, two, lambda a, b: high_word(low_24(a), low_24(b)))
    lanewise(f"v_mad_{of_24}", word, three, lambda a, b, c: low_24(a) * low_24(b) + c)
    lanewise(f"v_mad_{sign}32_{sign}16", word, (half, half, word), multiply_add, saturates=True)
    lanewise(f"v_mad_legacy_{sign}16", half, (half,) * 3, multiply_add, saturates=True)
    lanewise(
        f"v_mad_{sign}16", half, (half,) * 3, multiply_add, saturates=True, keeps_other_half=True
    )


def sum_of_differences(width: int, a: np.ndarray, b: np.ndarray, total: np.ndarray) -> np.ndarray:
    for start in range(0, 32, width):
        x, y = extract(a, start, width), extract(b, start, width)
        total = total + (np.maximum(x, y) - np.minimum(x, y))
    return total


for width in (8, 16, 32):
    lanewise(f"v_sad_u{width}", U32, (U32,) * 3, partial(sum_of_differences, width))
