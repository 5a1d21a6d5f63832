"""The vendor's own GEMM. hipBLAS copies cuBLAS's interface, so one caller serves both.

It is called through ctypes: cuda-bindings has no cuBLAS, and hip-python's hipblasGemmEx passes
ROCm 7's enums, which the function of that name in ROCm 6 would misread.
"""

import ctypes
from ctypes import byref, c_void_p
from dataclasses import dataclass, field
from typing import Any

from ...dtypes import output_of
from ...errors import DeviceError

# The same for both libraries, whose GemmEx has no 8-bit floats.
DATA_TYPES = {"fp32": 0, "fp16": 2, "int8": 3, "int32": 10, "bf16": 14}


class BlasError(DeviceError):
    pass


class NotSupported(BlasError):
    """The library has no kernel for this problem."""


@dataclass
class Blas:
    name: str
    create: Any
    gemm_ex: Any
    as_is: int
    transposed: int
    compute_fp32: int
    compute_int32: int
    default_algorithm: int
    not_supported: int
    handle: c_void_p = field(default_factory=c_void_p)

    def gemm(
        self, a: int, b: int, c: int, *, m: int, n: int, k: int, dtype: str, layout: str
    ) -> None:
        """Queue C = A @ B for device addresses, with C stored by rows."""
        if not self.handle:
            self._check(self.create(byref(self.handle)))
        # BLAS stores by columns, and so sees a matrix stored by rows as its transpose. Asking
        # it for Cᵀ = Bᵀ Aᵀ leaves C by rows, and only operands stored by columns need turning.
        turn_a, lda = (self.as_is, k) if layout[0] == "r" else (self.transposed, m)
        turn_b, ldb = (self.as_is, n) if layout[1] == "r" else (self.transposed, k)
        integer = dtype == "int8"
        scalar = ctypes.c_int32 if integer else ctypes.c_float
        inputs, output = DATA_TYPES[dtype], DATA_TYPES[output_of(dtype)]
        status = self.gemm_ex(
            *(self.handle, turn_b, turn_a, n, m, k),
            *(byref(scalar(1)), c_void_p(b), inputs, ldb, c_void_p(a), inputs, lda),
            *(byref(scalar(0)), c_void_p(c), output, n),
            self.compute_int32 if integer else self.compute_fp32,
            self.default_algorithm,
        )
        self._check(status)

    def _check(self, status: int) -> None:
        if status:
            kind = NotSupported if status == self.not_supported else BlasError
            raise kind(f"{self.name} failed with status {status}")
