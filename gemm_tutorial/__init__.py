"""A course on fast matrix multiplication for AMD GPUs. docs/api.md describes these names."""

from importlib import import_module
from typing import Any

from . import reference as reference
from .benchmarking import benchmark as benchmark
from .benchmarking import benchmark_grouped as benchmark_grouped
from .benchmarking import ladder as ladder
from .buffers import Placeholder as Placeholder
from .buffers import Strided as Strided
from .checking import check as check
from .config import GemmConfig as GemmConfig
from .devices import device as device
from .devices import which_device
from .dtypes import numpy_dtype as numpy_dtype
from .errors import ArgumentError as ArgumentError
from .errors import CompileError as CompileError
from .errors import DeviceError as DeviceError
from .errors import Error as Error
from .errors import KernelFault as KernelFault
from .gemm_kernel import GemmKernel as GemmKernel
from .kernel import Kernel as Kernel
from .kernel import compile as compile
from .matmul import gemm as gemm
from .matmul import grouped_gemm as grouped_gemm
from .results import Result as Result
from .selection import course_kernel as course_kernel
from .selection import grouped_kernel as grouped_kernel
from .verdict import CheckFailed as CheckFailed
from .verdict import Verdict as Verdict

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
