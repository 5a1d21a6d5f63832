"""The two things that NumPy lacks or does slowly: a fused multiply-add, and widening halves."""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic


@intrinsic
def _fma(context: Any, a: Any, b: Any, c: Any) -> Any:
    return a(a, a, a), lambda context, builder, signature, values: builder.fma(*values)


@numba.njit(cache=True)
def _fma_arrays(a: np.ndarray, b: np.ndarray, c: np.ndarray, result: np.ndarray) -> None:
    for row in range(result.shape[0]):
        for lane in range(result.shape[1]):
            result[row, lane] = _fma(a[row, lane], b[row, lane], c[row, lane])  # type: ignore[call-arg]


def _spread(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Contiguous and of full size, so that Numba compiles one fast loop for each type."""
    if values.shape == shape and values.flags.c_contiguous:
        return values
    spread = np.empty(shape, values.dtype)
    spread[...] = values
    return spread


def fma(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """a * b + c, rounded once."""
    if a.dtype == np.float16:  # a double holds enough of this that rounding twice does no harm
        return ((widen(a) * widen(b)).astype(np.float64) + widen(c)).astype(np.float16)
    shape = max(a.shape, b.shape, c.shape)  # [1, 1], [wave, 1] or [wave, lane]
    result = np.empty(shape, a.dtype)
    _fma_arrays(_spread(a, shape), _spread(b, shape), _spread(c, shape), result)
    return result


_EVERY_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


@numba.njit(cache=True)
def _look_up(table: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    for n in range(len(places)):
        values[n] = table[places[n]]


def widen(halves: np.ndarray) -> np.ndarray:
    floats = np.empty(halves.shape, np.float32)
    _look_up(_EVERY_HALF, halves.view(np.uint16).ravel(), floats.ravel())
    return floats
