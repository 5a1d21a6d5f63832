"""What differs between vendors: the few calls that `amd` and `nvidia` each spell their own way.

Drivers and compilers live only in worker processes. All their work goes to the default stream,
so the GPU does it in the order in which it was asked for.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal, Protocol

import numpy as np

from ...errors import ArgumentError, DeviceError
from ...sim.chips import Chip
from ...sim.launch import Launch, TensorMap
from ...sim.occupancy import Resources
from .blas import Blas

Vendor = Literal["amd", "nvidia"]
PROGRAM = b"gt_source.hip"  # the compilers' name for our text, in which #line gives the learner's


class DriverError(DeviceError):
    """A call that did not return success."""


class OutOfMemory(DriverError):
    pass


@dataclass(frozen=True)
class Card:
    index: int  # among the cards that this process can see
    bus_id: str  # the same for every user, whichever cards each can see
    model: str
    target: str
    unsupported: str  # why the course cannot use it; empty if it can
    chip: Chip
    compute_units: int
    lds_bytes: int
    cache_bytes: int  # every level that outlives a launch
    memory_bytes: int
    peak_tflops: Mapping[str, float]


@dataclass(frozen=True)
class Compiled:
    code: bytes
    symbol: str
    resources: Resources
    parameter_names: tuple[str | None, ...] = ()  # where the compiler tells


class Compiler(Protocol):
    def version(self) -> str: ...

    def compile(self, text: str, name: str, target: str, options: Sequence[str]) -> Compiled | str:
        """The kernel called `name`, or the log of its failure. `options` are -I and -D."""


class Driver(Protocol):
    def version(self) -> str: ...
    def cards(self) -> list[Card]: ...
    def select(self, index: int) -> None: ...
    def blas(self) -> Blas: ...

    def allocate(self, nbytes: int) -> int: ...
    def free(self, address: int) -> None: ...
    def free_bytes(self) -> int: ...
    def upload(self, address: int, data: np.ndarray) -> None: ...
    def download(self, data: np.ndarray, address: int) -> None: ...
    def copy(self, destination: int, source: int, nbytes: int) -> None: ...
    def clear(self, address: int, nbytes: int) -> None: ...

    def load(self, code: bytes, symbol: str) -> Any: ...
    def unload(self, kernel: Any) -> None: ...
    def occupancy(self, kernel: Any, threads: int, shared_bytes: int) -> int: ...
    def encode(self, tensor_map: TensorMap, address: int) -> bytes: ...
    def synchronize(self) -> None: ...

    def launcher(
        self, kernel: Any, launch: Launch, arguments: Sequence[bytearray]
    ) -> Callable[[], object]:
        """Pack the arguments now, so that the call which queues the kernel does little else."""

    def create_event(self) -> Any: ...
    def destroy_event(self, event: Any) -> None: ...
    def record(self, event: Any) -> None: ...
    def seconds_between(self, start: Any, stop: Any) -> float: ...


class Parameters:
    """Both vendors' `kernelParams`: an array that holds the address of each argument's bytes."""

    def __init__(self, arguments: Sequence[bytearray]) -> None:
        self._values = [np.frombuffer(each or bytes(1), np.uint8) for each in arguments]
        self._pointers = np.array([each.ctypes.data for each in self._values] + [0], np.uintp)
        self.address = self._pointers.ctypes.data


def refusal(status: str, launch: Launch) -> ArgumentError:
    return ArgumentError(
        f"The GPU refused to launch a grid of {launch.grid} workgroups of {launch.block} threads "
        f"with {launch.shared_bytes:,} bytes of dynamic LDS ({status}). Compare them with the "
        "kernel's registers, its __launch_bounds__ and the card's limits."
    )


def backend(vendor: Vendor) -> Any:
    """The vendor's module, which has a `Driver` and a `Compiler`."""
    return import_module(f"..{vendor}", __package__)
