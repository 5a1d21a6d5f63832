"""Which NumPy types stand for which C++ types, by the names that compilers give them."""

import re
from functools import cache

import ml_dtypes
import numpy as np

from .devices.signature import Type
from .dtypes import numpy_dtype

_SCALARS = {
    r"(__nv_)?bool": np.bool_,
    r"(signed )?char": np.int8,
    r"unsigned char": np.uint8,
    r"short": np.int16,
    r"unsigned short": np.uint16,
    r"int": np.int32,
    r"unsigned( int)?": np.uint32,
    r"float": np.float32,
    r"double": np.float64,
    r"_Float16|__fp16|__half2?(_raw)?": np.float16,
    r"__bf16|(__hip|hip|__nv)_bfloat162?(_raw)?": ml_dtypes.bfloat16,
    r"__(hip|nv)_fp8(x\d)?_e4m3": ml_dtypes.float8_e4m3fn,
    r"__(hip|nv)_fp8(x\d)?_e5m2": ml_dtypes.float8_e5m2,
    r"__hip_fp8(x\d)?_e4m3_fnuz": ml_dtypes.float8_e4m3fnuz,
    r"__hip_fp8(x\d)?_e5m2_fnuz": ml_dtypes.float8_e5m2fnuz,
    r"long( long)?": np.int64,
    r"unsigned long( long)?": np.uint64,
}
_VECTOR = re.compile(r"^HIP_vector_type<|, \d+U?>$|\s*__attribute__\(\(.*\)\)\s*")


@cache
def element_dtype(cpp: Type, target: str) -> np.dtype | None:
    """The one number type that a scalar, vector, array or struct is made of, if there is one."""
    name = _VECTOR.sub("", cpp.value or cpp.name.removeprefix("const "))
    if (ours := name.rpartition("::")[2]) in ("fp8", "bf8"):
        return numpy_dtype(ours, target)
    for pattern, scalar in _SCALARS.items():
        if re.fullmatch(pattern, name):
            dtype = np.dtype(scalar)
            # `long` is four bytes under NVRTC on Windows.
            return dtype if dtype.itemsize <= cpp.size else np.dtype(f"{dtype.kind}{cpp.size}")
    parts = (cpp.element,) if cpp.kind == "array" and cpp.element else cpp.fields
    kinds = {element_dtype(part, target) for part in parts}
    return kinds.pop() if len(kinds) == 1 else None


@cache
def can_hold(cpp: Type, dtype: np.dtype, target: str) -> bool:
    """Whether memory full of `dtype` means the same when it is read as `cpp`."""
    if dtype.hasobject or not dtype.isnative or holds_pointers(cpp):
        return False
    if cpp.kind == "void":
        return True
    if dtype.names is not None:
        fields = [dtype.fields[name] for name in dtype.names]  # type: ignore[index]
        if dtype.itemsize != cpp.size or not cpp.fields:
            return dtype.itemsize == cpp.size
        return tuple(field[1] for field in fields) == cpp.offsets and all(
            field[0].itemsize == part.size and can_hold(part, field[0].base, target)
            for field, part in zip(fields, cpp.fields, strict=True)
        )
    expected = element_dtype(cpp, target)
    if expected is None:  # a mixed struct needs a structured array; of a class we know only a size
        return not cpp.fields and cpp.size % dtype.itemsize == 0
    # Small floats are often kept as their bits, in `unsigned short` or `char`.
    as_bits = expected.kind in "iu" and dtype.kind not in "iu" and dtype.itemsize <= 2
    return dtype == expected or (as_bits and dtype.itemsize == expected.itemsize)


def holds_pointers(cpp: Type) -> bool:
    parts = (cpp.element,) if cpp.element else cpp.fields
    return cpp.is_pointer or any(map(holds_pointers, parts))
