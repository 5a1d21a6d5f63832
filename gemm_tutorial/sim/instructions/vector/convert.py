"""Conversions. A name gives the result's type first: v_cvt_f32_i32 makes a float of an int."""

from functools import partial

import ml_dtypes
import numpy as np

from ..operands import F16, F32, F64, I16, I32, U16, U32
from .compiled import widen
from .lanewise import Meaning, bits_of, lanewise, saturate

BF16 = np.dtype(ml_dtypes.bfloat16)
TYPES = {"f16": F16, "f32": F32, "f64": F64, "i16": I16, "u16": U16, "i32": I32, "u32": U32}


def convert(to: np.dtype, a: np.ndarray) -> np.ndarray:
    """To a float, round to nearest even. To an integer, truncate and saturate; a NaN gives 0."""
    if to.kind in "iu":
        return saturate(np.where(a == a, a, 0).astype(F64), to)
    return a.astype(to)


for real, others in {"f16": "f32 i16 u16", "f32": "f64 i32 u32", "f64": "i32 u32"}.items():
    for other in others.split():
        for to, source in ((real, other), (other, real)):
            meaning = partial(convert, TYPES[to])
            lanewise(f"v_cvt_{to}_{source}", TYPES[to], (TYPES[source],), meaning)
lanewise("v_cvt_f32_f16", F32, (F16,), widen)  # the same, but quicker
lanewise("v_cvt_f32_bf16", F32, (BF16,), lambda a: a.astype(F32))
lanewise("v_cvt_flr_i32_f32", I32, (F32,), lambda a: convert(I32, np.floor(a)))
lanewise("v_cvt_rpi_i32_f32", I32, (F32,), lambda a: convert(I32, np.floor(a + 0.5)))
lanewise("v_cvt_off_f32_i4", F32, (I32,), lambda a: (a << 28 >> 28).astype(F32) / 16)
for byte in range(4):
    lanewise(
        f"v_cvt_f32_ubyte{byte}", F32, (U32,), lambda a, n=byte: (a >> 8 * n & 255).astype(F32)
    )


def pack(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Two values side by side in an integer of twice the width."""
    both = np.dtype(f"u{2 * low.itemsize}")
    return bits_of(high).astype(both) << 8 * low.itemsize | bits_of(low)


def packing(each: Meaning) -> Meaning:
    return lambda low, high: pack(each(low), each(high))


def half_towards_zero(a: np.ndarray) -> np.ndarray:
    nearest = a.astype(F16)
    return bits_of(nearest) - (np.abs(nearest) > np.abs(a))


def normalised(to: np.dtype, a: np.ndarray) -> np.ndarray:
    """From [-1, 1] or [0, 1] to the integer's range."""
    return convert(to, np.rint(np.clip(a.astype(F64), -1, 1) * np.iinfo(to).max))


def shift_and_pack(to: np.dtype, a: np.ndarray, b: np.ndarray, n: np.ndarray) -> np.ndarray:
    return pack(saturate(a >> (n & 31), to), saturate(b >> (n & 31), to))


def insert_byte(a: np.ndarray, place: np.ndarray, word: np.ndarray) -> np.ndarray:
    start = 8 * (place & 3)
    return word & ~(255 << start) | convert(np.dtype(np.uint8), np.rint(a)) << start


lanewise("v_pack_b32_f16", U32, (F16, F16), pack)
lanewise("v_cvt_pk_f16_f32", U32, (F32, F32), packing(partial(convert, F16)))
lanewise("v_cvt_pk_bf16_f32", U32, (F32, F32), packing(partial(convert, BF16)))
lanewise("v_cvt_pkrtz_f16_f32", U32, (F32, F32), packing(half_towards_zero))
lanewise("v_cvt_pk_u8_f32", U32, (F32, U32, U32), insert_byte)
lanewise(
    "v_sat_pk_u8_i16",
    U16,
    (I32,),
    lambda a: shift_and_pack(np.dtype(np.uint8), a << 16, a, np.array(16, I32)),
)
for sign in "iu":
    word, half = TYPES[f"{sign}32"], TYPES[f"{sign}16"]
    lanewise(f"v_cvt_pk_{sign}16_{sign}32", U32, (word, word), packing(partial(convert, half)))
    lanewise(f"v_cvt_pknorm_{sign}16_f32", U32, (F32, F32), packing(partial(normalised, half)))
    to_bytes = partial(shift_and_pack, np.dtype(f"{sign}1"))
    lanewise(f"v_ashr_pk_{sign}8_i32", U16, (I32,) * 3, to_bytes, keeps_other_half=True)
