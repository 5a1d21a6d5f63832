"""NVIDIA GPUs, through the driver API and NVRTC. Imported only in worker processes."""

import ctypes
import re
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np
from cuda import pathfinder
from cuda.bindings import driver as cu
from cuda.bindings import nvrtc

from ..errors import ArgumentError, DeviceError
from ..sim.chips import MAX_THREADS_PER_WORKGROUP, MI300X
from ..sim.launch import Launch, TensorMap
from ..sim.occupancy import Resources, round_up
from .gpu.blas import Blas, BlasError
from .gpu.driver import PROGRAM, Card, Compiled, DriverError, OutOfMemory, Parameters, refusal

_STREAM = 0
# Dense 16-bit FLOPs per SM per cycle, by compute capability. 8-bit types go twice as fast.
_TENSOR_FLOPS = {80: 2048, 86: 1024, 87: 2048, 89: 1024, 90: 4096, 100: 8192, 120: 1024}
_REFUSALS = ("INVALID_VALUE", "LAUNCH_OUT_OF_RESOURCES", "INVALID_CLUSTER_SIZE")


def _call(function: Callable[..., tuple], *arguments: object) -> Any:
    """The bindings return a status, then their results."""
    status, *results = function(*arguments)
    if status:
        kind = OutOfMemory if status is cu.CUresult.CUDA_ERROR_OUT_OF_MEMORY else DriverError
        raise kind(f"{function.__name__} returned {status.name}")
    return results[0] if len(results) == 1 else results


class Compiler:
    def version(self) -> str:
        try:
            return "NVRTC {}.{}".format(*_call(nvrtc.nvrtcVersion))
        except RuntimeError:
            raise DeviceError("NVRTC is missing (pip install 'gemm-tutorial[nvidia]').") from None

    def compile(self, text: str, name: str, target: str, options: Sequence[str]) -> Compiled | str:
        # NVRTC's own cache would skip ptxas, whose report we read.
        flags = ["-std=c++20", "-default-device", "-lineinfo", "--no-cache", "--ptxas-options=-v"]
        encoded = [each.encode() for each in (f"-arch={target}", *flags, *options)]
        program = _call(nvrtc.nvrtcCreateProgram, text.encode(), PROGRAM, 0, [], [])

        def fetch(what: str) -> bytes:
            contents = bytearray(_call(getattr(nvrtc, f"nvrtcGet{what}Size"), program))
            _call(getattr(nvrtc, f"nvrtcGet{what}"), program, contents)
            return bytes(contents)

        try:
            _call(nvrtc.nvrtcAddNameExpression, program, name.encode())
            (failed,) = nvrtc.nvrtcCompileProgram(program, len(encoded), encoded)
            log = fetch("ProgramLog").rstrip(b"\0").decode(errors="replace")
            if failed:
                return log or failed.name
            symbol = _call(nvrtc.nvrtcGetLoweredName, program, name.encode()).decode()
            if f"Function properties for {symbol}\n" not in log:
                return f"error: {name} is not a __global__ function with a body."
            ptx = fetch("PTX").decode(errors="replace")
            return Compiled(fetch("CUBIN"), symbol, _resources(symbol, log, ptx))
        finally:
            _call(nvrtc.nvrtcDestroyProgram, program)


def _resources(symbol: str, log: str, ptx: str) -> Resources:
    report = log.partition(f"Function properties for {symbol}\n")[2].partition("Compiling entry")[0]

    def count(what: str) -> int:
        return int(found[1]) if (found := re.search(rf"(\d+) {what}", report)) else 0

    head = ptx.partition(f".entry {symbol}(")[2].partition("{")[0]
    bound = re.search(r"\.maxntid ([\d, ]+)", head)
    return Resources(
        vgprs=count("registers"),
        lds_bytes=count("bytes smem"),
        scratch_bytes=count("bytes stack frame"),
        spills=count("bytes spill stores") // 4,
        max_threads=prod(map(int, bound[1].split(","))) if bound else MAX_THREADS_PER_WORKGROUP,
    )


