"""hipBLAS as ROCm 6 has it. Every matrix is stored by columns."""

import ctypes

import numpy as np
from ml_dtypes import bfloat16

from .node import Failure, Int, node, store

INVALID_VALUE, INVALID_ENUM = 3, 10
OP_N, OP_T, COMPUTE_32F, COMPUTE_32I, GEMM_DEFAULT = 111, 112, 2, 9, 160
TYPES = {0: np.float32, 2: np.float16, 3: np.int8, 10: np.int32, 14: bfloat16}  # hipDataType


def hipblasCreate(handle):
    store(handle, node.new_handle(object()))


def hipblasGemmEx():
    """Takes hipblasDatatype_t, whose values start at 150, so no hipDataType is valid."""
    raise Failure(INVALID_ENUM)


# fmt: off
def hipblasGemmEx_v2(
    handle, op_a: Int, op_b: Int, m: Int, n: Int, k: Int,
    alpha, a, a_type: Int, lda: Int, b, b_type: Int, ldb: Int,
    beta, c, c_type: Int, ldc: Int, compute: Int, algorithm: Int,
):
    # fmt: on
    known = {op_a, op_b} <= {OP_N, OP_T} and {a_type, b_type, c_type} <= set(TYPES)
    wanted = COMPUTE_32I if TYPES.get(a_type) is np.int8 else COMPUTE_32F
    if handle not in node.handles or not known or (compute, algorithm) != (wanted, GEMM_DEFAULT):
        raise Failure(INVALID_ENUM)
    scalar = ctypes.c_int32 if compute == COMPUTE_32I else ctypes.c_float
    alpha, beta = scalar.from_address(alpha).value, scalar.from_address(beta).value
    a, b = _matrix(a, a_type, m, k, lda, op_a), _matrix(b, b_type, k, n, ldb, op_b)
    c, timed = _matrix(c, c_type, m, n, ldc, OP_N), node.timing

    def multiply():
        node.clock += 2 * m * n * k / 500e12
        if not timed and m * n * k < 2**24:
            c[:] = alpha * (a.astype(float) @ b.astype(float)) + beta * c.astype(float)

    node.queue.append(multiply)


def _matrix(address, data_type, rows, columns, leading, operation):
    if operation == OP_T:
        return _matrix(address, data_type, columns, rows, leading, OP_N).T
    if leading < rows:
        raise Failure(INVALID_VALUE)
    dtype = np.dtype(TYPES[data_type])
    stored = node.view(address, columns * leading * dtype.itemsize).view(dtype)
    return stored.reshape(columns, leading)[:, :rows].T
