"""The HIP runtime. Signatures are those of hip_runtime_api.h."""

import ctypes
import struct
from types import SimpleNamespace

import numpy as np

from gemm_tutorial.sim.chips import MI300X, chip_for_arch
from gemm_tutorial.sim.occupancy import occupancy

from . import kernels
from . import node as status
from .node import Failure, Int, Unsigned, assembly_file, host, node, store

DISABLE_SYSTEM_FENCE = 0x20000000


def _chip(index):
    return chip_for_arch(node.settings["cards"][index][1]) or MI300X


def _require(condition, error=status.INVALID_VALUE):
    if not condition:
        raise Failure(error)


def hipRuntimeGetVersion(version):
    store(version, node.settings["version"], Int)


def hipGetDeviceCount(count):
    store(count, len(node.settings["cards"]), Int)
    _require(node.settings["cards"], status.NO_DEVICE)


def hipGetDevicePropertiesR0600(properties, index: Int):
    (name, arch), chip = node.settings["cards"][index], _chip(index)
    fields = [  # offsets in hipDeviceProp_tR0600
        ("256s", 0, name.encode()),
        ("Q", 288, node.settings["memory"]),  # totalGlobalMem
        ("Q", 296, chip.lds_bytes),  # sharedMemPerBlock
        ("i", 348, round(chip.peak_ghz * 1e6)),  # clockRate, in kHz
        ("i", 388, chip.compute_units),  # multiProcessorCount
        ("256s", 1160, arch.encode()),  # gcnArchName
    ]
    for code, offset, value in fields:
        struct.pack_into(code, host(properties, 1472), offset, value)


def hipDeviceGetPCIBusId(text, length: Int, index: Int):
    _require(length >= 13)
    ctypes.memmove(text, f"0000:{index + 5:02x}:00.0\0".encode(), 13)


def hipSetDevice(index: Int):
    _require(0 <= index < len(node.settings["cards"]), status.INVALID_DEVICE)
    node.card = index


def hipDeviceSynchronize():
    node.wait()


def hipMalloc(pointer, nbytes):
    store(pointer, node.allocate(nbytes) if nbytes else 0)


def hipFree(address):
    node.wait()
    _require(node.memory.pop(address, None) is not None)


def hipMemGetInfo(free, total):
    store(free, node.free_bytes())
    store(total, node.settings["memory"])


def hipMemcpyHtoD(destination, source, nbytes):
    node.wait()
    node.view(destination, nbytes)[:] = host(source, nbytes)


def hipMemcpyDtoH(destination, source, nbytes):
    node.wait()
    host(destination, nbytes)[:] = node.view(source, nbytes)


def hipMemcpyDtoD(destination, source, nbytes):
    _require(abs(destination - source) >= nbytes)
    node.wait()
    node.view(destination, nbytes)[:] = node.view(source, nbytes)


def hipMemsetAsync(address, value: Int, nbytes, stream):
    _require(not stream and not value and nbytes == len(node.memory[address]))

    def clear():
        node.memory[address] = np.zeros(nbytes, np.uint8)
        node.clock += nbytes / 4e12

    node.queue.append(clear)


def hipModuleLoadData(module, image):
    from gemm_tutorial.sim.assembly import parse

    # No size is passed: an ELF file ends with its section headers.
    headers, size, count = struct.unpack_from("<Q10xHH", host(image, 64), 40)
    text = assembly_file(ctypes.string_at(image, headers + size * count)).read_text("utf-8")
    parsed = parse(text)
    _require(parsed.arch == _chip(node.card).arch, status.NO_BINARY)
    store(module, node.new_handle(parsed))


def hipModuleGetFunction(function, module, name):
    program = node.handles[module].kernels.get(ctypes.string_at(name).decode())
    _require(program, status.NOT_FOUND)
    store(function, node.new_handle(program))


def hipModuleUnload(module):
    for program in node.handles.pop(module).kernels.values():
        node.handles.pop(id(program), None)


def hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(count, function, threads: Int, shared):
    fit = occupancy(_chip(node.card), node.handles[function].resources, threads, shared)
    store(count, fit.workgroups_per_cu, Int)


# fmt: off
def hipModuleLaunchKernel(
    function, grid_x: Unsigned, grid_y: Unsigned, grid_z: Unsigned,
    block_x: Unsigned, block_y: Unsigned, block_z: Unsigned,
    shared: Unsigned, stream, parameters, extra,
):
    # fmt: on
    program, chip = node.handles[function], _chip(node.card)
    grid, block = (grid_x, grid_y, grid_z), (block_x, block_y, block_z)
    _require(all(grid) and not stream and parameters and not extra)
    _require(shared + program.resources.lds_bytes <= chip.lds_bytes)
    _require(all(block) and grid_x * block_x < 2**32, status.INVALID_CONFIGURATION)
    _require(np.prod(block) <= program.resources.max_threads, status.LAUNCH_FAILURE)
    # Each entry is the address of one argument, which is copied before the call returns.
    addresses = (ctypes.c_void_p * len(program.arguments)).from_address(parameters)
    sizes = [argument.size for argument in program.arguments]
    arguments = tuple(map(ctypes.string_at, addresses, sizes))
    timed = node.timing
    node.queue.append(lambda: kernels.run(program, chip, grid, block, arguments, shared, timed))


def hipEventCreateWithFlags(event, flags: Unsigned):
    _require(flags in (0, DISABLE_SYSTEM_FENCE))
    store(event, node.new_handle(SimpleNamespace(time=None)))


def hipEventDestroy(event):
    del node.handles[event]


def hipEventRecord(handle, stream):
    _require(not stream)
    event = node.handles[handle]
    event.time, node.timing = None, True
    node.queue.append(lambda: setattr(event, "time", node.clock))


def hipEventElapsedTime(milliseconds, start, stop):
    start, stop = node.handles[start].time, node.handles[stop].time
    _require(None not in (start, stop), status.NOT_READY)
    store(milliseconds, 1e3 * (stop - start), ctypes.c_float)
