"""Floating-point arithmetic, in the mode that HIP kernels run in: IEEE, round to nearest even.

The hardware's reciprocals, roots, logarithms and sines are good to about one unit in the last place
by an unpublished method. Here they are rounded from double precision.
"""

import numpy as np

from ..operands import F16, F32, F64, I16, I32
from .compiled import fma
from .lanewise import Meaning, bits_of, lanewise


def quiet_bit(a: np.ndarray) -> int:
    return 1 << np.finfo(a.dtype).nmant - 1


def is_signalling(a: np.ndarray) -> np.ndarray:
    return (a != a) & (bits_of(a) & quiet_bit(a) == 0)


def quieted(a: np.ndarray) -> np.ndarray:
    return (bits_of(a) | quiet_bit(a)).view(a.dtype)


def flushed(a: np.ndarray) -> np.ndarray:
    """Subnormal numbers become zeros of the same sign."""
    return np.where(np.abs(a) < np.finfo(a.dtype).tiny, a * 0, a)


def minimum(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A NaN wins, and -0 is less than +0."""
    return np.where(a == b, (bits_of(a) | bits_of(b)).view(a.dtype), np.minimum(a, b))


def maximum(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.where(a == b, (bits_of(a) & bits_of(b)).view(a.dtype), np.maximum(a, b))


def ignoring_quiet_nans(extreme: Meaning) -> Meaning:
    def meaning(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        result = extreme(a, b)
        if not np.isnan(result).any():
            return result
        cases = [is_signalling(a), is_signalling(b), a != a, b != b]
        return np.select(cases, [quieted(a), quieted(b), b, a], result)

    return meaning


least, most = ignoring_quiet_nans(minimum), ignoring_quiet_nans(maximum)


def median(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    middle = maximum(minimum(a, b), minimum(maximum(a, b), c))
    return np.where(middle != middle, least(least(a, b), c), middle)


def fraction(a: np.ndarray) -> np.ndarray:
    return np.minimum(a - np.floor(a), np.nextafter(a.dtype.type(1), a.dtype.type(0)))


def approximation(exact: Meaning, dtype: np.dtype) -> Meaning:
    """In single precision these instructions treat subnormal numbers as zero."""
    if dtype == F32:
        return lambda a: flushed(exact(flushed(a).astype(F64)).astype(F32))
    return lambda a: exact(a.astype(F64)).astype(dtype)


def sine_of_turns(turns: np.ndarray) -> np.ndarray:
    halves = np.rint(2 * turns)  # taken away exactly, so that a half turn gives exactly zero
    sine = np.sin(2 * np.pi * (turns - halves / 2)) * (1 - 2 * (halves % 2))
    return np.where(turns == 0, turns, sine + 0.0)


APPROXIMATE: dict[str, Meaning] = {
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsq": lambda a: 1 / np.sqrt(a),
    "exp": np.exp2,
    "log": np.log2,
    "sin": sine_of_turns,
    "cos": lambda turns: sine_of_turns(0.25 - np.abs(turns) % 1),
}
EXACT: dict[str, Meaning] = {
    "trunc": np.trunc,
    "floor": np.floor,
    "ceil": np.ceil,
    "rndne": np.rint,
    "fract": fraction,
    "frexp_mant": lambda a: np.frexp(a)[0],
}
OF_THREE: dict[str, Meaning] = {
    "fma": fma,
    "med3": median,
    "min3": lambda a, b, c: least(least(a, b), c),
    "max3": lambda a, b, c: most(most(a, b), c),
    "minimum3": lambda a, b, c: minimum(minimum(a, b), c),
    "maximum3": lambda a, b, c: maximum(maximum(a, b), c),
}

for name, dtype, integer in (("f16", F16, I16), ("f32", F32, I32), ("f64", F64, I32)):
    one, two, three = (dtype,), (dtype,) * 2, (dtype,) * 3
    lanewise(f"v_add_{name}", dtype, two, np.add)
    lanewise(f"v_sub_{name}", dtype, two, np.subtract)
    lanewise(f"v_subrev_{name}", dtype, two, lambda a, b: b - a)
    lanewise(f"v_mul_{name}", dtype, two, np.multiply)
    lanewise(f"v_min_{name}", dtype, two, least)
    lanewise(f"v_max_{name}", dtype, two, most)
    lanewise(f"v_fmac_{name}", dtype, three, fma, accumulates=True)
    lanewise(f"v_ldexp_{name}", dtype, (dtype, integer), np.ldexp)
    for opcode, meaning in OF_THREE.items():
        lanewise(f"v_{opcode}_{name}", dtype, three, meaning, keeps_other_half=dtype == F16)
    for opcode, meaning in EXACT.items():
        lanewise(f"v_{opcode}_{name}", dtype, one, meaning)
    for opcode, meaning in APPROXIMATE.items():
        lanewise(f"v_{opcode}_{name}", dtype, one, approximation(meaning, dtype))
    lanewise(
        f"v_frexp_exp_i{8 * integer.itemsize}_{name}",
        integer,
        one,
        lambda a, integer=integer: (np.frexp(a)[1] * np.isfinite(a)).astype(integer),
    )

# The k marks a literal, which the assembly already shows in its place among the three sources.
lanewise("v_fmamk_f32 v_fmaak_f32", F32, (F32,) * 3, fma)
lanewise("v_fma_legacy_f16", F16, (F16,) * 3, fma)
lanewise("v_rcp_iflag_f32", F32, (F32,), approximation(np.reciprocal, F32))
lanewise("v_mul_legacy_f32", F32, (F32,) * 2, lambda a, b: np.where((a == 0) | (b == 0), 0, a * b))


def mad(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """The older multiply-add: it rounds twice and has no subnormal numbers."""
    return flushed(flushed(flushed(a) * flushed(b)) + flushed(c))


for name, dtype in (("f16", F16), ("f32", F32)):
    lanewise(f"v_mad_{name}", dtype, (dtype,) * 3, mad, keeps_other_half=dtype == F16)
    lanewise(f"v_madmk_{name} v_madak_{name}", dtype, (dtype,) * 3, mad)
    lanewise(f"v_mac_{name}", dtype, (dtype,) * 3, mad, accumulates=True)
lanewise("v_mad_legacy_f16", F16, (F16,) * 3, mad)
