"""From a schedule to a kernel that gt.check, gt.benchmark and gt.gemm accept."""

from ... import devices
from ...catalog import Unavailable
from ...config import CPP_TYPES
from ...devices.base import Device
from ...errors import ArgumentError
from ...gemm_kernel import GemmKernel
from ...kernel import DeviceName, compile, on_capable_device
from ...problem import Shape
from .description import Schedule
from .generator import generate, kernel_name
from .loop import THREADS
from .validator import require_form, validate


def build(
    schedule: Schedule,
    tile: Shape | None = None,
    layout: str | None = None,
    dtype: str = "fp16",
    device: DeviceName = None,
    name: str | None = None,
) -> GemmKernel:
    """Validate the schedule, against `tile` and `layout` if they are given, and compile it.

    The default device is the usual one if it has the loop's instructions, or else a simulated one.
    """
    validate(schedule, tile, layout)
    if dtype not in ("fp16", "bf16"):
        raise ArgumentError(f"Scheduled loops take fp16 or bf16, not {dtype!r}.")
    label = name or "scheduled_{}x{}x{}".format(*schedule.loop.tile)
    usual = devices.device(device)
    if device is None and usual.predicted and usual.target not in schedule.loop.targets:
        device = schedule.loop.simulator
    return on_capable_device(device, lambda chosen: _compile(schedule, dtype, chosen, label))


def build_unsafe(schedule: Schedule) -> GemmKernel:
    """Skip the safety rules, to see what the simulator makes of a mistake. It never uses a GPU."""
    require_form(schedule)
    loop = schedule.loop
    label = "unsafe_{}x{}x{}".format(*loop.tile)
    return _compile(schedule, "fp16", devices.device(loop.simulator), label)


def _compile(schedule: Schedule, dtype: str, device: Device, name: str) -> GemmKernel:
    loop = schedule.loop
    if device.target not in loop.targets:
        needs = " or ".join(loop.targets)
        raise Unavailable(f"{loop} needs {needs}, which {loop.simulator} has.", loop.simulator)
    kernel = compile(generate(schedule), f"{kernel_name(schedule)}<{CPP_TYPES[dtype]}>", device)
    return kernel.as_gemm(
        loop.tile, THREADS, dtype, layout=loop.layout, multiples=(1, 1, 1), name=name
    )
