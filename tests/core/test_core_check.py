"""gt.check on the mistakes that learners make, and what its verdict says of each."""

from itertools import chain

import numpy as np
import pytest

import gemm_tutorial as gt
from gemm_tutorial import catalog, check_shapes

STORE = "C[size_t(row) * N + col] = __float2half(sum);"
PRODUCT = "__half2float(a_row[k]) * __half2float(b_col[k])"
GUARD = "if (row >= M || col >= N) return;"
LOOP = "for (int k = 0; k < K; ++k) {"


@pytest.mark.parametrize("name", catalog.LADDER)
def test_checks_are_at_shapes_whose_three_sizes_differ(name):
    shapes = list(chain(*check_shapes.launches(gt.course_kernel(name))))
    assert len(shapes) > 1
    assert all(len(set(shape)) == 3 for shape in shapes)


def test_data_is_fresh_unless_a_seed_is_given(edited):
    kernel = edited("naive", {"sum = 0": "sum = 1"})
    first, second = gt.check(kernel), gt.check(kernel)
    again = gt.check(kernel, seed=first.seed)
    assert not np.array_equal(first.mismatch.expected, second.mismatch.expected)
    assert np.array_equal(first.mismatch.expected, again.mismatch.expected)
    assert repr(first) == repr(second)


