"""What every GPU must do. Each test runs on real hardware, and on the stand-in HIP runtime."""

import os
import signal
import threading
from dataclasses import replace

import numpy as np
import psutil
import pytest
from gpu_kernels import (
    ENDLESS,
    SCALE,
    WILD_STORE,
    VendorProduct,
    assert_works,
    buffer_of,
    launch_of,
)
from ml_dtypes import bfloat16

from gemm_tutorial.devices.base import Source
from gemm_tutorial.devices.gpu.worker import Worker
from gemm_tutorial.errors import ArgumentError, DeviceError, KernelFault
from gemm_tutorial.sim.launch import Buffer, Pointer


def test_arguments_of_every_alignment_arrive(device):
    source = Source("""
        struct Three { short x, y, z; };
        struct alignas(16) Wide { int x, y; };
        template <int Bias>
        __global__ void gather(char a, Three b, Wide c, short d, long long e, long long* out) {
            long long values[] = {a, b.x, b.y, b.z, c.x, c.y, d, e, Bias};
            for (int i = 0; i < 9; ++i) out[i] = values[i];
        }""")
    out = np.zeros(9, np.int64)
    three, wide = np.int16([2, 3, 4]).tobytes(), np.int32([5, 6, 0, 0]).tobytes()
    launch = launch_of(np.int8(1), three, wide, np.int16(7), np.int64(2**40), out, block=1)
    device.run(device.compile(replace(source, name="gather<9>")), launch)
    assert out.tolist() == [1, 2, 3, 4, 5, 6, 7, 2**40, 9]


def test_a_table_gets_device_addresses_and_the_hosts_copy_does_not(device):
    source = Source("""
        struct Row { int* to; long long value; };
        __global__ void scatter(Row* rows) { *rows[threadIdx.x].to = rows[threadIdx.x].value; }""")
    table, out = np.int64([[0, 11], [0, 22]]), np.zeros(3, np.int32)
    launch = launch_of(table, block=2)
    inside = (Pointer("buffer", 0, 0, 1, offset=8), Pointer("buffer", 0, 16, 1))
    buffers = (*launch.buffers, buffer_of(out, "out"))
    launch = replace(launch, buffers=buffers, pointers=launch.pointers + inside)
    device.run(device.compile(source), launch)
    assert out.tolist() == [22, 0, 11]
    assert table.tolist() == [[0, 11], [0, 22]]


def test_all_of_the_lds_can_be_had_and_no_more(device):
    source = Source("""
        __global__ void last(int* out, int count) {
            extern __shared__ int lds[];
            if (threadIdx.x == 0) lds[count - 1] = count;
            __syncthreads();
            if (threadIdx.x == 1) *out = lds[count - 1];
        }""")
    binary, out, count = device.compile(source), np.zeros(1, np.int32), device.lds_bytes // 4
    device.run(binary, launch_of(out, np.int32(count), shared_bytes=4 * count))
    assert out[0] == count
    assert device.workgroups_per_cu(binary, 64, device.lds_bytes) == 1
    assert device.workgroups_per_cu(binary, 64, 1024) > 1
    with pytest.raises(ArgumentError, match="refused to launch"):
        device.run(binary, launch_of(out, np.int32(1), shared_bytes=4 * count + 1024))


def test_empty_arrays_and_no_arguments(device):
    device.run(device.compile(Source("__global__ void nothing() {}")), launch_of())
    empty, out = np.zeros(0, np.float32), np.ones(1, np.float32)
    device.run(device.compile(SCALE), launch_of(empty, out, np.float32(2), np.int32(0)))
    assert out[0] == 1


def test_timing_leaves_arrays_alone_and_gives_each_launch_fresh_counters(device):
    # A launch that found the counter used up would store through a wild address.
    source = Source("""
        __global__ void once(int* counter, float* data) {
            data[(long long)*counter << 40] = 1;
            *counter = 1;
        }""")
    counter, data = np.zeros(1, np.int32), np.zeros(50_000, np.float32)
    timing = device.time(device.compile(source), launch_of(counter, data, block=1))
    assert not counter.any() and not data.any()
    assert 0 < timing.seconds < 50e-6  # neither compiling, copies nor Python is in it
    assert (timing.predicted, timing.device) == (False, device.model)