class Driver:
    def __init__(self) -> None:
        self._library = ctypes.CDLL("libcuda.so.1")
        try:
            _call(cu.cuInit, 0)
        except DriverError as error:
            raise DeviceError(f"NVIDIA's driver finds no usable GPU ({error}).") from None
        if (version := _call(cu.cuDriverGetVersion)) < 13000:
            raise DeviceError(
                f"NVIDIA's driver supports CUDA {version // 1000}, and the course needs CUDA 13 "
                "(driver 580 or newer)."
            )

    def version(self) -> str:
        major, rest = divmod(_call(cu.cuDriverGetVersion), 1000)
        return f"CUDA {major}.{rest // 10}"

    def cards(self) -> list[Card]:
        return [self._card(index) for index in range(_call(cu.cuDeviceGetCount))]

    def _card(self, index: int) -> Card:
        device = _call(cu.cuDeviceGet, index)

        def fact(name: str) -> int:
            attribute = getattr(cu.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
            return _call(cu.cuDeviceGetAttribute, attribute, device)

        model = _call(cu.cuDeviceGetName, 256, device).partition(b"\0")[0].decode()
        capability = 10 * fact("COMPUTE_CAPABILITY_MAJOR") + fact("COMPUTE_CAPABILITY_MINOR")
        too_old = (
            f"{model} is sm_{capability}, and the course needs sm_80 or newer, so use sim:mi300x."
        )
        cycles = fact("MULTIPROCESSOR_COUNT") * fact("CLOCK_RATE") * 1e3
        peak = _TENSOR_FLOPS.get(capability, 0) * cycles / 1e12
        ratios = {"fp16": 1, "bf16": 1, "fp8": 2, "bf8": 2, "int8": 2}
        return Card(
            index=index,
            bus_id=_call(cu.cuDeviceGetPCIBusId, 32, device).partition(b"\0")[0].decode(),
            model=model,
            target="sm_90a" if capability == 90 else f"sm_{capability}",  # wgmma needs the "a"
            unsupported=too_old if capability < 80 else "",
            chip=MI300X,
            compute_units=fact("MULTIPROCESSOR_COUNT"),
            lds_bytes=fact("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"),
            cache_bytes=fact("L2_CACHE_SIZE"),
            memory_bytes=_call(cu.cuDeviceTotalMem, device),
            peak_tflops={dtype: ratio * peak for dtype, ratio in ratios.items() if peak},
        )

    def select(self, index: int) -> None:
        self._lds_bytes = self._card(index).lds_bytes
        context = _call(cu.cuDevicePrimaryCtxRetain, _call(cu.cuDeviceGet, index))
        _call(cu.cuCtxSetCurrent, context)

    def blas(self) -> Blas:
        try:
            library = ctypes.CDLL(pathfinder.load_nvidia_dynamic_lib("cublas").abs_path)
        except (RuntimeError, OSError):
            raise BlasError("cuBLAS is missing (pip install nvidia-cublas)") from None
        return Blas(
            "cuBLAS",
            library.cublasCreate_v2,
            library.cublasGemmEx,
            as_is=0,
            transposed=1,
            compute_fp32=68,
            compute_int32=72,
            default_algorithm=-1,
            not_supported=15,
        )

    def allocate(self, nbytes: int) -> int:
        return int(_call(cu.cuMemAlloc, nbytes))

    def free(self, address: int) -> None:
        _call(cu.cuMemFree, address)

    def free_bytes(self) -> int:
        return _call(cu.cuMemGetInfo)[0]

    def upload(self, address: int, data: np.ndarray) -> None:
        _call(cu.cuMemcpyHtoD, address, data.ctypes.data, data.nbytes)

    def download(self, data: np.ndarray, address: int) -> None:
        _call(cu.cuMemcpyDtoH, data.ctypes.data, address, data.nbytes)

    def copy(self, destination: int, source: int, nbytes: int) -> None:
        _call(cu.cuMemcpyDtoD, destination, source, nbytes)

    def clear(self, address: int, nbytes: int) -> None:
        _call(cu.cuMemsetD8Async, address, 0, nbytes, _STREAM)

    def load(self, code: bytes, symbol: str) -> Any:
        module = _call(cu.cuModuleLoadData, code)
        function = _call(cu.cuModuleGetFunction, module, symbol.encode())
        # A kernel gets more than 48 KiB only by asking.
        names = cu.CUfunction_attribute
        static = _call(cu.cuFuncGetAttribute, names.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function)
        dynamic = names.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        _call(cu.cuFuncSetAttribute, function, dynamic, self._lds_bytes - static)
        return module, function

    def unload(self, kernel: Any) -> None:
        _call(cu.cuModuleUnload, kernel[0])

    def occupancy(self, kernel: Any, threads: int, shared_bytes: int) -> int:
        query = cu.cuOccupancyMaxActiveBlocksPerMultiprocessor
        return _call(query, kernel[1], threads, shared_bytes)

    def encode(self, tensor_map: TensorMap, address: int) -> bytes:
        # Not through the bindings: their descriptor lacks the alignment that the driver asks for.
        room = ctypes.create_string_buffer(256)
        descriptor = round_up(ctypes.addressof(room), 128)
        rank = len(tensor_map.shape)
        wide, narrow = ctypes.c_uint64 * rank, ctypes.c_uint32 * rank
        status = self._library.cuTensorMapEncodeTiled(
            ctypes.c_void_p(descriptor),
            (1, 2, 4).index(tensor_map.element_bytes),  # as unsigned integers
            rank,
            ctypes.c_void_p(address),
            wide(*tensor_map.shape),
            wide(*tensor_map.strides),
            narrow(*tensor_map.box),
            narrow(*[1] * rank),  # take every element
            0,  # no interleaving
            (0, 32, 64, 128).index(tensor_map.swizzle_bytes),
            (0, 64, 128, 256).index(tensor_map.l2_promotion_bytes),
            0,  # zeros beyond the edges
        )
        if status:
            raise ArgumentError(f"The driver refused {tensor_map} ({cu.CUresult(status).name}).")
        return ctypes.string_at(descriptor, 128)

    def launcher(
        self, kernel: Any, launch: Launch, arguments: Sequence[bytearray]
    ) -> Callable[[], object]:
        parameters, configuration = Parameters(arguments), _configuration(launch)

        def start() -> None:
            (status,) = cu.cuLaunchKernelEx(configuration, kernel[1], parameters.address, 0)
            if status and status.name.endswith(_REFUSALS):
                raise refusal(status.name, launch)
            if status:
                raise DriverError(f"cuLaunchKernelEx returned {status.name}")

        return start

    def synchronize(self) -> None:
        _call(cu.cuCtxSynchronize)

    def create_event(self) -> Any:
        return _call(cu.cuEventCreate, 0)

    def destroy_event(self, event: Any) -> None:
        _call(cu.cuEventDestroy, event)

    def record(self, event: Any) -> None:
        _call(cu.cuEventRecord, event, _STREAM)

    def seconds_between(self, start: Any, stop: Any) -> float:
        return _call(cu.cuEventElapsedTime, start, stop) / 1e3


def _configuration(launch: Launch) -> Any:
    configuration = cu.CUlaunchConfig()
    configuration.gridDimX, configuration.gridDimY, configuration.gridDimZ = launch.grid
    configuration.blockDimX, configuration.blockDimY, configuration.blockDimZ = launch.block
    configuration.sharedMemBytes = launch.shared_bytes
    if launch.cluster:
        attribute = cu.CUlaunchAttribute()
        attribute.id = cu.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
        shape = attribute.value.clusterDim
        shape.x, shape.y, shape.z = launch.cluster
        configuration.attrs, configuration.numAttrs = [attribute], 1
    return configuration
