"""Races are found whatever order waves run in, and synchronised code raises no alarm."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gemm_tutorial as gt

DEVICES = ["sim:mi300x", "sim:mi355x", "sim:mi250x"]

TILED = """\
__global__ void tiled(const float* A, const float* B, float* C, int K) {
    __shared__ float a[16][64], b[16][64];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, col = blockIdx.x * 16 + x;
    float sum = 0;
    for (int first = 0; first < K; first += 64) {
        for (int k = x; k < 64; k += 16) a[y][k] = A[row * K + first + k], b[y][k] = B[(col - x + y) * K + first + k];
        if (FIRST) __syncthreads();
        for (int k = 0; k < 64; ++k) sum += a[y][k] * b[x][k];
        if (SECOND) __syncthreads();
    }
    C[row * 128 + col] = sum;
}"""  # noqa: E501


@pytest.mark.parametrize(
    ("first", "second", "hazard", "lines"),
    [(0, 1, "read after write", (8, 6)), (1, 0, "write after read", (6, 8))],
)
def test_a_missing_barrier_is_a_race_with_both_lines(fault_of, first, second, hazard, lines):
    a, c = np.ones((128, 128), "f4"), np.zeros((128, 128), "f4")  # the numbers would come out right
    for _ in range(2):
        defines = {"FIRST": first, "SECOND": second}
        fault = fault_of(TILED, (8, 8), (16, 16), a, a, c, 128, defines=defines)
        assert (fault.kind, (fault.line, fault.other_line)) == ("race", lines)
        assert hazard in str(fault) and "__syncthreads()" in str(fault)


def test_both_barriers_raise_no_alarm():
    a, c = np.ones((128, 128), "f4"), np.zeros((128, 128), "f4")
    gt.compile(TILED, defines={"FIRST": 1, "SECOND": 1}).launch((8, 8), (16, 16), a, a, c, 128)
    assert (c == 128).all()


# A table says who acts in each step, where, whether it writes, and if a barrier follows.
SCRIPTED = """\
__global__ void scripted(const int4* steps, int count, short* memory, short* seen) {
    __shared__ short tile[8];
    short sum = 0;
    for (int i = 0; i < count; ++i) {
        const int4 step = steps[i];
        if (blockIdx.x * blockDim.x + threadIdx.x == step.x) {
            if (step.z) PLACE[step.y] = i; else sum += PLACE[step.y];
        }
        if (step.w) __syncthreads();
    }
    seen[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}"""


@pytest.mark.parametrize("place", ["tile", "memory"])
@settings(max_examples=120)
@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 2), st.booleans(), st.booleans()),
        min_size=2,
        max_size=6,
    )
)
def test_the_verdict_agrees_with_the_definition_of_a_race(place, steps):
    def clash(i, j):
        (wave, where, writes, _), (other, there, also_writes, _) = steps[i], steps[j]
        if wave == other or where != there or not (writes or also_writes):
            return False
        if wave // 3 != other // 3:
            return place == "memory"
        return not any(barrier for *_, barrier in steps[i:j])

    expected = any(clash(i, j) for j in range(len(steps)) for i in range(j))
    table = np.array([(64 * wave + 7, *rest) for wave, *rest in steps], "i4")
    kernel = gt.compile(SCRIPTED, defines={"PLACE": place})
    try:
        kernel.launch(2, 192, table, len(steps), np.zeros(8, "i2"), np.zeros(384, "i2"))
        found = None
    except gt.KernelFault as fault:
        found = fault.kind
    assert found == ("race" if expected else None)


def test_workgroups_far_apart_in_the_grid_race_too(fault_of):
    source = "__global__ void k(int* out) { out[blockIdx.x % 999 * 64 + threadIdx.x] = 1; }"
    fault = fault_of(source, 1000, 64, np.zeros(64000, "i4"))
    assert fault.kind == "race" and "write after write" in str(fault)
    assert "workgroup 999 writes out[0]" in str(fault) and "of workgroup 0 wrote" in str(fault)


def test_unaligned_neighbouring_stores_do_not_race():
    source = """struct __attribute__((packed)) Word { long value; };
    __global__ void k(char* out) { ((Word*)(out + 1))[threadIdx.x].value = -1; }"""
    out = np.zeros(1 + 8 * 128, "i1")
    gt.compile(source).launch(1, 128, out)
    assert out[0] == 0 and (out[1:] == -1).all()


HISTOGRAM = """\
__global__ void histogram(const int* values, int* totals, float* largest) {
    __shared__ int bins[16];
    if (threadIdx.x < 16) bins[threadIdx.x] = 0;
    __syncthreads();
    int value = values[blockIdx.x * 256 + threadIdx.x];
    atomicAdd(&bins[value], 1);
    atomicMax(&largest[value], float(threadIdx.x));
    if (WAIT) __syncthreads();
    if (threadIdx.x < 16) atomicAdd(&totals[threadIdx.x], bins[threadIdx.x]);
}"""


@pytest.mark.parametrize("device", DEVICES)
def test_atomics_raise_no_alarm_until_a_plain_read_meets_them(fault_of, device):
    values = np.random.default_rng(0).integers(0, 16, 1024, dtype="i4")
    totals, largest = np.zeros(16, "i4"), np.zeros(16, "f4")
    gt.compile(HISTOGRAM, device=device, defines={"WAIT": 1}).launch(
        4, 256, values, totals, largest
    )
    assert (totals == np.bincount(values)).all()
    assert largest[3] == (np.flatnonzero(values == 3) % 256).max()
    fault = fault_of(HISTOGRAM, 4, 256, values, totals, largest, device=device, defines={"WAIT": 0})
    assert (fault.kind, fault.line, fault.other_line) == ("race", 9, 6)


def test_every_lane_gets_its_own_ticket_from_a_crowded_atomic():
    source = """__global__ void k(int* next, const int* queue, int* ticket) {
        const int i = blockIdx.x * 256 + threadIdx.x; ticket[i] = atomicAdd(&next[queue[i]], 1);}"""
    queue = np.random.default_rng(0).geometric(0.3, 1024).astype("i4")
    counts, ticket = np.zeros(queue.max() + 1, "i4"), np.zeros(1024, "i4")
    gt.compile(source).launch(4, 256, counts, queue, ticket)
    for number, count in enumerate(counts):
        assert sorted(ticket[queue == number]) == list(range(count))
    assert counts.sum() == 1024


LAST_ONE_SUMS = """\
__global__ void last_one_sums(int* partial, int* arrived, int* total) {
    __shared__ bool last;
    partial[blockIdx.x * 128 + threadIdx.x] = blockIdx.x;
    if (FENCE & 1) __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) last = atomicAdd(arrived, 1) == gridDim.x - 1;
    __syncthreads();
    if (!last) return;
    if (FENCE & 2) __threadfence();
    int sum = 0;
    for (int i = 0; i < gridDim.x; ++i) sum += partial[i * 128 + threadIdx.x];
    total[threadIdx.x] = sum;
    if (threadIdx.x == 0) *arrived = 0;
}"""


@pytest.mark.parametrize("device", DEVICES)
def test_a_fence_and_an_atomic_order_workgroups(fault_of, device):
    def arrays():
        return np.zeros(200 * 128, "i4"), np.zeros(1, "i4"), np.zeros(128, "i4")

    *rest, total = arrays()
    gt.compile(LAST_ONE_SUMS, device=device, defines={"FENCE": 3}).launch(200, 128, *rest, total)
    assert (total == sum(range(200))).all()
    for fences in (0, 1) if device == "sim:mi250x" else (0, 1, 2):  # its releases do not show
        defines = {"FENCE": fences}
        fault = fault_of(LAST_ONE_SUMS, 200, 128, *arrays(), device=device, defines=defines)
        # Without the writers' fence, resetting the counter races too, and happens to run first.
        lines = (11, 3) if fences == 1 else (13, 6)
        assert (fault.kind, (fault.line, fault.other_line)) == ("race", lines)


@pytest.mark.parametrize("device", DEVICES)
def test_a_workgroup_may_spin_until_a_later_one_has_run(device):
    source = """__global__ void k(int* data, int* flag, int* out) {
        if (blockIdx.x == 0) {
            while (!__hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT)) {}
            out[threadIdx.x] = data[threadIdx.x];
        } else if (blockIdx.x == 299) {
            data[threadIdx.x] = 7;
            __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
        } }"""
    out = np.zeros(64, "i4")
    gt.compile(source, device=device).launch(300, 64, np.zeros(64, "i4"), np.zeros(1, "i4"), out)
    assert (out == 7).all()


def test_waves_that_have_ended_do_not_hold_a_barrier_up():
    source = """__global__ void k(int* out) { __shared__ int value;
        if (threadIdx.x == 127) value = 5;
        if (threadIdx.x >= 64) return;
        __syncthreads();
        out[threadIdx.x] = value; }"""
    out = np.zeros(64, "i4")
    gt.compile(source).launch(1, 128, out)
    assert (out == 5).all()
