"""AMD GPUs, through hip-python, on ROCm 6.3 or newer. Imported only in worker processes."""

import ctypes
import io
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from rocm.bindings import hip, hiprtc
from rocm.bindings.util.paths import get_library_path

from ..errors import ArgumentError, DeviceError
from ..sim.chips import CHIPS, MI300X, chip_for_arch
from ..sim.launch import Launch, TensorMap
from ..sim.occupancy import Resources
from .gpu.blas import Blas, BlasError
from .gpu.driver import PROGRAM, Card, Compiled, DriverError, OutOfMemory, Parameters, refusal

_STREAM = None
_OLDEST = (6, 3)
_EVENT_DISABLE_SYSTEM_FENCE = 0x20000000  # a macro, which hip-python lacks
# HIP answers more threads than __launch_bounds__ allows with hipErrorLaunchFailure.
_REFUSALS = ("InvalidValue", "InvalidConfiguration", "LaunchOutOfResources", "LaunchFailure")
_HOPPER_ONLY = "Tensor maps and clusters exist only on NVIDIA's Hopper and later GPUs."


def _call(function: Callable[..., tuple], *arguments: object) -> Any:
    """The bindings return a status, then their results."""
    status, *results = function(*arguments)
    if status:
        kind = OutOfMemory if status is hip.hipError_t.hipErrorOutOfMemory else DriverError
        raise kind(f"{function.__name__} returned {status.name}")
    return results[0] if len(results) == 1 else results


def _unloadable(error: RuntimeError) -> DeviceError:
    return DeviceError(f"hip-python cannot load a part of ROCm ({error}).")


class Compiler:
    def version(self) -> str:
        try:
            _call(hiprtc.hiprtcVersion)
        except RuntimeError as error:
            raise _unloadable(error) from None
        # hiprtcVersion says 9.0 in every release. The library's file is named for the real one.
        file = os.path.realpath(os.fsdecode(get_library_path("hiprtc")))
        return f"hiprtc {file.rpartition('.so')[2].lstrip('.')}".strip()

    def compile(self, text: str, name: str, target: str, options: Sequence[str]) -> Compiled | str:
        flags = [f"--offload-arch={target}", "-std=c++20", "-fno-discard-value-names", *options]
        program = _call(hiprtc.hiprtcCreateProgram, text.encode(), PROGRAM, 0, [], [])

        def fetch(what: str) -> bytes:
            contents = bytearray(_call(getattr(hiprtc, f"hiprtcGet{what}Size"), program))
            if contents:
                _call(getattr(hiprtc, f"hiprtcGet{what}"), program, contents)
            return bytes(contents)

        try:
            _call(hiprtc.hiprtcAddNameExpression, program, name.encode())
            encoded = [flag.encode() for flag in flags]
            (failed,) = hiprtc.hiprtcCompileProgram(program, len(encoded), encoded)
            if failed:
                return fetch("ProgramLog").rstrip(b"\0").decode(errors="replace") or failed.name
            _, symbol = hiprtc.hiprtcGetLoweredName(program, name.encode())
            if not (facts := _metadata(code := fetch("Code")).get(str(symbol))):
                return f"error: {name} is not a __global__ function with a body."
            return _describe(code, facts)
        finally:
            _call(hiprtc.hiprtcDestroyProgram, program.createRef())


def _metadata(code: bytes) -> dict[str, dict[str, Any]]:
    """By symbol, what a code object says of each kernel. LLVM's AMDGPU guide lists the keys."""
    import msgpack
    from elftools.elf.elffile import ELFFile

    section: Any = ELFFile(io.BytesIO(code)).get_section_by_name(".note")
    note = next(note for note in section.iter_notes() if note.n_name == "AMDGPU")
    return {each[".name"]: each for each in msgpack.unpackb(note.n_descdata)["amdhsa.kernels"]}


def _describe(code: bytes, facts: dict[str, Any]) -> Compiled:
    agprs = facts.get(".agpr_count", 0)
    resources = Resources(
        vgprs=facts[".vgpr_count"] - agprs,  # that count is of both kinds
        agprs=agprs,
        sgprs=facts[".sgpr_count"],
        lds_bytes=facts[".group_segment_fixed_size"],
        scratch_bytes=facts[".private_segment_fixed_size"],
        spills=facts.get(".vgpr_spill_count", 0),
        max_threads=facts[".max_flat_workgroup_size"],
    )
    own = [each for each in facts.get(".args", ()) if "hidden" not in each[".value_kind"]]
    names = tuple(each.get(".name", "").removesuffix(".coerce") or None for each in own)
    return Compiled(code, facts[".name"], resources, names)


