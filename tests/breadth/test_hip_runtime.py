"""Shuffles, votes, atomics, bit tricks, printf, assert and the standard headers."""

import numpy as np
import pytest
from small_kernels import BF16, CHIPS, LANE, check, random_bits, run

import gemm_tutorial as gt
from gemm_tutorial.paths import HIP_INCLUDE


def mask_of(lanes):
    return np.uint64(sum(1 << int(lane) for lane in np.flatnonzero(lanes)))


def test_shuffles_stay_within_their_width():
    a = random_bits(1, np.uint64, 64)
    sources = {
        "__shfl(a, 70)": 6,
        "__shfl(a, i + 1, 16)": LANE // 16 * 16 + (LANE + 1) % 16,
        "__shfl_up(a, 3, 8)": np.where(LANE % 8 < 3, LANE, LANE - 3),
        "__shfl_down(a, 5)": np.where(LANE < 59, LANE + 5, LANE),
        "__shfl_down_sync(~0ull, a, 2, 4)": np.where(LANE % 4 < 2, LANE + 2, LANE),
        "__shfl_xor(a, 33)": LANE ^ 33,
        "__shfl_xor(a, 16, 16)": LANE & ~16,
    }
    check({expression: a[lanes] for expression, lanes in sources.items()}, np.uint64, a=a)


def test_votes_count_only_active_lanes():
    a = np.random.default_rng(2).integers(0, 5, 64, np.int32)
    cases = {
        "__ballot(a > 2)": mask_of(a > 2),
        "i % 3 ? __activemask() : 0": np.where(LANE % 3, mask_of(LANE % 3), 0),
        "a ? __all(a > 0) + 2 * __any(a == 0) : 7": np.where(a, 1, 7),
        "__ballot_sync(0xff00ull, a == 1)": mask_of(a == 1) & 0xFF00,
        "__match_any(a)": np.array([mask_of(a == value) for value in a]),
        "__popcll(__lanemask_lt()) + 100 * __lane_id()": 101 * LANE,
    }
    check(cases, np.uint64, a=a)


def test_a_cuda_style_mask_is_refused():
    with pytest.raises(gt.CompileError, match="64 bits"):
        run("out[i] = __shfl_sync(0xffffffff, i, 0);", out=np.zeros(64, np.int32))


def test_barriers_that_count():
    out = np.zeros(200, np.int32)
    body = "int n = __syncthreads_count(i % 3); out[i] = n + 1000 * __syncthreads_and(i < 199);"
    run(body + "out[i] += 10000 * __syncthreads_or(i == 150);", block=200, out=out)
    assert (out == 10133).all()


def test_cooperative_groups_split_a_workgroup():
    out = np.zeros((128, 3), np.int32)
    body = """auto block = cooperative_groups::this_thread_block();
        auto tile = cooperative_groups::tiled_partition<16>(block);
        __shared__ int sums[8];
        int sum = block.thread_rank();
        for (int n = tile.size() / 2; n > 0; n /= 2) sum += tile.shfl_down(sum, n);
        if (tile.thread_rank() == 0) sums[tile.meta_group_rank()] = sum;
        block.sync();
        out[3 * i] = sums[7 - i / 16], out[3 * i + 1] = tile.meta_group_size();
        out[3 * i + 2] = tile.ballot(i % 16 == i / 16);"""
    run(body, block=128, before="#include <hip/hip_cooperative_groups.h>", out=out)
    tile = np.arange(128) // 16
    np.testing.assert_array_equal(out.T, [120 + 256 * (7 - tile), np.full(128, 8), 1 << tile])


