"""From a schedule to a kernel that gt.check, gt.benchmark and gt.gemm accept."""

from ... import devices
from ...errors import ArgumentError
from ...gemm_kernel import GemmKernel
from ...kernel import DeviceName, compile
from .arranging import in_bursts
from .description import Schedule
from .generator import generate, kernel_name
from .loop import THREADS, Loop
from .validator import ScheduleError, validate, violations

_CPP_TYPES = {"fp16": "half", "bf16": "bfloat16"}


def build(
    schedule: Schedule,
    tile: tuple[int, int, int] | None = None,
    layout: str | None = None,
    dtype: str = "fp16",
    device: DeviceName = None,
    name: str | None = None,
) -> GemmKernel:
    """Validate the schedule, against `tile` and `layout` if they are given, and compile it.

    The default device is the usual one if it has the loop's instructions, or else a simulated one.
    """
    validate(schedule, tile, layout)
    return _compile(schedule, True, dtype, device, name or "scheduled_{}x{}x{}")


def build_unsafe(schedule: Schedule) -> GemmKernel:
    """Skip the safety rules, to see what the simulator makes of a mistake. It never uses a GPU."""
    if malformed := [found for found in violations(schedule) if found.malformed]:
        raise ScheduleError(malformed)
    return _compile(schedule, True, "fp16", simulator_for(schedule.loop), "unsafe_{}x{}x{}")


def compiler_order(
    tile: tuple[int, int, int], layout: str = "rcr", dtype: str = "fp16", device: DeviceName = None
) -> GemmKernel:
    """The same pipeline, with its MFMAs and LDS reads in plain HIP for the compiler to order."""
    return _compile(in_bursts(tile, layout), False, dtype, device, "compiler_order_{}x{}x{}")


def simulator_for(loop: Loop) -> str:
    return f"sim:{loop.chip.name.lower()}"


def _compile(
    schedule: Schedule, pinned: bool, dtype: str, device: DeviceName, name: str
) -> GemmKernel:
    loop = schedule.loop
    if dtype not in _CPP_TYPES:
        raise ArgumentError(f"Scheduled loops take fp16 or bf16, not {dtype!r}.")
    chosen = devices.device(device)
    if chosen.target not in (targets := {loop.chip.arch, "gfx950"}):
        if device is not None:
            needs = " or ".join(sorted(targets))
            raise ArgumentError(f"{loop} needs {needs}. Use the device {simulator_for(loop)}.")
        if not chosen.predicted:
            print(f"Using {simulator_for(loop)}, since {chosen.model} cannot run this loop.")
        chosen = devices.device(simulator_for(loop))
    function = f"{kernel_name(schedule)}<{_CPP_TYPES[dtype]}>"
    kernel = compile(generate(schedule, pinned), function, chosen)
    label = name.replace("{}x{}x{}", "x".join(map(str, loop.tile)))
    return kernel.as_gemm(
        loop.tile, THREADS, dtype, layout=loop.layout, multiples=(1, 1, 1), name=label
    )
