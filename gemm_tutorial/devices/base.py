"""What the core asks of a device."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..sim.chips import Chip
from ..sim.launch import Launch
from ..sim.occupancy import Resources
from ..sim.report import LaunchReport
from ..sim.timing.result import Timing

if TYPE_CHECKING:
    from .signature import Parameter


@dataclass(frozen=True)
class Source:
    """One kernel to compile."""

    text: str
    filename: str = "kernel.hip"  # as messages and line tables call it
    name: str | None = None  # a C++ expression such as "gemm<128, 64>"; None for the only kernel
    defines: Mapping[str, str] = field(default_factory=dict)
    include_dirs: tuple[Path, ...] = ()  # searched before the course's own headers


@dataclass(frozen=True)
class Binary:
    """A compiled kernel. Plain data, so that it can be cached and sent to another process."""

    source: Source
    name: str  # as the learner would write it
    symbol: str  # as the linker does
    target: str
    code: bytes  # assembly text for the simulator, a code object for a GPU
    parameters: tuple["Parameter", ...]
    resources: Resources


class Device(Protocol):
    name: str  # "sim:mi300x", "amd:0", "nvidia:0"
    model: str  # "MI300X", "NVIDIA H100 80GB HBM3"
    target: str  # "gfx942", "sm_90a"
    predicted: bool
    compute_units: int
    lds_bytes: int  # the most that one workgroup can have
    chip: Chip  # the simulated chip that checks kernels for this device

    def peak_tflops(self, dtype: str) -> float | None: ...

    def compile(self, source: Source) -> Binary: ...

    def workgroups_per_cu(self, binary: Binary, threads: int, shared_bytes: int) -> int: ...

    def run(self, binary: Binary, launch: Launch) -> LaunchReport | None:
        """Run once and update the writable buffers. Only the simulator has a report to give."""

    def time(self, binary: Binary, launch: Launch) -> Timing:
        """Leaves the host's arrays as they were."""

    def time_vendor(self, m: int, n: int, k: int, dtype: str, layout: str) -> Timing | None:
        """hipBLAS or cuBLAS on this problem; None where there is none to measure."""
