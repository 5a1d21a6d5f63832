"""The one reference that judges every kernel: a float64 GEMM, and how far from it is still right.

A right kernel rounds in two places, and the bound has a term for each.

1. Each of its K additions rounds to fp32, by at most 2^-24 of the running sum. No running sum is
   larger than S = |A|·|B|, in whatever order the kernel adds. The errors have random signs, so
   they grow as sqrt(K) and not as K (Higham and Mary, "A New Approach to Probabilistic Rounding
   Error Analysis", 2019). We allow 4·sqrt(K)·2^-24·S, which up to K = 16 is the worst case too.
2. It rounds the result to the output type once. We allow one unit in the last place, so that any
   direction of rounding passes.

Integers do not round, and must be exact.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike

FP32_ROUNDING = 2.0**-24
SAFETY = 4
EPILOGUE_ROUNDINGS = 16  # room for a few operations in fp32, approximate ones such as exp included

Epilogue = Callable[[np.ndarray, Sequence[np.ndarray]], np.ndarray]


def multiply(c: np.ndarray, ds: Sequence[np.ndarray]) -> np.ndarray:
    for d in ds:
        c = c * d
    return c


def add(c: np.ndarray, ds: Sequence[np.ndarray]) -> np.ndarray:
    for d in ds:
        c = c + d
    return c


EPILOGUES: dict[str, Epilogue] = {"multiply": multiply, "add": add}


def gemm(
    a: np.ndarray, b: np.ndarray, ds: Sequence[np.ndarray] = (), epilogue: Epilogue = multiply
) -> np.ndarray:
    """epilogue(A·B, Ds) in float64. A is M×K, B is K×N and each D is M×N."""
    return epilogue(_exact(a) @ _exact(b), [_exact(d) for d in ds])


def accumulation_error(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The most that adding in fp32 can move each element of A·B."""
    largest_sum = np.abs(_exact(a)) @ np.abs(_exact(b))
    return SAFETY * np.sqrt(a.shape[1]) * FP32_ROUNDING * largest_sum


def output_error(values: np.ndarray, output: DTypeLike) -> np.ndarray:
    """The most that rounding to the output type can move each value."""
    kind = ml_dtypes.finfo(output)
    return float(kind.eps) * np.maximum(np.abs(values), float(kind.smallest_normal))


@dataclass(frozen=True)
class Expected:
    values: np.ndarray
    allowed: np.ndarray  # the largest error of a right kernel, element by element

    def wrong(self, got: np.ndarray) -> np.ndarray:
        """Which elements fail. Asking "is it close?", and not "is it far?", makes NaN fail."""
        with np.errstate(invalid="ignore"):
            return ~(np.abs(_saturated(got, got.dtype) - self.values) <= self.allowed)


def expect(
    a: np.ndarray,
    b: np.ndarray,
    output: DTypeLike,
    ds: Sequence[np.ndarray] = (),
    epilogue: Epilogue = multiply,
) -> Expected:
    c, ds = gemm(a, b), [_exact(d) for d in ds]
    values = epilogue(c, ds)
    if np.dtype(output).kind == "i":
        return Expected(values, np.zeros_like(values))
    values = _saturated(values, output)
    error = accumulation_error(a, b)
    if ds or epilogue not in EPILOGUES.values():
        # What an error in C does to E depends on the epilogue, so try it at both extremes.
        low, high = (_saturated(epilogue(c + each, ds), output) for each in (-error, error))
        error = np.fmax(np.abs(low - values), np.abs(high - values))
        error += EPILOGUE_ROUNDINGS * FP32_ROUNDING * sum(map(np.abs, (values, c, *ds)))
    return Expected(values, error + output_error(np.abs(values) + error, output))


def _exact(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(matrix, np.float64)


def _saturated(values: np.ndarray, output: DTypeLike) -> np.ndarray:
    """Infinity counts as the type's largest number, so it is right only where E overflows."""
    largest = np.inf if np.dtype(output).kind == "i" else float(ml_dtypes.finfo(output).max)
    return np.clip(_exact(values), -largest, largest)
