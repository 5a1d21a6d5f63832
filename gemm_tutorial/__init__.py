"""A course on fast matrix multiplication for AMD GPUs. docs/api.md describes these names."""

from importlib import import_module
from typing import Any

from . import reference
from .benchmarking import benchmark, benchmark_grouped, ladder
from .buffers import Placeholder, Strided
from .checking import check
from .config import GemmConfig
from .devices import device, which_device
from .dtypes import numpy_dtype
from .errors import ArgumentError, CompileError, DeviceError, Error, KernelFault
from .gemm_kernel import GemmKernel
from .kernel import Kernel, compile
from .matmul import gemm, grouped_gemm
from .results import Result
from .selection import course_kernel, grouped_kernel
from .verdict import CheckFailed, Verdict

# These need matplotlib, pandas or pydantic, so each is imported when it is first used.
_LAZY = {
    "plot": ".views",
    "load_configs": ".tuning",
    "sweep": ".tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"gemm_tutorial has no attribute {name!r}")
    return getattr(import_module(_LAZY[name], __name__), name)


def __dir__() -> list[str]:
    return [*globals(), *_LAZY]


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext gemm_tutorial` calls."""
    import_module(".magic", __name__).register(shell)
    which_device()
