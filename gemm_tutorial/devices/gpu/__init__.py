"""Real GPUs. The logic is here once; ../amd.py and ../nvidia.py hold each vendor's calls.

notebook                 worker processes
device.Gpu ── worker ──► session.Session ── memory, stopwatch, blas, locks ──► Driver
           └─ compiler ► Compiler
"""

import sys
from typing import TYPE_CHECKING

from ...errors import DeviceError

if TYPE_CHECKING:
    from .device import Gpu
    from .driver import Vendor


def open_gpu(vendor: "Vendor", index: int | None = None) -> "Gpu":
    """Card `index`, or else the one with the fewest learners. A DeviceError says why not."""
    if sys.platform != "linux":
        raise DeviceError("The course uses GPUs only on Linux (on Windows, inside WSL).")
    from .device import Gpu

    return Gpu(vendor, index)
