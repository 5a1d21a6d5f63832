"""The error bound passes whatever rounds as a right kernel may, and little else."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gemm_tutorial as gt
from gemm_tutorial import reference


@settings(max_examples=40)
@given(
    k=st.sampled_from([0, 1, 16, 100, 512, 8192]),
    dtype=st.sampled_from(["fp16", "bf16"]),
    op=st.sampled_from(["multiply", "add"]),
    d_count=st.integers(0, 4),
    seed=st.integers(0, 2**32),
)
def test_sums_in_fp32_pass_in_any_order(k, dtype, op, d_count, seed):
    rng, dtype, epilogue = (
        np.random.default_rng(seed),
        gt.numpy_dtype(dtype),
        getattr(reference, op),
    )
    sizes = [(5, k), (k, 7), *[(5, 7)] * d_count]
    a, b, *ds = (rng.normal(size=size).astype(dtype) for size in sizes)
    products = a.astype("f4")[:, None] * b.astype("f4").T
    c = np.add.accumulate(np.dstack([np.zeros((5, 7), "f4"), rng.permuted(products, axis=2)]), 2)
    e = epilogue(c[..., -1], [d.astype("f4") for d in ds])
    for output in (dtype, np.dtype("f4")):
        assert not reference.expect(a, b, output, ds, epilogue).wrong(e.astype(output)).any()


def test_the_bound_is_a_few_units_in_the_last_place():
    a, b = np.full((1, 16), 0.5, "f2"), np.full((16, 1), 0.125, "f2")
    expected = reference.expect(a, b, "f2")
    results = np.float16([[1, 1 + 2**-10, 1 + 2**-9, np.nan, np.inf]])
    assert expected.wrong(results).tolist() == [[False, False, True, True, True]]


def test_infinity_is_right_only_where_the_result_overflows():
    big = np.float16([[300]])
    results = np.float16([[np.inf, -np.inf, np.nan]])
    assert reference.expect(big, big, "f2").wrong(results).tolist() == [[False, True, True]]


@pytest.mark.parametrize("error", [0, 1])
def test_integers_must_be_exact(error):
    a = np.full((1, 4096), 127, np.int8)
    result = np.int32([[127 * 127 * 4096 + error]])
    assert reference.expect(a, a.T, np.int32).wrong(result).item() == error
