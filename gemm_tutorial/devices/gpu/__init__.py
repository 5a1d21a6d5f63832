"""Real GPUs. The logic is here once; ../amd.py and ../nvidia.py hold each vendor's calls.

The notebook holds a `device.Gpu` and loads no GPU library. One worker process holds a
`session.Session` over the vendor's `Driver`, and others hold its `Compiler`.
"""

import subprocess
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ...errors import DeviceError

if TYPE_CHECKING:
    from .device import Gpu
    from .driver import Vendor

_opened: dict[tuple[str, int | None], "Gpu"] = {}


def open_gpu(vendor: "Vendor", index: int | None = None) -> "Gpu":
    """Card `index`, or else the one with the fewest learners. A DeviceError says why not."""
    if (vendor, index) not in _opened:
        _require_installed(vendor)
        from .device import Gpu

        gpu = Gpu(vendor, index)
        # "amd" and the "amd:3" that it turned out to be share one worker and one seat.
        _opened[vendor, index] = _opened.setdefault((vendor, gpu.card.index), gpu)
    return _opened[vendor, index]


def _require_installed(vendor: "Vendor") -> None:
    """Most learners have no GPU. Finding that out should not cost them a worker's start."""
    if sys.platform != "linux":
        raise DeviceError("The course uses GPUs only on Linux (on Windows, inside WSL).")
    if vendor == "amd":
        if not (find_spec("rocm") and find_spec("rocm.bindings")):
            raise DeviceError("hip-python is not installed (pip install hip-python).")
        find = "from rocm.bindings.util.paths import get_library_path as find"
        if not _succeeds(f"{find}; import ctypes; ctypes.CDLL(find('amdhip64').decode())"):
            raise DeviceError(
                "hip-python is installed, but ROCm's libamdhip64.so is missing or will not load "
                "(install ROCm, or set ROCM_PATH to it)."
            )
    elif not _succeeds("import ctypes; ctypes.CDLL('libcuda.so.1')"):
        raise DeviceError("NVIDIA's driver is not installed: libcuda.so.1 is missing.")
    elif not (find_spec("cuda") and find_spec("cuda.bindings")):
        raise DeviceError(
            "NVIDIA's Python bindings are not installed (pip install 'gemm-tutorial[nvidia]')."
        )


def _succeeds(code: str) -> bool:
    command = [sys.executable, "-P", "-c", code]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0