def test_placeholders_hold_random_data_to_their_end(device):
    source = Source("""
        __global__ void probe(const float* data, int last, float* out) {
            bool plain = data[0] == 0 || data[last] == 0 || data[last] == data[last - 1];
            out[(long long)plain << 40] = 1;
        }""")
    count = 700_001
    data = Buffer("data", 4 * count, np.dtype(np.float32))
    launch = launch_of(data, np.int32(count - 1), np.zeros(1, np.float32), block=1)
    assert device.time(device.compile(source), launch).seconds > 0


@pytest.mark.parametrize("verb", ["run", "time"])
def test_a_wild_store_is_a_fault_and_the_next_launch_works(device, verb):
    c = np.zeros(4, np.float32)
    with pytest.raises(KernelFault, match=r'(?s)wild faulted on .*device="sim:') as caught:
        getattr(device, verb)(device.compile(WILD_STORE), launch_of(c, block=1))
    assert caught.value.kind == "gpu_fault"
    assert not c.any()
    assert_works(device)


def test_an_endless_kernel_is_stopped(device, monkeypatch):
    binary = device.compile(ENDLESS)
    with monkeypatch.context() as patch:
        patch.setenv("GEMM_TUTORIAL_GPU_TIMEOUT", "0.5")
        with pytest.raises(KernelFault, match=r"(?s)after 0.5 s.*simulator") as caught:
            device.run(binary, launch_of(np.zeros(1, np.int32)))
    assert caught.value.kind == "hang"
    assert_works(device)


def test_an_interrupt_stops_the_kernel(device):
    binary = device.compile(ENDLESS)
    assert_works(device)
    worker = device.worker.pid
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        device.run(binary, launch_of(np.zeros(1, np.int32)))
    assert not psutil.pid_exists(worker)
    assert_works(device)


@pytest.mark.parametrize("spare", [-1, 2**20], ids=["more than it has", "more than is free"])
def test_out_of_memory_is_a_clear_error(device, spare):
    huge = Buffer("A", device.card.memory_bytes - spare, np.dtype(np.float32))
    launch = launch_of(np.zeros(64, np.float32), huge, np.float32(1), np.int32(0))
    with pytest.raises(DeviceError, match=r"out of memory: .* needs? [\d,]+ bytes"):
        device.time(device.compile(SCALE), launch)
    assert_works(device)


def test_a_thousand_launches_leak_nothing(device):
    binary = device.compile(SCALE)
    values, out = np.ones(2**16, np.float32), np.zeros(2**16, np.float32)
    launch = launch_of(values, out, np.float32(2), np.int32(64))

    def held():
        worker = psutil.Process(device.worker.pid)
        files = worker.num_fds(), psutil.Process().num_fds()
        return (worker.pid, device.free_bytes(), files), worker.memory_info().rss

    for _ in range(20):
        device.run(binary, launch)
    device.time(binary, launch)
    handles, memory = held()
    for _ in range(1000):
        device.run(binary, launch)
    device.time(binary, launch)
    assert held()[0] == handles
    assert held()[1] < memory + 2**23  # each launch moved half a megabyte
    assert out[:65].tolist() == [2] * 64 + [0]


def test_the_vendors_gemm_computes_the_product_that_we_time(device):
    worker, random = (
        Worker(VendorProduct, device.vendor, device.card.index),
        np.random.default_rng(1),
    )
    cases = [("fp16", np.float16, np.float16, layout) for layout in ("rcr", "rrr", "ccr", "crr")]
    cases += [("bf16", bfloat16, bfloat16, "rcr"), ("int8", np.int8, np.int32, "rcr")]
    for dtype, inputs, output, layout in [*cases, ("fp32", np.float32, np.float32, "rcr")]:
        a, b = random.integers(-2, 3, (16, 48)), random.integers(-2, 3, (48, 32))
        matrices = a.astype(inputs), b.astype(inputs), np.ones((16, 32), output)
        c = worker.call("multiply", *matrices, dtype, layout)
        np.testing.assert_array_equal(c.astype(int), a @ b, err_msg=f"{dtype} {layout}")
