"""The helpers of floating-point division, which has no instruction of its own.

The compiler refines a reciprocal with multiply-adds. v_div_scale first moves the operands away from
the ends of the range, v_div_fmas takes the last step and scales back, and v_div_fixup deals with
zeros, infinities and NaNs.

The manuals' pseudocode gives some of these scales the wrong size or direction. The ones here are
those with which the compiler's sequence gives IEEE's quotient, which the tests check.
"""

from dataclasses import replace

import numpy as np

from ...instruction import Instruction
from ...syntax import VCC, scalar_register
from ..operands import F16, F32, F64, I32, MASK
from ..registry import Step, binds
from .compiled import fma
from .floating import quieted
from .lanewise import Operation, bits_of, lanewise

SCALE = {F32: 64, F64: 128}  # as a power of two
NEAR_OVERFLOW = {F32: 96, F64: 768}  # the numerator's exponent less the denominator's


def exponent_field(a: np.ndarray) -> np.ndarray:
    return (bits_of(np.abs(a)) >> np.finfo(a.dtype).nmant).astype(I32)


def scale(
    value: np.ndarray, denominator: np.ndarray, numerator: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`value` is one of the other two. Also says whether the quotient will need scaling back."""
    limits = np.finfo(value.dtype)
    huge_quotient = (
        exponent_field(numerator) - exponent_field(denominator) >= NEAR_OVERFLOW[value.dtype]
    )
    tiny_quotient = np.abs(numerator / denominator) < limits.tiny
    tiny_reciprocal = np.abs(1 / denominator) < limits.tiny
    is_denominator, is_numerator = (value == denominator) * 1, (value == numerator) * 1
    cases = (
        (huge_quotient, is_denominator),
        (np.abs(denominator) < limits.tiny, 1),
        (tiny_reciprocal & tiny_quotient, -is_denominator),
        (tiny_reciprocal, -1),
        (tiny_quotient, is_numerator),
        (exponent_field(numerator) <= limits.nmant + 1, 1),
    )
    direction = np.select([case for case, _ in cases], [way for _, way in cases], 0)
    scaled = np.ldexp(value, (direction * SCALE[value.dtype]).astype(I32))
    has_zero = (numerator == 0) | (denominator == 0)
    return np.where(has_zero, np.nan, scaled), (huge_quotient | tiny_quotient) & ~has_zero


def last_step(
    a: np.ndarray, b: np.ndarray, quotient: np.ndarray, was_scaled: np.ndarray
) -> np.ndarray:
    result = fma(a, b, quotient)
    if not was_scaled.any():
        return result
    twos = (np.where(np.abs(quotient) >= 2, 1, -1) * was_scaled * SCALE[a.dtype]).astype(I32)
    scaled = np.ldexp(result, twos)
    # A subnormal result has now been rounded twice. If the second rounding met a tie, what the
    # first one dropped should have broken it.
    dropped_first, dropped_second = fma(a, b, quotient - result), result - np.ldexp(scaled, -twos)
    step = np.finfo(a.dtype).smallest_subnormal
    tie = (twos < 0) & (2 * np.abs(dropped_second) == np.ldexp(step, -twos))
    wrong_way = tie & (np.sign(dropped_first) == np.sign(dropped_second))
    return np.where(wrong_way, scaled + np.copysign(step, dropped_second), scaled)


def fix_up(quotient: np.ndarray, denominator: np.ndarray, numerator: np.ndarray) -> np.ndarray:
    limits = np.finfo(quotient.dtype)
    gap = exponent_field(numerator) - exponent_field(denominator)
    size = np.where(quotient != quotient, np.inf, np.abs(quotient))  # the refinement overflowed
    size = np.where(gap < limits.minexp - limits.nmant - 1, 0, size)
    signed = np.where(np.signbit(numerator) != np.signbit(denominator), -size, size)
    special = (numerator == 0) | (denominator == 0) | np.isinf(numerator) | np.isinf(denominator)
    return np.select(
        [numerator != numerator, denominator != denominator, special],
        [quieted(numerator), quieted(denominator), numerator / denominator],
        signed,
    )


lanewise("v_div_scale_f32", (F32, MASK), (F32,) * 3, scale)
lanewise("v_div_scale_f64", (F64, MASK), (F64,) * 3, scale)
lanewise("v_div_fixup_f16", F16, (F16,) * 3, fix_up, keeps_other_half=True)
lanewise("v_div_fixup_legacy_f16", F16, (F16,) * 3, fix_up)
lanewise("v_div_fixup_f32", F32, (F32,) * 3, fix_up)
lanewise("v_div_fixup_f64", F64, (F64,) * 3, fix_up)


@binds("v_div_fmas_f(32|64)")
def bind_last_step(instruction: Instruction) -> Step:
    dtype = F32 if instruction.opcode.endswith("32") else F64
    with_vcc = replace(instruction, operands=(*instruction.operands, scalar_register(VCC, 2)))
    return Operation((dtype,), (dtype, dtype, dtype, MASK), last_step).bind(with_vcc)
