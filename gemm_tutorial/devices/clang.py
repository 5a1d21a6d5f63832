"""HIP source to AMD assembly, with the clang inside the `ziglang` wheel or one that you name."""

import importlib.util
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .. import limits
from ..errors import CompileError, DeviceError
from ..paths import HIP_INCLUDE, INCLUDE
from .base import Source
from .cache import cached
from .diagnostics import compile_error
from .signature import with_probe

ENTRY = "gt_entry"  # a constant that points to the kernel: it instantiates it and names its symbol

FLAGS = (
    *("-x", "hip", "-std=c++20", "--cuda-device-only", "-nogpuinc", "-nogpulib", "-nostdinc"),
    "--target=x86_64-unknown-linux-gnu",  # the same types, and so the same code, on every host
    *("-gline-tables-only", "-fdebug-compilation-dir=.", "-fno-discard-value-names"),
    *("-fuse-cuid=none", "-fno-color-diagnostics", "-ferror-limit=5", "-S"),
    "-fno-finite-loops",  # C++ would let the compiler delete an endless loop, and hide the hang
    *("-include", "hip/hip_runtime.h"),  # as hiprtc does
)


def command() -> list[str]:
    if chosen := os.environ.get("GEMM_TUTORIAL_CLANG"):
        if path := shutil.which(chosen):
            return [os.path.abspath(path)]
        raise DeviceError(f"GEMM_TUTORIAL_CLANG is {chosen!r}, which is not a program.")
    wheel = importlib.util.find_spec("ziglang")
    if wheel is None or wheel.origin is None:
        raise DeviceError(
            "The simulator needs clang: install the ziglang package, or set GEMM_TUTORIAL_CLANG."
        )
    return [str(Path(wheel.origin).with_name("zig.exe" if os.name == "nt" else "zig")), "clang"]


def assembly(source: Source, arch: str, flags: Sequence[str] = ("-O3",)) -> str:
    """The assembly of `source`, with the description of its kernel's parameters."""
    compiler = command()
    text = with_probe(source, entry=ENTRY)
    folders = [*source.include_dirs, INCLUDE, HIP_INCLUDE]
    options = [*FLAGS, f"--offload-arch={arch}", *flags]
    options += [f"-D{name}={value}" for name, value in source.defines.items()]
    program = os.stat(compiler[0])

    def build() -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "in").write_bytes(text.encode())
            searched = [*(f"-I{folder}" for folder in folders[:-1]), f"-isystem{HIP_INCLUDE}"]
            succeeded, log = _run([*compiler, *options, *searched, "in", "-o", "out"], scratch)
            if not succeeded:
                raise compile_error(log, source, arch)
            output = Path(scratch, "out")
            size = output.stat().st_size
            limits.require_at_most(size, limits.ASSEMBLY_BYTES, "The assembly's size in bytes")
            return output.read_bytes()

    settings = [*compiler, str(program.st_size), str(program.st_mtime_ns), *options]
    return cached(f"#include <hip/hip_runtime.h>\n{text}", folders, settings, build).decode()


def _run(arguments: list[str], folder: str) -> tuple[bool, str]:
    """Run the compiler, and stop it if it passes a limit or the learner interrupts."""
    with subprocess.Popen(
        arguments, cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        try:
            while True:
                try:
                    log = process.communicate(timeout=0.25)[1]
                    return process.returncode == 0, log.decode(errors="replace")
                except subprocess.TimeoutExpired:
                    _enforce_limits(process.pid)
        finally:
            process.kill()


def _enforce_limits(pid: int) -> None:
    import psutil

    try:
        family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
        seconds = sum(sum(process.cpu_times()[:2]) for process in family)
        memory = sum(process.memory_info().rss for process in family)
        if seconds <= limits.COMPILE_SECONDS and memory <= limits.COMPILE_BYTES:
            return
        for process in reversed(family):
            process.kill()
    except psutil.NoSuchProcess:  # it has just finished
        return
    passed = f"{limits.COMPILE_BYTES >> 20:,} MiB of memory"
    if seconds > limits.COMPILE_SECONDS:
        passed = f"{limits.COMPILE_SECONDS} s"
    raise CompileError(
        f"The compiler was stopped at its limit of {passed}. "
        "Look for a huge unrolled loop, or a template or macro that keeps expanding."
    )
