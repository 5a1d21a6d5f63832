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
from .. import clang, signature
from ..base import Binary, Source
from ..cache import cached
from ..diagnostics import compile_error
from .driver import Compiled, Compiler, Vendor, backend
from .worker import Worker, WorkerDied

# What stands in for ROCm's headers and the standard library, which neither compiler has.
_STANDARD = Path(__file__).with_name("include")
_HEADERS = {"amd": _STANDARD / "hiprtc", "nvidia": INCLUDE / "port" / "nvidia"}
_idle: dict[Vendor, queue.LifoQueue[Worker]] = defaultdict(queue.LifoQueue)


def compile_for(vendor: Vendor, source: Source, target: str) -> Binary:
    """Threads that call this at the same time each get a worker."""
    name = signature.kernel_name(source)
    # As clang does for the simulator, and hiprtc by itself: the basics need no #include.
    text = "#include <hip/hip_runtime.h>\n" + signature.with_probe(source)
    folders = [*source.include_dirs, INCLUDE, _HEADERS[vendor], _STANDARD]
    defines = [f"-D{macro}={value}" for macro, value in source.defines.items()]

    def build() -> bytes:
        options = [*defines, *(f"-I{folder}" for folder in folders)]
        try:
            result = _call(vendor, "compile", text, name, target, options)
        except WorkerDied as death:
            raise CompileError(
                f"{version(vendor)} stopped while compiling {source.filename} for {target} "
                f"({death}). It may be too old for that target, or have reached its limit of "
                f"{limits.COMPILE_SECONDS} s or {limits.COMPILE_BYTES >> 20:,} MiB."
            ) from None
        if isinstance(result, str):
            if "undeclared identifier '__builtin_amdgcn_" in result:
                # An older hiprtc has not heard of a newer chip's instructions. Our clang has.
                clang.assembly(source, target)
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


def version(vendor: Vendor) -> str:
    return _identity(vendor)[0]


@cache
def _identity(vendor: Vendor) -> list[str]:
    return _call(vendor, "identity")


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
        self._module = backend(vendor)
        self._compiler: Compiler = self._module.Compiler()

    def identity(self) -> list[str]:
        """The version; then its libraries and our flags, which can change while that stays."""
        import psutil

        version = self._compiler.version()
        loaded = (Path(each.path) for each in psutil.Process().memory_maps())
        files = [each for each in loaded if each.match("lib*rtc*.so*")]
        flags = Path(self._module.__file__).read_text(encoding="utf-8")
        return [version, *sorted(f"{each} {each.stat().st_mtime_ns}" for each in files), flags]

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