@pytest.mark.parametrize(
    ("edits", "says"),
    [
        ({STORE: ""}, "wrote nothing"),
        ({STORE: f"if (row != 3) {STORE}"}, "never written, starting at row 3, column 0"),
        ({STORE: f'if (row == 3 && col == 5) sum = __builtin_nanf(""); {STORE}'}, "are NaN"),
        ({"sum = 0": "sum = __half2float(C[row * N + col])"}, "adding to one gives NaN"),
        ({"row) * N + col]": "col) * M + row]"}, "result is transposed"),
        ({"b_col[k]": "B[k * N + col]"}, "B is read as if it were stored transposed"),
        ({"a_row[k]": "A[k * M + row]"}, "A is read as if it were stored transposed"),
        ({"size_t(col) * K": "size_t(col) * N"}, "ut of bounds"),
        ({"size_t(col) * K": "size_t(col) * min(M, K)"}, "more than rounding can explain"),
        ({"row) * N + col]": "row ^ 1) * N + col]"}, "right but in the wrong places"),
        ({"int k = 0": "int k = 1"}, "k = 0 to 0 are left out"),
        ({"sum +=": "sum += 0 *"}, "Every output is zero"),
        ({"sum = 0": "sum = row >= M / BM * BM"}, "tiles that hang over the edge"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_wrong_kernel_fails_with_the_likely_cause_and_gets_no_throughput(edited, edits, says):
    kernel = edited("naive", edits, multiples=(1, 1, 1))
    verdict = gt.check(kernel, shapes=[(32, 48, 40), (35, 79, 19)], seed=1)
    assert not verdict
    assert says in repr(verdict)
    with pytest.raises(gt.CheckFailed, match="FAILED: naive"):
        gt.benchmark(kernel, 64, 64, 64)


def test_a_read_of_lds_that_nothing_wrote_is_given_its_line(edited):
    kernel = edited("lds_tiled", {"tile[row][k] = value;": "if (k) tile[row][k] = value;"})
    lines = kernel.source.split("\n")
    line = next(number for number, text in enumerate(lines, 1) if "(a_tile[thread_row" in text)
    assert f"Line {line} reads LDS that nothing has written." in gt.check(kernel).reasons


def test_a_kernel_may_not_write_to_its_inputs(edited):
    scribble = "if (K == 0 || M * N == 1) A[0] = __float2half(9);"
    kernel = edited("naive", {"const half* A": "half* A", STORE: STORE + scribble})
    assert "writes to its inputs" in repr(gt.check(kernel, shapes=(1, 1, 4)))


@pytest.mark.parametrize(
    ("row", "col"),
    [
        ("e / 4 * 8 + threadIdx.x % 64 / 32 * 4 + e % 4", "threadIdx.x % 32"),
    ],
    ids=["the manual's map"],
)
def test_the_lane_map_of_another_mfma_fails_with_a_picture(edited, row, col):
    edits = {"half, 32, 32, 8": "half, 16, 16, 16", "Mfma::row(e)": row, "Mfma::col(e)": col}
    verdict = gt.check(edited("mfma_32x32x8", edits))
    assert not verdict and "never written" in repr(verdict)
    drawn = gt.plot(verdict).axes[0].images[0].get_array()
    assert np.array_equal(drawn > 0, verdict.mismatch.wrong)
    assert drawn[8:16].any()


@pytest.mark.parametrize("k", [16, 512, 8192])
def test_the_bound_passes_a_right_kernel_and_fails_one_that_skips_a_step(edited, k):
    assert gt.check(edited("naive", {}), shapes=(7, 9, k))
    skipping = edited("naive", {LOOP: f"{LOOP} if (k / 16 == K / 32) continue;"})
    assert not gt.check(skipping, shapes=(7, 9, k))


def test_accumulating_in_fp16_fails(edited):
    kernel = edited("naive", {f"sum += {PRODUCT}": f"sum = float(_Float16(sum + {PRODUCT}))"})
    assert "rounded to 16 bits" in repr(gt.check(kernel, shapes=(7, 9, 8192)))
    assert not gt.check(kernel)


def test_a_kernel_with_no_guards_passes_on_whole_tiles_and_is_kept_to_them(edited):
    kernel = edited("naive", {GUARD: ""})
    verdict = gt.check(kernel)
    assert verdict and "right on whole tiles only" in repr(verdict)
    with pytest.raises(gt.KernelFault, match="must be multiples of 16×16×1"):
        gt.gemm(np.ones((35, 19), "f2"), np.ones((19, 79), "f2"), kernel)
    with pytest.raises(gt.CheckFailed):
        gt.benchmark(kernel, 1000, 1000, 1000)


def test_a_race_fails_the_check_though_the_numbers_are_right(edited):
    verdict = gt.check(edited("lds_tiled", {"__syncthreads();  // nobody overwrites": "//"}))
    assert not verdict
    assert verdict.fault.kind == "race"


GROUPED = """#include "groups.hpp"
__global__ void grouped(const Group<half>* groups, int count) {
    const auto& g = groups[find_group(groups, count, blockIdx.x)];
    const int tile = blockIdx.x - g.first_tile, tiles_m = (g.m + 7) / 8;
    const int row = tile % tiles_m * 8 + threadIdx.x / 8;
    const int col = tile / tiles_m * 8 + threadIdx.x % 8;
    if (row >= g.m || col >= g.n) return;
    float sum = 0;
    for (int k = 0; k < g.k; ++k) sum += float(g.a[row * g.lda + k]) * float(g.b[col * g.ldb + k]);
    g.e[row * g.lde + col] = half(fmaxf(sum, float(g.d[0][row * g.ldd[0] + col])));
}"""


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("", "", "Passed"),
        ("g.ldd[0]", "g.n", "In group 0"),
        ("fmaxf", "fminf", "more than rounding can explain"),
        (" || col >= g.n", " || col >= g.n + (row < g.m - 1 && g.k == 0)", "into the gap"),
    ],
)
def test_a_learners_grouped_kernel_is_judged_on_strides_and_its_own_epilogue(old, new, says):
    compiled = gt.compile(GROUPED.replace(old, new))
    kernel = compiled.as_grouped_gemm((8, 8), 64, d_count=1, op="fmaxf(c, d0)")
    assert says in repr(gt.check(kernel, shapes=[(9, 12, 5), (0, 3, 2), (3, 5, 0)]))


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda k: gt.check(k), "Say how to launch naive first"),
        (lambda k: gt.check("niave"), "Did you mean naive"),
        (lambda k: gt.check("naive", shapes=[]), "nothing to check"),
        (lambda k: gt.check("naive", shapes=[(1, 2)]), "three whole numbers"),
        (lambda k: k.as_gemm(16, 256), "tile must be three whole numbers"),
        (lambda k: k.as_gemm((16, 16), 256, "bf16"), "needs an array of float16"),
        (lambda k: k.as_gemm((16, 16), 512), "past the limit of 256"),
        (lambda k: k.as_gemm((16, 16), 256, grid=(2, 2)), "grid must be a function"),
        (lambda k: k.as_gemm((16, 16), 256, threads=1), "threads is not one of"),
        (lambda k: k.as_grouped_gemm((16, 16), 256), "takes 6 arguments, not 2"),
    ],
)
def test_bad_requests_to_check_name_their_cause(call, says):
    with pytest.raises(gt.ArgumentError, match=says):
        call(gt.course_kernel("naive").kernel)
