"""Compile a HIP kernel, launch it and time it."""

import json
import numbers
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from . import arguments, devices, limits
from .devices.base import Binary, Device, Source
from .devices.diagnostics import OpaqueStruct
from .devices.signature import OPAQUE_STRUCTS
from .errors import ArgumentError, CompileError, Error
from .sim.chips import MAX_THREADS_PER_WORKGROUP
from .sim.launch import Dim3, Launch
from .sim.report import LaunchReport
from .sim.timing.result import Timing

if TYPE_CHECKING:
    from .gemm_kernel import GemmKernel

Dims = int | Sequence[int]
DeviceName = str | Device | None
T = TypeVar("T")


def compile(
    source: str | os.PathLike[str],
    name: str | None = None,
    device: DeviceName = None,
    defines: Mapping[str, object] | None = None,
) -> "Kernel":
    """Compile HIP text or a file. `name` picks one of several kernels, such as "gemm<128, 64>"."""
    if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise ArgumentError(f"name must be a kernel's name, not {name!r}.")
    if not isinstance(defines, Mapping | None):
        raise ArgumentError(f'defines must be a dict, such as {{"BM": 128}}, not {defines!r}.')
    macros = {}
    for macro, value in (defines or {}).items():
        macros[macro] = str(int(value) if isinstance(value, bool) else value)
        if not (str(macro).isidentifier() and macros[macro].isprintable()):
            raise ArgumentError(f"Cannot define {macro!r} as {value!r}: a macro is one line.")
    ready = replace(read_source(source), name=name, defines=macros)
    return on_capable_device(device, lambda chosen: Kernel.build(ready, chosen))


def on_capable_device(device: DeviceName, build: Callable[[Device], T]) -> T:
    """Where the default GPU cannot build a kernel that a simulated chip can, say so and use that.

    Any compile error counts, since NVRTC trips over AMD's types before it meets AMD's builtins.
    """
    chosen = devices.device(device)
    try:
        return build(chosen)
    except Error as error:
        if device is not None or chosen.predicted:
            raise
        if not (error.device or isinstance(error, CompileError)):
            raise
        lack = error
    name = lack.device or devices.simulator_for(chosen).name
    for _ in devices.SIMULATED:  # a chip that lacks an instruction too names the next to try
        try:
            built = build(devices.device(name))
        except Error as error:
            # Past a missing instruction, the simulator's complaint is the one to act on.
            lack, name = error if error.device or lack.device else lack, error.device
            if not name:
                break
        else:
            reason = str(lack).partition("\n")[0]
            print(f"Using {name}, since {chosen.model} cannot run this kernel: {reason}")
            return built
    raise lack


def read_source(source: object) -> Source:
    if isinstance(source, str) and not re.fullmatch(r"[^\n;{]+\.(?i:hip|cpp|cu)", source):
        return Source(source, include_dirs=(Path.cwd(),))
    if not isinstance(source, str | os.PathLike):
        raise ArgumentError(f"source must be HIP text or a path, not {type(source).__name__}.")
    path = Path(source).expanduser().absolute()
    try:
        with path.open("rb") as file:
            limits.require_at_most(path.stat().st_size, limits.SOURCE_BYTES, "The source's size")
            data = file.read(limits.SOURCE_BYTES + 1)
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror}.") from None
    text = data.decode(json.detect_encoding(data), errors="replace")  # UTF-8 or UTF-16, BOM or none
    return Source(text, re.sub(r"[^\w .+-]", "_", path.name), include_dirs=(path.parent,))