def test_bit_tricks():
    a, b = random_bits(3, np.uint32), random_bits(4, np.uint32)
    a[:2] = 0, 1
    wide_a, wide_b = a.astype(np.uint64), b.astype(np.uint64)
    cases = {
        "__popc(a)": np.bitwise_count(a),
        "__clz(a)": [32 - int(x).bit_length() for x in a],
        "__ffs(a)": [(int(x) & -int(x)).bit_length() for x in a],
        "__brev(a)": [int(f"{x:032b}"[::-1], 2) for x in a],
        "__umulhi(a, b)": wide_a * wide_b >> 32,
        "__mul24(a, b)": ((a << 8).view(np.int32) >> 8) * ((b << 8).view(np.int32) >> 8),
        "__bitextract_u32(a, 8, 4)": a >> 8 & 15,
        "__bitinsert_u32(a, b, 8, 4)": a & 0xFFFFF0FF | b << 8 & 0xF00,
        "__funnelshift_l(a, b, 36)": b << 4 | a >> 28,
        "__byte_perm(a, b, 0x7250)": a & 0xFF00FF | b & 0xFF00FF00,
        "__float2int_rn(i * 0.5f)": np.rint(np.arange(256) / 2),
        "min(int(a), b)": np.minimum(a, b),
    }
    check(cases, np.uint32, a=a, b=b)


