"""Kernel.launch and Kernel.time: what reaches a kernel, and what is refused before it runs."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gemm_tutorial as gt


@pytest.fixture(scope="module")
def scale():
    return gt.compile("""#include <hip/hip_fp16.h>
    __global__ void scale(const half* x, half* y, float by, int count) {
        if (threadIdx.x < count) y[threadIdx.x] = __float2half(by * __half2float(x[threadIdx.x]));
    }""")


def halves():
    return np.arange(8, dtype=np.float16)


@pytest.mark.parametrize(
    ("index", "value", "says"),
    [
        (3, halves(), r"Parameter 4 of scale: count \(int\) needs an integer, but got an array"),
        (3, 2**31, "count .* holds -2147483648 to 2147483647, but got 2147483648"),
        (3, 8.0, "count .* needs an integer, but got float 8.0"),
        (2, "2", "by .* needs a number"),
        (2, 1e39, "by .* holds at most 3.40282e"),
        (0, np.zeros(8), "Parameter 1 .* x .* needs an array of float16, but got one of float64"),
        (0, halves().astype(">f2"), "x .* needs an array of float16, but got one of >f2"),
        (0, [1.0] * 8, "x .* needs a NumPy array, but got a list of 8"),
        (0, halves()[::-1], "x .* got a view with strides"),
        (1, np.frombuffer(bytes(16), np.float16), "y .* the array is read-only"),
        (1, gt.Placeholder((8,), np.float16), "y is a placeholder"),
    ],
)
def test_a_wrong_argument_is_named(scale, index, value, says):
    arguments = [halves(), halves(), 2.0, 8]
    arguments[index] = value
    with pytest.raises(gt.ArgumentError, match=says):
        scale.launch(1, 64, *arguments)


def test_a_missing_argument_is_named(scale):
    with pytest.raises(gt.ArgumentError, match=r"4 arguments, not 3\. Parameter 4 \(count\) is"):
        scale.launch(1, 64, halves(), halves(), 2.0)


@pytest.mark.parametrize(
    ("grid", "block", "says"),
    [
        (1, 2048, "2048 threads is past the limit of 1024"),
        (1, (32, 32, 2), "2048 threads"),
        (0, 64, "grid must be a whole number of at least 1"),
        (100 / 64, 64, "grid must be a whole number"),
        ((1, 1, 1, 1), 64, "one to three"),
        (None, 64, "one to three"),
        (2**26, 64, "threads along x"),
    ],
)
def test_a_wrong_launch_shape_names_the_limit(scale, grid, block, says):
    with pytest.raises(gt.ArgumentError, match=says):
        scale.launch(grid, block, halves(), halves(), 2.0, 8)


def test_launch_updates_in_place_and_time_does_not(scale):
    x = halves()
    timing = scale.time(1, 64, x, x, 2, np.int64(8))
    assert timing.predicted and timing.seconds > 0
    assert np.array_equal(x, halves())
    assert scale.launch(1, 64, x, x, 2, np.int64(8)).counts.global_stores == 1
    assert np.array_equal(x, 2 * halves())


def test_views_that_overlap_share_memory_on_the_device():
    kernel = gt.compile("__global__ void f(int* a, int* b) { a[2] = 7; b[1] = b[0] + 1; }")
    x = np.zeros(5, np.int32)
    kernel.launch(1, 1, x[:3], x[2:])
    assert x.tolist() == [0, 0, 7, 8, 0]


@pytest.fixture(scope="module")
def gather():
    return gt.compile("""
    struct Row { char tag; const short* data; long long steps[2]; float* sum; };
    __global__ void gather(const Row* rows, Row last, int count) {
        for (int i = 0; i <= count; ++i) {
            const Row row = i < count ? rows[i] : last;
            *row.sum = row.tag + row.data[row.steps[0] + row.steps[1]];
        }
    }""")


@dataclass
class Row:
    tag: int
    data: object
    steps: tuple[int, ...]
    sum: np.ndarray


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(-128, 127), st.sampled_from([1, 2, -1, -3])), min_size=1))
def test_tables_of_structs_arrive_with_their_arrays(gather, entries):
    numbers, sums = np.arange(12, dtype=np.int16), np.zeros((len(entries), 1), np.float32)
    *rows, last = (
        Row(tag, gt.Strided(numbers[::step]), (step, 2 * step), total)
        for (tag, step), total in zip(entries, sums, strict=True)
    )
    gather.launch(1, 1, rows, last, len(rows))
    assert sums[:, 0].tolist() == [tag + int(numbers[::step][3]) for tag, step in entries]


def test_a_wrong_field_is_named_by_its_path(gather):
    good = Row(0, np.zeros(1, np.int16), (0, 0), np.zeros(1, np.float32))
    bad = Row(0, good.data, (0,), good.sum)
    with pytest.raises(gt.ArgumentError, match=r"rows\[1\]\.steps .* 2 values"):
        gather.launch(1, 1, [good, bad], good, 2)


@pytest.mark.parametrize(
    ("declaration", "shared_bytes"),
    [("__shared__ char lds[90000]", 0), ("extern __shared__ char lds[]", 90_000)],
)
def test_too_much_lds_for_gfx942_fits_gfx950(declaration, shared_bytes):
    source = f"""__global__ void f(char* x, int at) {{
        {declaration}; lds[at] = 5; __syncthreads(); *x = lds[89999];
    }}"""

    def launch(device):
        x = np.zeros(1, np.int8)
        gt.compile(source, device=device).launch(1, 1, x, 89_999, shared_bytes=shared_bytes)
        return x[0]

    with pytest.raises(gt.Error, match=r"90,?000.*65,?536"):
        launch("sim:mi300x")
    assert launch("sim:mi355x") == 5


def test_printf_is_shown_once(capsys):
    gt.compile(r'__global__ void f() { printf("thread %d\n", threadIdx.x); }').launch(1, 2)
    assert capsys.readouterr().out == "thread 0\nthread 1\n"
