"""Values used too early, kernels that never end, and instructions that are not simulated."""

import _thread
import threading

import numpy as np
import pytest

import gemm_tutorial as gt
from gemm_tutorial.sim.checks.watchdog import PATIENCE

TWO_LOADS = r"""__global__ void k(const int* in, int* out) {
    int first, second;
    asm volatile("global_load_dword %0, %1, off" : "=&v"(first) : "v"(in + threadIdx.x));
    asm volatile("global_load_dword %0, %1, off" : "=&v"(second) : "v"(in));
    asm volatile("s_waitcnt vmcnt(%1)" : "+v"(first) : "n"(ALLOWED));
    asm volatile("v_add_u32 %0, %0, %0" : "+v"(first));
    asm volatile("s_waitcnt vmcnt(0)" : "+v"(second));
    out[threadIdx.x] = first + second;
}"""


def test_a_counted_wait_covers_exactly_the_older_loads(fault_of):
    values, out = np.arange(1, 65, dtype="i4"), np.zeros(64, "i4")
    gt.compile(TWO_LOADS, defines={"ALLOWED": 1}).launch(1, 64, values, out)
    assert (out == 2 * values + 1).all()
    fault = fault_of(TWO_LOADS, 1, 64, values, out, defines={"ALLOWED": 2})
    assert (fault.kind, fault.line, fault.other_line) == ("missing_wait", 6, 3)
    assert "vmcnt(1)" in str(fault)


@pytest.mark.parametrize("younger", [62, 63])
def test_a_full_counter_means_that_older_loads_have_finished(fault_of, younger):
    stores = f'for (int i = 1; i < {younger}; ++i) asm volatile("buffer_wbl2");'
    source = TWO_LOADS.replace(
        'asm volatile("s_waitcnt vmcnt(%1)"', f'_Pragma("unroll") {stores} asm volatile(""'
    )
    arrays = np.ones(64, "i4"), np.zeros(64, "i4")
    if younger < 63:
        assert fault_of(source, 1, 64, *arrays, defines={"ALLOWED": 0}).kind == "missing_wait"
    else:
        gt.compile(source, defines={"ALLOWED": 0}).launch(1, 64, *arrays)
        assert (arrays[1] == 3).all()


DIRECT = r"""__global__ void k(const int* in, int* out) {
    __shared__ int tile[128];
    const int first = __builtin_amdgcn_readfirstlane(threadIdx.x & 64), at = threadIdx.x ^ FLIP;
    __builtin_amdgcn_global_load_lds((int*)in + threadIdx.x, tile + first, 4, 0, 0);
    asm volatile(BETWEEN ::: "memory");
    int value;
    asm volatile("ds_read_b32 %0, %1\n s_waitcnt lgkmcnt(0)" : "=v"(value) : "v"(4*at) : "memory");
    out[threadIdx.x] = value;
}"""


@pytest.mark.parametrize(
    ("flip", "between", "kind"),
    [
        (0, "s_nop 0", "missing_wait"),
        (0, "s_waitcnt vmcnt(0)", None),
        (64, "s_waitcnt vmcnt(0)", "race"),
        (64, r"s_barrier\n s_waitcnt vmcnt(0)", "missing_wait"),
        (64, r"s_waitcnt vmcnt(0)\n s_barrier", None),
    ],
)
def test_a_direct_to_lds_tile_needs_its_wait_and_then_a_barrier(fault_of, flip, between, kind):
    values, out = np.arange(128, dtype="i4"), np.zeros(128, "i4")
    defines = {"FLIP": flip, "BETWEEN": f'"{between}"'}
    if kind:
        fault = fault_of(DIRECT, 1, 128, values, out, defines=defines)
        assert (fault.kind, fault.line, fault.other_line) == (kind, 7, 4)
    else:
        gt.compile(DIRECT, defines=defines).launch(1, 128, values, out)
        assert (out == values ^ flip).all()


ENDLESS = {
    "empty": "while (n) {}",
    "skips its limit": "float x = 0; for (int i = 0; i != n; i += 2) x += out[i & 63]; *out = x;",
    "keeps storing": "for (int i = 0; n; ++i) ((volatile float*)out)[threadIdx.x] = i;",
}


@pytest.mark.parametrize("loop", ENDLESS)
def test_an_endless_loop_is_a_hang_and_the_next_launch_works(fault_of, monkeypatch, loop):
    monkeypatch.setenv(PATIENCE, "0.03")
    source = f"__global__ void k(float* out, int n) {{\n{ENDLESS[loop]}\n}}"
    fault = fault_of(source, 1, 64, np.zeros(64, "f4"), 7)
    assert (fault.kind, fault.line) == ("hang", 2)
    assert gt.compile(source).launch(1, 64, np.zeros(64, "f4"), 0).counts.instructions


def test_a_long_loop_that_gets_somewhere_is_not_a_hang(monkeypatch):
    monkeypatch.setenv(PATIENCE, "0.003")
    source = """__global__ void k(const float* in, float* out, int n) {
        float x = 0; for (int i = threadIdx.x; i < n; i += 64) x += in[i]; out[threadIdx.x] = x;}"""
    out = np.zeros(64, "f4")
    gt.compile(source).launch(1, 64, np.ones(64 * 4000, "f4"), out, 64 * 4000)
    assert (out == 4000).all()


def test_a_deadlock_names_the_loop_and_the_barrier(fault_of, monkeypatch):
    monkeypatch.setenv(PATIENCE, "0.03")
    source = """__global__ void k(int* flag) {
        if (threadIdx.x < 64) while (atomicAdd(flag, 0) == 0) {}
        __syncthreads();
        atomicAdd(flag, 1); }"""
    fault = fault_of(source, 1, 128, np.zeros(1, "i4"))
    assert (fault.kind, fault.line, fault.other_line) == ("hang", 2, 3)


def test_an_interrupt_stops_a_launch_and_changes_nothing():
    source = (
        "__global__ void k(int* out, int n) { while (n) ((volatile int*)out)[threadIdx.x] = 1; }"
    )
    kernel, out = gt.compile(source), np.zeros(64, "i4")
    kernel.launch(1, 64, out, 0)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, _thread.interrupt_main).start()
        kernel.launch(1, 64, out, 1)
    assert not out.any()


def test_a_launch_that_would_take_hours_is_refused():
    source = """__global__ void k(const float* in, float* out, int n) {
        float x = 0; for (int i = threadIdx.x; i < n; i += 64) x += in[i]; if (x) *out = x; }"""
    with pytest.raises(gt.ArgumentError, match="`time`"):
        gt.compile(source).launch(10**6, 256, np.zeros(10**6, "f4"), np.zeros(1, "f4"), 10**6)


def test_an_unknown_instruction_is_named_but_only_if_reached(fault_of):
    source = (
        '__global__ void k(int n) {\n if (n) asm volatile("s_sendmsg sendmsg(MSG_INTERRUPT)"); }'
    )
    assert gt.compile(source).launch(1, 64, 0).counts.instructions
    fault = fault_of(source, 1, 64, 1)
    assert (fault.kind, fault.line) == ("unsupported", 2) and "s_sendmsg" in str(fault)
