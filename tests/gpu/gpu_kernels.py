"""Small kernels, and launches of them in the form that a device takes."""

from contextlib import ExitStack

import numpy as np

from gemm_tutorial.devices.base import Source
from gemm_tutorial.devices.gpu.driver import backend
from gemm_tutorial.devices.gpu.memory import Placement
from gemm_tutorial.sim.launch import Buffer, Launch, Pointer

SCALE = Source("""
__global__ void scale(const float* in, float* out, float factor, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = factor * in[i];
}""")
WILD_STORE = Source("__global__ void wild(float* c) { c[0] = 1; c[1ll << 28] = 1; }")
ENDLESS = Source("__global__ void endless(volatile int* flag) { while (*flag == 0) {} }")


def launch_of(*arguments, grid=1, block=64, **options):
    """Arrays and Buffers become pointers; NumPy scalars and bytes go by value."""
    packed, buffers, pointers = [], [], []
    for position, each in enumerate(arguments):
        if isinstance(each, np.ndarray):
            each = buffer_of(each, f"argument {position}")
        if isinstance(each, Buffer):
            pointers.append(Pointer("argument", position, 0, len(buffers)))
            buffers.append(each)
            each = bytes(8)
        packed.append(each if isinstance(each, bytes) else each.tobytes())
    shape = (grid, 1, 1), (block, 1, 1)
    return Launch(*shape, tuple(packed), tuple(buffers), tuple(pointers), **options)


def buffer_of(array, name):
    data = array.reshape(-1).view(np.uint8)
    return Buffer(name, array.nbytes, array.dtype, data, array.flags.writeable)


def scale_launch(values, out, factor=3):
    count = np.int32(len(values))
    return launch_of(values, out, np.float32(factor), count, grid=-(-len(values) // 64))


def assert_works(device):
    values, out = np.arange(100, dtype=np.float32), np.zeros(100, np.float32)
    device.run(device.compile(SCALE), scale_launch(values, out))
    np.testing.assert_array_equal(out, 3 * values)


class VendorProduct:
    """For a worker: the vendor's GEMM on real data, which a timing never looks at."""

    def __init__(self, vendor, index):
        self.driver = backend(vendor).Driver()
        self.driver.select(index)
        self.blas = self.driver.blas()

    def multiply(self, a, b, c, dtype, layout):
        stored = [x if order == "r" else x.T for x, order in zip((a, b, c), layout, strict=True)]
        with ExitStack() as cleanup:
            placement = Placement(self.driver, launch_of(*map(np.copy, stored, "CCC")), cleanup)
            (m, k), n = a.shape, b.shape[1]
            self.blas.gemm(*placement.addresses[0], m=m, n=n, k=k, dtype=dtype, layout=layout)
            return placement.results()[2].view(c.dtype).reshape(c.shape)
