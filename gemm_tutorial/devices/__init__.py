"""Finds devices by name, and chooses the default."""

import functools
import os
import re

from ..errors import DeviceError
from ..sim.chips import CHIPS
from .base import Device
from .simulated import SimulatedDevice

VARIABLE = "GEMM_TUTORIAL_DEVICE"
GPUS = ("amd", "nvidia")
SIMULATED = tuple(f"sim:{chip}" for chip in CHIPS)


def device(name: str | Device | None = None) -> Device:
    """The device with this name, or the default. A name never turns into another device."""
    if name is None:
        return _default()[0]
    if hasattr(name, "compile") and not isinstance(name, str):
        return name
    found = probe(str(name))
    if isinstance(found, str):
        raise DeviceError(
            f"Cannot use {name!r}: {found} Simulated devices: {', '.join(SIMULATED)}."
        )
    return found


def simulator_for(real: Device) -> Device:
    """The simulated device that checks and profiles kernels on behalf of this one."""
    return device(f"sim:{real.chip.name}")


def which_device() -> None:
    """Say which device is the default, and why."""
    chosen, why = _default()
    throughput = "predicted" if chosen.predicted else "measured"
    kind = "a simulated " if chosen.predicted else ""
    what = f"{kind}{chosen.model} ({chosen.target})"
    print(f"Device: {chosen.name}, {what}. Throughput is {throughput}.")
    print(f"Why: {why}", *getattr(chosen, "notes", ()), sep="\n")


def _default() -> tuple[Device, str]:
    if name := os.environ.get(VARIABLE, "").strip():
        return device(name), f"{VARIABLE} names it."
    reasons = ""
    for kind in GPUS:
        found = probe(kind)
        if not isinstance(found, str):
            return found, f"it is the first GPU that works.{reasons}"
        reasons += f"\n  {kind}: {found}"
    return device(SIMULATED[0]), f"no GPU can be used.{reasons}"


@functools.cache
def probe(name: str) -> Device | str:
    """The device, or the reason why it cannot be used."""
    if name != (plain := name.strip().lower()):
        return probe(plain)
    if name in SIMULATED:
        return SimulatedDevice(name.removeprefix("sim:"))
    if not (gpu := re.fullmatch(r"(amd|nvidia)(?::(\d{1,4}))?", name)):
        return "a GPU is named amd, amd:N, nvidia or nvidia:N."
    from .gpu import open_gpu

    try:
        return open_gpu("amd" if gpu[1] == "amd" else "nvidia", int(gpu[2]) if gpu[2] else None)
    except DeviceError as reason:
        return str(reason)