@dataclass(frozen=True, eq=False, repr=False)
class Kernel:
    binary: Binary
    device: Device

    @classmethod
    def build(cls, source: Source, device: Device) -> "Kernel":
        data = source.text.removeprefix("\ufeff").encode(errors="replace")
        limits.require_at_most(len(data), limits.SOURCE_BYTES, "The source's size")
        source = replace(source, text=re.sub(r"\r\n?", "\n", data.decode()))
        try:
            return cls(device.compile(source), device)
        except OpaqueStruct:
            opaque = replace(source, defines={**source.defines, OPAQUE_STRUCTS: "1"})
            return cls(device.compile(opaque), device)

    def __repr__(self) -> str:
        return f"<Kernel {arguments.signature_of(self.binary)} on {self.device.name}>"

    @property
    def name(self) -> str:
        return self.binary.name

    @property
    def source(self) -> str:
        return self.binary.source.text

    def on(self, device: DeviceName) -> "Kernel":
        """The same source, compiled for another device."""
        chosen = self.device if device is None else devices.device(device)
        return self if chosen.name == self.device.name else self.build(self.binary.source, chosen)

    @cached_property
    def simulated(self) -> "Kernel":
        return self.on(devices.simulator_for(self.device))

    def launch(
        self, grid: Dims, block: Dims, *args: object, shared_bytes: int = 0
    ) -> LaunchReport | None:
        """Run once, updating arrays in place. The simulator returns a report; a GPU has none."""
        return self.run(self.prepare(grid, block, *args, shared_bytes=shared_bytes))

    def profile(
        self, grid: Dims, block: Dims, *args: object, shared_bytes: int = 0
    ) -> LaunchReport:
        """`launch`, but always on the simulator, so that there is always a report."""
        report = self.simulated.launch(grid, block, *args, shared_bytes=shared_bytes)
        assert report is not None
        return report

    def time(self, grid: Dims, block: Dims, *args: object, shared_bytes: int = 0) -> Timing:
        """Measured on a GPU and predicted on the simulator. The arrays stay as they were."""
        launch = self.prepare(grid, block, *args, shared_bytes=shared_bytes)
        return self.device.time(self.binary, launch)

    def run(self, launch: Launch) -> LaunchReport | None:
        for buffer in launch.buffers:
            if buffer.data is None:
                raise ArgumentError(f"{buffer.name} is a placeholder: it can be timed but not run.")
        report = self.device.run(self.binary, launch)
        if report is not None and report.printed:  # a GPU's printf shows by itself
            print(report.printed, end="")
        return report

    def prepare(self, grid: Dims, block: Dims, *args: object, shared_bytes: int = 0) -> Launch:
        """Check a launch, and turn it into what a device takes."""
        groups, threads = _dim3(grid, "grid"), self.check_block(block, shared_bytes)
        for axis, count, size in zip("xyz", groups, threads, strict=True):
            limits.require_at_most(count * size, 2**32 - 1, f"The number of threads along {axis}")
        packed = arguments.pack(self.binary, args)
        return Launch(groups, threads, *packed, shared_bytes=int(shared_bytes))

    def check_block(self, block: Dims, shared_bytes: int) -> Dim3:
        threads, resources = _dim3(block, "block"), self.binary.resources
        most = min(resources.max_threads, MAX_THREADS_PER_WORKGROUP)
        if prod(threads) > most:
            why = "" if most == MAX_THREADS_PER_WORKGROUP else ", by its launch bounds or registers"
            raise ArgumentError(
                f"A block of {prod(threads)} threads is past the limit of {most} "
                f"for {self.name}{why}."
            )
        lds_bytes = resources.lds_bytes + limits.whole_number(shared_bytes, "shared_bytes")
        if lds_bytes > self.device.lds_bytes:
            raise ArgumentError(
                f"{self.name} needs {lds_bytes:,} bytes of LDS ({shared_bytes:,} of them dynamic), "
                f"and {self.device.model} has {self.device.lds_bytes:,} for a workgroup."
            )
        return threads

    def as_gemm(
        self, tile: Sequence[int], block: Dims, dtype: str = "fp16", **options: Any
    ) -> "GemmKernel":
        """Say how to launch this kernel on a GEMM. It must take (A, B, C, int M, int N, int K).

        `options` are fields of GemmKernel: grid, multiples, layout, output, shared_bytes and name.
        """
        from .gemm_kernel import GemmKernel

        return GemmKernel.of(self, tile, block, dtype=dtype, convention="plain", **options)

    def as_grouped_gemm(
        self, tile: Sequence[int], block: Dims, dtype: str = "fp16", **options: Any
    ) -> "GemmKernel":
        """The same for a kernel that takes (const Group* groups, int group_count).

        Further `options` are d_count, op, persistent and workgroups.
        """
        from .gemm_kernel import GemmKernel

        return GemmKernel.of(self, tile, block, dtype=dtype, convention="grouped", **options)


def _dim3(dims: Any, what: str) -> Dim3:
    sizes = [dims] if isinstance(dims, numbers.Number) else dims
    if not hasattr(sizes, "__len__") or not 1 <= len(sizes) <= 3:
        raise ArgumentError(f"{what} must be one to three whole numbers, not {dims!r}.")
    x, y, z, *_ = (limits.whole_number(size, f"Each size of {what}", 1) for size in (*sizes, 1, 1))
    return x, y, z
