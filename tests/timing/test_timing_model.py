"""Each part of the timing model, on a kernel small enough to reason about."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gemm_tutorial as gt
from gemm_tutorial.sim.chips import CHIPS, MI300X
from gemm_tutorial.sim.timing import dispatch, survey
from gemm_tutorial.sim.timing.caches import l1_cycles

# Workgroup i multiplies trips[i] times 32, with no memory traffic to speak of.
MULTIPLY = """
using half4 = _Float16 __attribute__((ext_vector_type(4)));
using float4v = float __attribute__((ext_vector_type(4)));
__global__ void multiply(const int* trips, float* out, int priority_wave) {
    const half4 x = (_Float16)threadIdx.x;
    float4v sum = {};
    if (__builtin_amdgcn_readfirstlane(threadIdx.x / 64) == priority_wave)
        __builtin_amdgcn_s_setprio(1);
    const int count = trips[blockIdx.x];
#pragma nounroll
    for (int i = 0; i < count; ++i)
        for (int j = 0; j < 32; ++j)
            sum = __builtin_amdgcn_mfma_f32_16x16x16f16(x, x, sum, 0, 0, 0);
    if (threadIdx.x == 0) out[blockIdx.x] = sum[0];
}"""
COPY = """
__global__ void copy(const float4* in, float4* out) {
    const size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    out[i] = in[i];
}"""
# Each workgroup sums one strip of 1 MiB. `sharing` says which workgroups read the same one.
STRIPS = """
__global__ void strips(const float4* in, float* out, int divisor, int modulus) {
    const float4* strip = in + size_t(blockIdx.x / divisor % modulus) * 65536;
    float sum = 0;
    for (int i = threadIdx.x; i < 65536; i += 1024) {
        const float4 v = strip[i];
        sum += v.x + v.y + v.z + v.w;
    }
    out[blockIdx.x * 1024 + threadIdx.x] = sum;
}"""
GATHER = """
__global__ void gather(float* out, int stride, int trips) {
    __shared__ float table[8192];
    float sum = 0;
    for (int i = 0; i < trips; ++i)
        sum += table[(threadIdx.x * stride + i) % 8192];
    table[threadIdx.x] = sum;
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}"""


def floats(count):
    return gt.Placeholder((count,), np.dtype(np.float32))


def multiply(trips, threads=512, priority_wave=-1, device=None, lds=65536):
    trips = np.asarray(trips, np.int32)
    arguments = trips, floats(len(trips)), priority_wave
    return gt.compile(MULTIPLY, device=device).time(
        len(trips), threads, *arguments, shared_bytes=lds
    )


def test_a_saturated_matrix_core_takes_its_cycles_at_the_loaded_clock():
    timing = multiply([2000] * 304)
    assert timing.predicted and timing.limited_by == "matrix core"
    assert timing.why.cycles == pytest.approx(2 * 2000 * 32 * 16, rel=0.02)
    assert timing.why.ghz == pytest.approx(1.115, rel=0.02)
    assert timing.why.loop_matrix_busy > 0.97
    assert timing.why.roofline.flops == 304 * 8 * 2000 * 32 * 2 * 16**3


def test_idle_cus_are_named_and_leave_power_for_a_higher_clock():
    timing = multiply([2000] * 30)
    assert timing.limited_by == "idle CUs"
    assert timing.why.fill == pytest.approx(30 / 304)
    assert timing.why.ghz == MI300X.peak_ghz


def test_one_workgroup_too_many_costs_a_whole_round():
    full, over = (multiply([500] * count).why for count in (304, 305))
    assert over.cycles == pytest.approx(2 * full.cycles, rel=0.01)
    assert over.fill == pytest.approx(305 / 608)


def test_a_long_workgroup_costs_more_at_the_end_of_the_grid_than_at_its_start():
    short = [100] * 3039
    first, last = multiply([1000, *short]).why, multiply([*short, 1000]).why
    assert first.cycles == pytest.approx(1100 * 1024, rel=0.05)
    assert last.cycles == pytest.approx(1900 * 1024, rel=0.05)


def test_one_long_workgroup_is_found_anywhere_in_the_grid():
    trips = [10] * 1000
    trips[613] = 1000
    assert multiply(trips).why.cycles > 1000 * 1024


def test_s_setprio_decides_which_wave_of_a_simd_finishes_first():
    def first_to_finish(priority_wave):
        waves = multiply([50], 1024, priority_wave).why.timeline
        return min((0, 4, 8, 12), key=lambda wave: waves.end[waves.wave == wave].max())

    assert [first_to_finish(wave) for wave in (8, 12)] == [8, 12]


def test_a_tiny_kernel_is_all_launch_cost():
    assert multiply([0]).limited_by == "launch cost"


@pytest.mark.parametrize("device", CHIPS)
def test_a_copy_runs_at_sustained_bandwidth(device):
    count = 1 << 28
    timing = gt.compile(COPY, device=f"sim:{device}").time(
        count // 1024, 256, floats(count), floats(count)
    )
    assert timing.limited_by == "bandwidth"
    assert timing.why.roofline.bytes["HBM"] == pytest.approx(8 * count)
    rate = 8 * count / timing.seconds / CHIPS[device].speeds.hbm_bytes_per_second
    assert 0.85 < rate <= 1


def test_sharing_pays_only_within_an_xcd():
    def strips(divisor, modulus):
        arguments = floats(38 << 18), floats(304 * 1024), divisor, modulus
        return gt.compile(STRIPS).time(304, 1024, *arguments)

    within, across = strips(1, 8), strips(8, 38)
    stored = 304 * 4096
    assert within.why.roofline.bytes["Infinity Cache"] - stored == 8 << 20
    assert across.why.roofline.bytes["Infinity Cache"] - stored == 304 << 20
    assert across.why.roofline.bytes["HBM"] - stored == 38 << 20
    assert across.seconds > 1.5 * within.seconds


def test_bank_conflicts_cost_their_cycles_and_are_put_on_their_line():
    why = gt.compile(GATHER).time(304, 1024, floats(304 * 1024), 32, 1000).why
    assert why.limited_by == "LDS"
    assert why.cycles == pytest.approx(16 * 1000 * 64, rel=0.02)
    worst = max(why.lines, key=lambda line: line.share)
    assert worst.source.startswith("sum += table") and worst.states["LDS"] > 0.9
    assert sum(line.share for line in why.lines) == pytest.approx(1)
    assert "Limited by: LDS" in repr(why) and worst.source in repr(why)


@pytest.mark.parametrize("trips", [[1000] * 700, [5] * 20_000])
def test_replaying_a_part_gives_the_time_of_the_whole(trips, monkeypatch):
    whole = multiply(trips, lds=32768).seconds
    monkeypatch.setattr(survey, "_MOST_INSTRUCTIONS_REPLAYED", 20_000)
    monkeypatch.setattr(dispatch, "_MOST_WORKGROUPS", 2_000)
    assert multiply(trips, lds=32768).seconds == pytest.approx(whole, rel=0.03)


def test_the_name_of_a_kernel_makes_no_difference():
    arguments = 2000, 256, floats(2000 * 1024), floats(2000 * 1024)
    renamed = gt.compile(COPY.replace("copy", "naive"))
    assert renamed.time(*arguments) == gt.compile(COPY).time(*arguments)


def test_a_timing_can_be_sent_to_another_process():
    timing = multiply([10] * 10)
    assert repr(pickle.loads(pickle.dumps(timing)).why) == repr(timing.why)


@settings(max_examples=25)
@given(
    st.lists(st.integers(0, 100), min_size=1, max_size=12),
    st.integers(1, 120),
    st.sampled_from([64, 192, 256, 1024]),
    st.sampled_from(list(CHIPS)),
)
def test_no_grid_beats_the_peak_or_its_own_longest_workgroup(trips, repeats, threads, device):
    timing = multiply(trips * repeats, threads, device=f"sim:{device}", lds=20_000)
    chip, mfmas = CHIPS[device], 32 * sum(trips) * repeats * threads // 64
    assert mfmas * 2 * 16**3 / timing.seconds / 1e12 <= chip.peak_tflops()
    assert timing.seconds >= max(trips) * 32 * 16 / chip.peak_ghz / 1e9
    assert sum(timing.why.states.values()) == pytest.approx(1)


# RRZE-HPC/gpu-benches, gpu-strides on MI210: the cycles of a wave's dword load, by lane stride.
@pytest.mark.parametrize(
    ("stride", "cycles"), [(0, 4), (1, 4), (2, 32), (3, 16), (4, 64), (6, 32), (16, 64), (64, 64)]
)
def test_l1_cycles_match_published_strides(stride, cycles):
    assert l1_cycles(np.arange(64) * 4 * stride, np.ones(64, bool), 4, 6) == cycles