ATOMICS = """
    atomicAdd(n, i); atomicSub(n + 1, 2); atomicMin(n + 2, -i); atomicMax(n + 3, i);
    atomicOr(n + 4, 1 << i % 20); atomicXor(n + 5, i); atomicInc((unsigned*)n + 6, 99);
    for (int seen = 0, expected = -1; seen != expected;)
        expected = seen, seen = atomicCAS(n + 7, expected, expected + 3);
    atomicAdd(f, 0.5f); atomicMax(f + 1, i * 0.25f); atomicAdd(d, 1.5); atomicAdd(big, 1ull << 33);
    atomicAdd(h + i % 2, 1); unsafeAtomicAdd((half2*)h + 1, half2(1, 2));
    atomicAdd(b + i % 2, 1); unsafeAtomicAdd((__hip_bfloat162*)b + 1, __hip_bfloat162(1, 2));
    tickets[atomicAdd(n + 8, 1)] = i;
"""


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("space", ["global", "lds"])
def test_atomics_lose_no_update_and_raise_no_alarm(chip, space):
    arrays = {"n": np.zeros(9, np.int32), "f": np.zeros(2, np.float32), "d": np.zeros(1)}
    arrays |= {"big": np.zeros(1, np.uint64), "h": np.zeros(4, np.float16), "b": np.zeros(4, BF16)}
    tickets, body, grid = np.zeros(128, np.int32), ATOMICS, 2
    if space == "lds":
        start = end = ""
        for name, array in arrays.items():
            start += f"""auto* all_{name} = {name};
                alignas(8) __shared__ char lds_{name}[{array.nbytes}];
                if (i < {array.nbytes}) lds_{name}[i] = 0;
                {name} = (decltype({name}))lds_{name};"""
            end += f"if (i < {array.size}) all_{name}[i] = {name}[i];"
        body, grid = f"{start} __syncthreads(); {ATOMICS} __syncthreads(); {end}", 1
    run(body, chip, grid, 128 // grid, tickets=tickets, **arrays)
    assert arrays["n"].tolist() == [8128, -256, -127, 127, 2**20 - 1, 0, 28, 384, 128]
    assert [*arrays["f"], *arrays["d"], *arrays["big"]] == [64, 31.75, 192, 1 << 40]
    assert arrays["h"].tolist() == arrays["b"].tolist() == [64, 64, 128, 256]
    assert sorted(tickets) == list(range(128))


def test_printf_formats_like_c():
    report = run(
        r"""if (i % 64 == 3) printf("%d|%5.2f|%-4u|%#x|%c|%s|%%\n", -i, x[0], i, 255, 'q', "µs");
        if (i == 0) printf("%lld %llu %hhd %e %g %*d %.2s %d\n",
                           -1ll, -1ll, 200, 1e10, .5, 4, 7, "abc");
        """,
        grid=2,
        x=np.float32([3.14159]),
    )
    assert sorted(report.printed.splitlines()) == [
        "-1 18446744073709551615 -56 1.000000e+10 0.5    7 ab (no value for %d)",
        "-3| 3.14|3   |0xff|q|µs|%",
        "-67| 3.14|67  |0xff|q|µs|%",
    ]


def test_a_flood_of_printf_is_cut_short():
    report = run(r'printf("%d\n", i);', grid=400, x=np.zeros(1))
    assert len(report.printed.splitlines()) == 10_001
    assert "Only the first 10,000" in report.printed


@pytest.mark.parametrize(
    ("statement", "what"),
    [
        ("assert(x[i] < 70)", r"failed assert\(x\[i\] < 70\)"),
        ("if (x[i] >= 70) abort()", "aborted"),
    ],
)
def test_a_failed_assert_names_its_line_and_thread(statement, what):
    kernel = gt.compile(f"""#include <cassert>
        __global__ void k(int* x) {{
            int i = threadIdx.x;
            {statement};
            x[i] = 0;
        }}""")
    passing = np.ones(128, np.int32)
    kernel.launch(1, 128, passing)
    assert not passing.any()
    with pytest.raises(gt.KernelFault, match=rf"thread 70 \(wave 1\).*{what}") as caught:
        kernel.launch(1, 128, np.arange(128, dtype=np.int32))
    assert caught.value.line == 4


def test_ndebug_switches_asserts_off():
    x = np.zeros(64)
    run("assert(i < 0); x[i] = 1;", before="#define NDEBUG\n#include <cassert>", x=x)
    assert x.all()


def test_a_file_with_its_host_code_compiles_and_only_the_kernel_runs():
    kernel = gt.compile(r"""#include <hip/hip_runtime.h>
        #include <cstdio>
        #include <cstdlib>
        __global__ void fill(float* x) { x[threadIdx.x] = 2; }
        int main() {
            float *device, *host = (float*)malloc(256);
            if (hipMalloc(&device, 256) != hipSuccess) exit(EXIT_FAILURE);
            fill<<<1, dim3(64)>>>(device);
            hipLaunchKernelGGL(fill, 1, 64, 0, 0, device);
            hipMemcpy(host, device, 256, hipMemcpyDeviceToHost);
            assert(fabs(host[0] - 2) < 1e-6);
            printf("%f\n", host[0]);
        }""")
    x = np.zeros(64, np.float32)
    assert not kernel.launch(1, 64, x).printed
    assert (x == 2).all()


def test_a_header_for_host_code_is_explained():
    with pytest.raises(gt.CompileError, match="launch from Python") as caught:
        gt.compile("\n#include <iostream>\n__global__ void k() {}")
    assert caught.value.line == 2


def test_every_header_compiles_and_the_standard_ones_work():
    files = [
        path.relative_to(HIP_INCLUDE) for path in sorted(HIP_INCLUDE.rglob("*")) if path.is_file()
    ]
    before = "".join(f"#include <{f.as_posix()}>\n" for f in files if "detail" not in f.parts)
    before += """template <int... N> __device__ int sum(std::integer_sequence<int, N...>) {
            return (N + ...);
        }
        static_assert(std::is_same_v<std::conditional_t<0, int, std::decay_t<char&>>, char>);
        static_assert(std::numeric_limits<int16_t>::min() == SHRT_MIN && std::is_signed_v<float>);
        static_assert(std::numeric_limits<std::uint64_t>::max() == UINT64_MAX);
        static_assert(std::numeric_limits<float>::lowest() == -FLT_MAX);"""
    cases = {
        "sum(std::make_integer_sequence<int, 5>())": 10,
        "std::clamp(i, 3, 9) + std::max({1, i, 7})": np.clip(LANE, 3, 9) + np.maximum(LANE, 7),
        "(std::array{4, 5, 6})[i % 3]": 4 + LANE % 3,
        "std::bit_cast<int>(1.f * i)": LANE.astype(np.float32).view(np.int32),
        "std::bit_ceil(unsigned(i))": 2 ** np.ceil(np.log2(np.maximum(LANE, 1))),
    }
    check(cases, np.int32, before=before)
