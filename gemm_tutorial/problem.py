"""A GEMM problem, and the matrices that a kernel is given for it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from math import prod
from typing import Any

import ml_dtypes
import numpy as np

from . import dtypes, limits
from .buffers import Placeholder
from .errors import ArgumentError

Shape = tuple[int, int, int]
Matrix = np.ndarray | Placeholder

LAYOUTS = ("rcr", "rrr", "ccr", "crr")  # A, B and C, each row-major or column-major
USUAL_SHAPE = (3328, 4096, 4096)  # where the lessons compare their kernels

# Outputs start as these bits. They are signalling NaNs, which no arithmetic produces.
_POISON = {"fp16": 0x7D5A, "bf16": 0x7F9A, "fp32": 0x7F9A5A5A, "int32": 0x7F9A5A5A}


def require_dimension(value: object, name: str, least: int = 0) -> int:
    return limits.whole_number(value, name, least, limits.DIMENSION)


def require_shape(shape: Any, what: str = "A shape", least: int = 0) -> Shape:
    sizes = tuple(islice(shape, 4)) if isinstance(shape, Iterable) else ()
    if len(sizes) != 3:
        raise ArgumentError(f"{what} must be three whole numbers (M, N, K), not {shape!r}.")
    m, n, k = (require_dimension(*each, least) for each in zip(sizes, "MNK", strict=True))
    return m, n, k


def require_shapes(shapes: Any) -> list[Shape]:
    if not isinstance(shapes, Iterable):
        raise ArgumentError(f"shapes must be a list of (M, N, K), not {shapes!r}.")
    listed = list(islice(shapes, limits.GROUPS + 1))
    limits.require_at_most(len(listed), limits.GROUPS, "The number of groups")
    return [require_shape(shape) for shape in listed]


def shape_text(shape: Iterable[int]) -> str:
    return "×".join(map(str, shape))


@dataclass(frozen=True)
class Matrices:
    """One GEMM's matrices as they lie in memory, row after row. Column-major B is N×K."""

    shape: Shape
    a: Matrix
    b: Matrix
    c: Matrix
    ds: tuple[Matrix, ...] = ()

    def __iter__(self) -> Iterator[Matrix]:
        return iter((self.a, self.b, self.c, *self.ds))


def row_stride(matrix: Matrix) -> int:
    """The leading dimension: how many elements apart the rows start."""
    if isinstance(matrix, Placeholder) or matrix.flags.c_contiguous:
        return matrix.shape[1]
    return matrix.strides[0] // matrix.itemsize


def in_layout(matrix: np.ndarray, major: str) -> np.ndarray:
    """From the matrix of the mathematics to the rows in memory, or back."""
    return matrix if major == "r" else matrix.T


@dataclass(frozen=True)
class Problem:
    """E = op(A·B, D0, D1...), where A is M×K, B is K×N, and E and each D are M×N."""

    shape: Shape
    dtype: str = "fp16"
    layout: str = "rcr"
    output: str = "fp16"
    d_count: int = 0

    @property
    def flops(self) -> int:
        return 2 * prod(self.shape)

    @property
    def bytes(self) -> int:
        """The least that must cross the memory bus: each matrix once."""
        return sum(matrix.nbytes for matrix in self.placeholders()) if all(self.shape[:2]) else 0

    def placeholders(self, target: str = "") -> Matrices:
        m, n, k = self.shape
        given, made = (dtypes.numpy_dtype(name, target) for name in (self.dtype, self.output))
        a = Placeholder((m, k) if self.layout[0] == "r" else (k, m), given)
        b = Placeholder((k, n) if self.layout[1] == "r" else (n, k), given)
        c, *ds = (Placeholder((m, n), made) for _ in range(1 + self.d_count))
        return Matrices(self.shape, a, b, c, tuple(ds))

    def sample(self, rng: np.random.Generator, target: str = "", gaps: bool = False) -> Matrices:
        """Random inputs and a poisoned output. With `gaps`, each has a row stride of its own."""

        def made(blank: Matrix, index: int) -> np.ndarray:
            rows, columns = blank.shape
            shape = rows, columns + 16 * (index + 1) * gaps  # 16 keeps the rows' alignment
            if index == 2:
                return poisoned(shape, blank.dtype)[:, :columns]
            return _random(rng, shape, blank.dtype)[:, :columns]

        a, b, c, *ds = (made(blank, i) for i, blank in enumerate(self.placeholders(target)))
        return Matrices(self.shape, a, b, c, tuple(ds))


def _random(rng: np.random.Generator, shape: tuple[int, int], dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "i":  # Ds stay small, so that a product of them cannot overflow
        low, high = (-128, 127) if dtype == np.int8 else (-3, 3)
        return rng.integers(low, high, shape, dtype, endpoint=True)
    values = rng.standard_normal(shape, np.float32)
    subnormal = np.abs(values) < float(ml_dtypes.finfo(dtype).smallest_normal)
    values[subnormal] = 0  # gfx90a flushes them
    return values.astype(dtype)


def poisoned(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    return np.full(shape, _POISON[str(dtypes.name_of(dtype))], f"u{dtype.itemsize}").view(dtype)


def is_poison(matrix: np.ndarray) -> np.ndarray:
    return matrix.view(f"u{matrix.itemsize}") == _POISON[str(dtypes.name_of(matrix.dtype))]
