"""hiprtc and NVRTC, run in workers because a compiler can crash. Neither needs a GPU."""

import base64
import json
import queue
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from ... import limits
from ...errors import CompileError
from ...paths import INCLUDE
from ...sim.occupancy import Resources
from .. import signature
from ..base import Binary, Source
from ..cache import cached
from ..diagnostics import compile_error
from .driver import Compiled, Compiler, Vendor, backend
from .worker import Worker, WorkerDied

# What stands in for ROCm's headers, which neither compiler can count on finding.
_HEADERS = {"amd": Path(__file__).with_name("hiprtc"), "nvidia": INCLUDE / "port" / "nvidia"}
_idle: dict[Vendor, queue.LifoQueue[Worker]] = defaultdict(queue.LifoQueue)


def compile_for(vendor: Vendor, source: Source, target: str) -> Binary:
    """Threads that call this at the same time each get a worker."""
    name = signature.kernel_name(source)
    # As clang does for the simulator, and hiprtc by itself: the basics need no #include.
    text = "#include <hip/hip_runtime.h>\n" + signature.with_probe(source)
    folders = [*source.include_dirs, INCLUDE, _HEADERS[vendor]]
    defines = [f"-D{macro}={value}" for macro, value in source.defines.items()]

    def build() -> bytes:
        options = [*defines, *(f"-I{folder}" for folder in folders)]
        try:
            result = _call(vendor, "compile", text, source.filename, name, target, options)
        except WorkerDied as death:
            raise CompileError(
                f"{version(vendor)} stopped while compiling {source.filename} for {target} "
                f"({death}). It may be too old for that target, or have reached its limit of "
                f"{limits.COMPILE_SECONDS} s or {limits.COMPILE_BYTES >> 20:,} MiB."
            ) from None
        if isinstance(result, str):
            raise compile_error(result, source, target)
        return json.dumps(
            asdict(result) | {"code": base64.b64encode(result.code).decode()}
        ).encode()

    built = json.loads(cached(text, folders, [*_identity(vendor), target, *defines], build))
    code = base64.b64decode(built["code"])
    parameters = signature.decode(code)
    if len(names := built["parameter_names"]) == len(parameters):
        parameters = tuple(map(signature.Parameter, (each.type for each in parameters), names))
    resources = Resources(**built["resources"])
    return Binary(source, name, built["symbol"], target, code, parameters, resources)


@cache
def version(vendor: Vendor) -> str:
    return _call(vendor, "version")


@cache
def _identity(vendor: Vendor) -> tuple[str, str]:
    """The compiler, and the module that holds its flags."""
    return version(vendor), Path(__file__).parents[1].joinpath(f"{vendor}.py").read_text("utf-8")


def _call(vendor: Vendor, method: str, *arguments: object) -> Any:
    try:
        worker = _idle[vendor].get_nowait()
    except queue.Empty:
        worker = Worker(_Limited, vendor)
    try:
        return worker.call(method, *arguments)
    finally:
        _idle[vendor].put(worker)


class _Limited:
    """The worker's side: the vendor's compiler, which the system stops at our limits."""

    def __init__(self, vendor: Vendor) -> None:
        self._compiler: Compiler = backend(vendor).Compiler()

    def version(self) -> str:
        return self._compiler.version()

    def compile(self, *arguments: Any) -> Compiled | str:
        with _limits():
            return self._compiler.compile(*arguments)


@contextmanager
def _limits() -> Iterator[None]:
    import resource

    import psutil

    me = psutil.Process()
    wanted = {
        resource.RLIMIT_CPU: int(sum(me.cpu_times()[:2])) + limits.COMPILE_SECONDS,
        resource.RLIMIT_DATA: me.memory_info().data + limits.COMPILE_BYTES,
    }
    before = {kind: resource.getrlimit(kind) for kind in wanted}
    for kind, (soft, hard) in before.items():
        if soft == resource.RLIM_INFINITY or wanted[kind] < soft:
            resource.setrlimit(kind, (wanted[kind], hard))
    try:
        yield
    finally:
        for kind, limit in before.items():
            resource.setrlimit(kind, limit)
