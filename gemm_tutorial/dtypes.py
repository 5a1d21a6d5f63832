"""The course's names for number types, and the NumPy type behind each."""

import ml_dtypes
import numpy as np

from .errors import ArgumentError

_NUMPY = {
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp8": ml_dtypes.float8_e4m3fn,
    "bf8": ml_dtypes.float8_e5m2,
    "int8": np.int8,
    "fp32": np.float32,
    "int32": np.int32,
}
# Before gfx950, AMD's 8-bit floats have no infinity and no negative zero, and another bias.
_FNUZ = {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz}
_FNUZ_TARGETS = ("gfx90a", "gfx942")

INPUTS = ("fp16", "bf16", "fp8", "bf8", "int8", "fp32")


def numpy_dtype(name: str, target: str = "") -> np.dtype:
    """What arrays of this type hold. The 8-bit floats depend on the target, such as "gfx942"."""
    if name not in _NUMPY:
        raise ArgumentError(f"There is no dtype {name!r}. Choose from {', '.join(_NUMPY)}.")
    return np.dtype((_NUMPY | _FNUZ if target.startswith(_FNUZ_TARGETS) else _NUMPY)[name])


def name_of(dtype: np.dtype) -> str | None:
    return next((name for name, kind in (*_NUMPY.items(), *_FNUZ.items()) if kind == dtype), None)


def output_of(name: str) -> str:
    """The type of C, and of each D, when A and B have this type."""
    return {"fp8": "fp16", "bf8": "fp16", "int8": "int32"}.get(name, name)


def accumulator_of(name: str) -> str:
    return "int32" if name == "int8" else "fp32"
