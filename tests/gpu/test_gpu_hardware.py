"""What only a real card can show."""

from dataclasses import replace

import numpy as np
import pytest
from gpu_kernels import SCALE, buffer_of, launch_of

from gemm_tutorial.devices.base import Source
from gemm_tutorial.sim.launch import Buffer, Pointer, TensorMap

pytestmark = pytest.mark.gpu


@pytest.fixture
def hopper(hardware):
    if hardware.target != "sm_90a":
        pytest.skip("needs a Hopper GPU")
    return hardware


def test_printf_reaches_the_notebook(hardware, capsys):
    source = Source('__global__ void greet() { printf("thread %d\\n", (int)threadIdx.x); }')
    hardware.run(hardware.compile(source), launch_of(block=1))
    assert capsys.readouterr().out == "thread 0\n"


def test_twice_the_bytes_take_twice_the_time(hardware):
    def seconds(count):
        data = Buffer("data", 4 * count, np.dtype(np.float32))
        launch = launch_of(data, data, np.float32(2), np.int32(count), grid=count // 256, block=256)
        return hardware.time(hardware.compile(SCALE), launch).seconds

    assert seconds(2**27) / seconds(2**26) == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("dtype", ["fp16", "bf16", "int8"])
def test_the_vendors_gemm_is_fast_but_under_the_peak(hardware, dtype):
    tflops = 2 * 4096**3 / hardware.time_vendor(4096, 4096, 4096, dtype, "rcr").seconds / 1e12
    assert 0.1 < tflops / hardware.peak_tflops(dtype) < 1


def test_workgroups_of_a_cluster_know_their_rank(hopper):
    source = Source("""
        __global__ void ranks(int* out) {
            asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(out[blockIdx.x]));
        }""")
    binary, out = hopper.compile(source), np.zeros(4, np.int32)
    hopper.run(binary, launch_of(out, grid=4, block=1, cluster=(2, 1, 1)))
    assert out.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("site", ["argument", "buffer"])
def test_a_tensor_map_describes_a_bulk_copy(hopper, site):
    source = Source("""
        struct alignas(64) Map { unsigned long long bits[16]; };
        __global__ void fill(const __grid_constant__ Map value, const Map* table, int which) {
            __shared__ alignas(128) short tile[4 * 8];
            for (int i = 0; i < 4 * 8; ++i) tile[i] = i + 1;
            asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
            asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {8, 1}], [%1];"
                         :: "l"(which ? table : &value),
                            "r"((unsigned)__cvta_generic_to_shared(tile)) : "memory");
            asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
        }""")
    matrix, index = np.zeros((3, 16), np.int16), int(site == "buffer")
    launch = launch_of(bytes(128), np.zeros(128, np.uint8), np.int32(index), block=1)
    tensor_map = TensorMap(Pointer(site, 0, 0, 1), 2, (16, 3), (32,), (8, 4), swizzle_bytes=0)
    buffers = (*launch.buffers, buffer_of(matrix, "matrix"))
    launch = replace(launch, buffers=buffers, tensor_maps=(tensor_map,))
    hopper.run(hopper.compile(source), launch)
    expected = np.zeros_like(matrix)
    expected[1:, 8:] = np.arange(1, 17).reshape(2, 8)
    np.testing.assert_array_equal(matrix, expected)
    assert hopper.time(hopper.compile(source), launch).seconds > 0