class Driver:
    def __init__(self) -> None:
        try:
            version = _call(hip.hipRuntimeGetVersion)
        except RuntimeError as error:
            raise _unloadable(error) from None
        except DriverError as error:
            raise _no_gpu(error) from None
        self._version = divmod(version // 100_000, 100)
        if self._version < _OLDEST:
            raise DeviceError(f"{self.version()} is too old: the course needs ROCm 6.3 or newer.")

    def version(self) -> str:
        return "HIP {}.{}".format(*self._version)

    def cards(self) -> list[Card]:
        try:
            count = _call(hip.hipGetDeviceCount)
        except DriverError as error:
            raise _no_gpu(error) from None
        return [self._card(index) for index in range(count)]

    def _card(self, index: int) -> Card:
        facts = _call(hip.hipGetDeviceProperties, index)
        target = facts.gcnArchName.partition(":")[0]  # code for "gfx942" runs in all its modes
        model = facts.name or target  # the name is empty where ROCm's list of products lacks it
        known = chip_for_arch(target)
        chip = known or MI300X
        archs = ", ".join(sorted(each.arch for each in CHIPS.values()))
        unsupported = (
            f"{model} is {target}, and the course's MFMA kernels need one of {archs}, "
            "so use sim:mi300x."
        )
        # The table has one product of each family; others have fewer CUs, or are partitions.
        share = facts.multiProcessorCount / chip.compute_units
        speed = share * max(facts.clockRate / 1e6 / chip.peak_ghz, 1)
        return Card(
            index=index,
            bus_id=str(_call(hip.hipDeviceGetPCIBusId, 32, index)),
            model=model,
            target=target,
            unsupported="" if known else unsupported,
            chip=chip,
            compute_units=facts.multiProcessorCount,
            lds_bytes=facts.sharedMemPerBlock,
            cache_bytes=chip.xcds * chip.l2_bytes + chip.infinity_cache_bytes,
            memory_bytes=facts.totalGlobalMem,
            peak_tflops={dtype: speed * chip.peak_tflops(dtype) for dtype in chip.mfma_cycles_by_k},
        )

    def select(self, index: int) -> None:
        _call(hip.hipSetDevice, index)

    def blas(self) -> Blas:
        try:
            library = ctypes.CDLL(os.fsdecode(get_library_path("hipblas")))
        except OSError:
            raise BlasError("ROCm's libhipblas.so is missing") from None
        return Blas(
            "hipBLAS",
            library.hipblasCreate,
            # ROCm 7 gave this function the plain name, and dropped the one that had it.
            getattr(library, "hipblasGemmEx_v2", library.hipblasGemmEx),
            as_is=111,
            transposed=112,
            compute_fp32=2,
            compute_int32=9,
            default_algorithm=160,
            not_supported=7,
        )

    def allocate(self, nbytes: int) -> int:
        return int(_call(hip.hipMalloc, nbytes))

    def free(self, address: int) -> None:
        _call(hip.hipFree, address)

    def free_bytes(self) -> int:
        return _call(hip.hipMemGetInfo)[0]

    def upload(self, address: int, data: np.ndarray) -> None:
        _call(hip.hipMemcpyHtoD, address, data.ctypes.data, data.nbytes)

    def download(self, data: np.ndarray, address: int) -> None:
        _call(hip.hipMemcpyDtoH, data.ctypes.data, address, data.nbytes)

    def copy(self, destination: int, source: int, nbytes: int) -> None:
        _call(hip.hipMemcpyDtoD, destination, source, nbytes)

    def clear(self, address: int, nbytes: int) -> None:
        _call(hip.hipMemsetAsync, address, 0, nbytes, _STREAM)

    def load(self, code: bytes, symbol: str) -> Any:
        module = _call(hip.hipModuleLoadData, code)
        # The module goes on reading `code`, so the three stay together.
        return module, _call(hip.hipModuleGetFunction, module, symbol.encode()), code

    def unload(self, kernel: Any) -> None:
        _call(hip.hipModuleUnload, kernel[0])

    def occupancy(self, kernel: Any, threads: int, shared_bytes: int) -> int:
        query = hip.hipModuleOccupancyMaxActiveBlocksPerMultiprocessor
        return _call(query, kernel[1], threads, shared_bytes)

    def encode(self, tensor_map: TensorMap, address: int) -> bytes:
        raise ArgumentError(_HOPPER_ONLY)

    def launcher(
        self, kernel: Any, launch: Launch, arguments: Sequence[bytearray]
    ) -> Callable[[], object]:
        if launch.cluster:
            raise ArgumentError(_HOPPER_ONLY)
        # With kernelParams, HIP places each argument by the compiler's own offsets. hip-python's
        # packing of `extra` guesses alignment from size, which is wrong for many structs.
        parameters = Parameters(arguments)
        shape = (*launch.grid, *launch.block, launch.shared_bytes)

        def start() -> None:
            (status,) = hip.hipModuleLaunchKernel(
                kernel[1], *shape, _STREAM, parameters.address, None
            )
            if status and status.name.endswith(_REFUSALS):
                raise refusal(status.name, launch)
            if status:
                raise DriverError(f"hipModuleLaunchKernel returned {status.name}")

        return start

    def synchronize(self) -> None:
        _call(hip.hipDeviceSynchronize)

    def create_event(self) -> Any:
        # Without the flag, each event would add a write-back of the caches to the time.
        return _call(hip.hipEventCreateWithFlags, _EVENT_DISABLE_SYSTEM_FENCE)

    def destroy_event(self, event: Any) -> None:
        _call(hip.hipEventDestroy, event)

    def record(self, event: Any) -> None:
        _call(hip.hipEventRecord, event, _STREAM)

    def seconds_between(self, start: Any, stop: Any) -> float:
        return _call(hip.hipEventElapsedTime, start, stop) / 1e3


def _no_gpu(error: DriverError) -> DeviceError:
    if os.path.exists("/dev/kfd") and not os.access("/dev/kfd", os.R_OK | os.W_OK):
        return DeviceError("You may not open /dev/kfd: ask to join the render and video groups.")
    return DeviceError(f"ROCm is installed, but finds no AMD GPU ({error}).")
