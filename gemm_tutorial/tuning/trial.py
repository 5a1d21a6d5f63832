"""Compile, check and time one instance. These functions are what a sweep's executor runs."""

from contextlib import suppress
from dataclasses import dataclass

from .. import devices
from ..benchmarking import benchmark
from ..config import GemmConfig
from ..errors import DeviceError, Error
from ..problem import Shape
from ..selection import choose


@dataclass(frozen=True)
class Trial:
    """What became of one instance: its time, or the reason why it has none."""

    config: GemmConfig
    seconds: float | None = None
    failure: str | None = None
    spread: float = 0.0
    limited_by: str | None = None
    registers: int = 0
    spills: int = 0
    lds_bytes: int = 0
    workgroups_per_cu: int = 0

    @classmethod
    def failed(cls, config: GemmConfig, error: Exception) -> "Trial":
        return cls(config, failure=f"{type(error).__name__}: {error}")


def run_trial(config: GemmConfig, shape: Shape, device_name: str) -> Trial:
    """A fault of the instance makes a failed trial. A fault of the device is raised."""
    device = devices.device(device_name)
    try:
        result = benchmark(config, *shape, device=device)
    except DeviceError:
        raise
    except Error as error:
        return Trial.failed(config, error)
    binary, dynamic_bytes = result.kernel.kernel.binary, result.kernel.shared_bytes
    return Trial(
        config,
        seconds=result.seconds,
        spread=result.timing.spread,
        limited_by=result.timing.limited_by,
        registers=binary.resources.registers,
        spills=binary.resources.spills,
        lds_bytes=binary.resources.lds_bytes + dynamic_bytes,
        workgroups_per_cu=device.workgroups_per_cu(binary, config.threads, dynamic_bytes),
    )


def compile_ahead(config: GemmConfig, shape: Shape, device_name: str) -> None:
    """Fill the build cache for a GPU. Whatever goes wrong here, its trial will meet and report."""
    with suppress(Error):
        _ = choose(config, [shape], device_name, {}).kernel.simulated
