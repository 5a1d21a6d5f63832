"""Accesses out of bounds, in every address space."""

import numpy as np
import pytest

import gemm_tutorial as gt

NO_GUARD = """\
__global__ void no_guard(const float* A, const float* B, float* C, int N, int K) {
    int row = threadIdx.y, col = threadIdx.x;
    float sum = 0;
    for (int k = 0; k < K; ++k) sum += A[row * K + k] * B[col * K + k];
    C[row * N + col] = sum;
}"""


def test_a_missing_guard_names_the_buffer_thread_offset_and_line(fault_of):
    a, b, c = np.ones((5, 4), "f4"), np.ones((5, 4), "f4"), np.zeros((5, 5), "f4")
    fault = fault_of(NO_GUARD, 1, (8, 8), a, b, c, 5, 4)
    assert (fault.kind, fault.line) == ("out_of_bounds", 4)
    assert "thread (0, 5)" in str(fault) and "A[20]" in str(fault)
    assert "A has 20 elements" in str(fault) and "sum += A[row" in str(fault)


@pytest.mark.parametrize("index", [-1, 64, 2**28, -(2**30), 2**33])
def test_a_stray_store_is_blamed_on_its_array_and_changes_nothing(fault_of, index):
    source = """__global__ void k(float* other, float* C, long index) {
        other[threadIdx.x] = C[threadIdx.x] = 1;
        if (threadIdx.x == 9) C[index] = 2; }"""
    other, c = np.zeros(64, "f4"), np.zeros(64, "f4")
    fault = fault_of(source, 1, 64, other, c, index)
    assert (fault.kind, fault.line) == ("out_of_bounds", 3)
    assert f"thread 9 (wave 0) of workgroup 0 writes C[{index}]" in str(fault)
    assert not c.any() and not other.any()


def test_a_wide_load_that_only_ends_outside_is_caught(fault_of):
    source = (
        "__global__ void k(float4* out, const float* in) { *out = ((float4*)in)[threadIdx.x]; }"
    )
    fault = fault_of(source, 1, 2, np.zeros(4, "f4"), np.zeros(7, "f4"))
    assert "in[7]" in str(fault)


def test_a_store_through_const_is_not_silently_lost(fault_of):
    source = "__global__ void k(const float* in) { const_cast<float*>(in)[threadIdx.x] = 1; }"
    assert "const or read-only" in str(fault_of(source, 1, 64, np.zeros(64, "f4")))


NEIGHBOURS = """\
__global__ void k(float* out, int first, int second, int third) {
    __shared__ float left[64], right[64];
    float local[40];
    for (int i = 0; i < 40; ++i) local[i] = out[i];
    left[threadIdx.x + first] = 1;
    right[threadIdx.x + second] = 2;
    __syncthreads();
    out[threadIdx.x] = left[63 - threadIdx.x] + right[63 - threadIdx.x]
        + local[39 + third];
}"""


@pytest.mark.parametrize("device", ["sim:mi300x", "sim:mi250x"])
@pytest.mark.parametrize("distance", [1, 2**28])
@pytest.mark.parametrize(("which", "line"), [(0, 5), (1, 6), (2, 9)])
def test_leaving_a_shared_or_local_array(fault_of, device, distance, which, line):
    out, shifts = np.zeros(64, "f4"), [distance * (i == which) for i in range(3)]
    fault = fault_of(NEIGHBOURS, 1, 64, out, *shifts, device=device)
    assert (fault.kind, fault.line) == ("out_of_bounds", line)
    assert not out.any()


def test_leaving_an_array_in_a_kernel_that_calls_a_function(fault_of):
    source = NEIGHBOURS.replace("= 2;", "= twice(first);")
    source = "__device__ __noinline__ float twice(int x) { return 2 * x; } " + source
    gt.compile(source).launch(1, 64, np.zeros(64, "f4"), 0, 0, 0)
    faults = [fault_of(source, 1, 64, np.zeros(64, "f4"), *s, 0) for s in ((1, 0), (0, 1))]
    assert [fault.line for fault in faults] == [5, 6]
    assert "outside left" in str(faults[0]) or "outside right" in str(faults[1])


def test_the_last_element_of_each_array_is_in_bounds():
    out = np.arange(64, dtype="f4")
    gt.compile(NEIGHBOURS).launch(1, 64, out, 0, 0, 0)
    assert (out == 42).all()


def test_dynamic_lds_ends_where_the_launch_says(fault_of):
    source = """__global__ void k(int* out) { extern __shared__ int tile[];
        tile[threadIdx.x] = 1; __syncthreads(); out[threadIdx.x] = tile[0]; }"""
    fault = fault_of(source, 1, 64, np.zeros(64, "i4"), shared_bytes=252)
    assert "thread 63" in str(fault) and "byte offset 252 of LDS" in str(fault)


def test_a_fault_inside_a_header_is_given_the_call_site(fault_of, tmp_path):
    (tmp_path / "helper.hpp").write_text("__device__ void put(int* p, int i) { p[i] = 1; }\n")
    main = tmp_path / "main.hip"
    main.write_text('#include "helper.hpp"\n__global__ void k(int* p) {\n  put(p, threadIdx.x);\n}')
    fault = fault_of(main, 1, 64, np.zeros(8, "i4"))
    assert fault.line == 3 and "inside helper.hpp:1" in str(fault)
