"""gt.gemm and gt.grouped_gemm, on whatever NumPy can hand them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gemm_tutorial as gt
from gemm_tutorial import catalog

SMALL = gt.GemmConfig((32, 32, 32))

VIEWS = {
    "packed": lambda x: x,
    "column-major": np.asfortranarray,
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "every other": lambda x: x.repeat(2, 0).repeat(3, 1)[::2, ::3],
    "window": lambda x: np.pad(x, ((1, 1), (3, 5)), constant_values=np.nan)[1:-1, 3:-5],
    "transposed window": lambda x: VIEWS["window"](x.T.copy()).T,
    "broadcast": lambda x: np.broadcast_to(x[:1], x.shape),
    "odd address": lambda x: np.frombuffer(b" " + x.tobytes(), x.dtype, x.size, 1).reshape(x.shape),
}
views = st.sampled_from(list(VIEWS))
# Few alignments, since each new one is another instance to compile.
sizes = st.sampled_from([8, 40, 1, 19, 0])
seeds = st.integers(0, 2**32)


def matrix(rng, rows, columns, view="packed", dtype=np.float16):
    """Small whole numbers, so that a right result is exact and needs no error bound."""
    return VIEWS[view](rng.integers(-2, 3, (rows, columns)).astype(dtype))


def product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def check_gemm(m, n, k, a_view, b_view, seed):
    rng = np.random.default_rng(seed)
    a, b = matrix(rng, m, k, a_view), matrix(rng, k, n, b_view)
    expected = product(a, b)
    c = gt.gemm(a, b)
    assert c.dtype == np.float16
    assert np.array_equal(c, expected)
    assert np.array_equal(product(a, b), expected)


any_gemm = given(sizes, sizes, sizes, views, views, seeds)
test_gemm_takes_any_views = settings(max_examples=20)(any_gemm(check_gemm))


@pytest.mark.full
@settings(max_examples=300)
@given(*[st.integers(0, 150)] * 3, views, views, seeds)
def test_gemm_takes_any_views_of_any_size(m, n, k, a_view, b_view, seed):
    check_gemm(m, n, k, a_view, b_view, seed)


@settings(max_examples=15)
@given(st.lists(st.tuples(sizes, sizes, sizes, views, views, views), max_size=5), seeds)
def test_grouped_gemm_takes_any_views(groups, seed):
    rng = np.random.default_rng(seed)
    a_list = [matrix(rng, m, k, view) for m, _, k, view, _, _ in groups]
    b_list = [matrix(rng, k, n, view) for _, n, k, _, view, _ in groups]
    d_lists = [[matrix(rng, m, n, view), matrix(rng, m, n)] for m, n, *_, view in groups]
    results = gt.grouped_gemm(a_list, b_list, d_lists, kernel=SMALL, persistent=True)
    for a, b, (d0, d1), e in zip(a_list, b_list, d_lists, results, strict=True):
        assert np.array_equal(e, product(a, b) * d0 * d1)


@pytest.mark.parametrize("name", catalog.NAMES)
@pytest.mark.parametrize("shape", [(35, 79, 19), (1, 1, 1)])
def test_every_course_kernel_is_right_on_ragged_shapes_or_names_its_multiples(name, shape):
    rng, (m, n, k) = np.random.default_rng(0), shape
    a, b = matrix(rng, m, k), matrix(rng, n, k).T
    entry = catalog.ENTRIES.get(name)
    if entry and entry.multiples != (1, 1, 1):
        with pytest.raises(gt.ArgumentError, match=f"K to be a multiple of {entry.multiples[2]}"):
            gt.gemm(a, b, name, "sim:mi355x")
    else:
        assert np.array_equal(gt.gemm(a, b, name, "sim:mi355x"), product(a, b))


@pytest.mark.parametrize(
    ("dtype", "output"), [("bf16", "bf16"), ("fp8", "fp16"), ("int8", "int32")]
)
def test_the_type_of_the_inputs_chooses_the_kernel(dtype, output):
    rng, given = np.random.default_rng(0), gt.numpy_dtype(dtype, "gfx942")
    a, b = matrix(rng, 24, 32, dtype=given), matrix(rng, 40, 32, dtype=given).T
    c = gt.gemm(a, b)
    assert c.dtype == gt.numpy_dtype(output)
    assert np.array_equal(c.astype(np.float64), product(a, b))


def test_a_name_with_several_layouts_takes_that_of_the_arrays(monkeypatch):
    layouts = []
    monkeypatch.setattr(gt.GemmKernel, "run", lambda kernel, _: layouts.append(kernel.layout))
    for order in "CF":
        a, b = np.ones((8, 64), "f2", order), np.ones((64, 8), "f2", "F")
        gt.gemm(a, b, "scheduled_192x256x64", "sim:mi355x")
        gt.gemm(a, b, "naive")
    assert layouts == ["rcr", "rcr", "ccr", "rcr"]


def test_out_may_be_a_view_of_an_input():
    whole = matrix(np.random.default_rng(0), 8, 16)
    a, b = whole[:, ::2], whole[:, 1::2]
    expected, kept = product(a, b), b.copy()
    assert gt.gemm(a, b, "naive", out=a) is a
    assert np.array_equal(a, expected) and np.array_equal(b, kept)


def test_a_fault_leaves_out_as_it_was(edited):
    kernel = edited("naive", {"* N + col]": "* N + col + 1]"}, multiples=(1, 1, 1))
    ones = np.ones((8, 8), np.float16)
    with pytest.raises(gt.KernelFault):
        gt.gemm(ones, ones, kernel, out=ones)
    assert (ones == 1).all()


@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize(
    "shapes",
    [[(m, 40, 24) for m in (0, 33, 0, 64, 0)], [(0, 8, 8), (8, 0, 8)], [], [(33, 40, 0)]],
    ids=["some empty", "all empty", "none", "K=0"],
)
def test_empty_groups_are_skipped(shapes, persistent):
    rng = np.random.default_rng(0)
    a_list = [matrix(rng, m, k) for m, _, k in shapes]
    b_list = [matrix(rng, n, k).T for _, n, k in shapes]
    d_lists = [[matrix(rng, m, n)] for m, n, _ in shapes]
    results = gt.grouped_gemm(a_list, b_list, d_lists, "2 * c - d0 + 1", persistent, kernel=SMALL)
    for a, b, (d,), e in zip(a_list, b_list, d_lists, results, strict=True):
        assert np.array_equal(e, 2 * product(a, b) - d + 1)


def test_options_that_are_given_override_a_kernels_own_and_others_do_not():
    own = gt.grouped_kernel(SMALL, op="add")
    assert (own.persistent, own.op) == (False, "add")
    changed = gt.grouped_kernel(own, persistent=True, lds_buffers=2)
    assert (changed.persistent, changed.recipe.config.lds_buffers, changed.op) == (True, 2, "add")


A, B, D = np.ones((4, 8), "f2"), np.ones((8, 6), "f2"), np.ones((4, 6), "f2")


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: gt.gemm(A, A), "A is 4×8, so B needs 8 rows"),
        (lambda: gt.gemm(A.tolist(), B), "A must be a plain 2-D NumPy array, not a list"),
        (lambda: gt.gemm(A, B[None]), r"B must be .* shape \(1, 8, 6\)"),
        (lambda: gt.gemm(np.ma.masked_equal(A, 1), B), "plain 2-D"),
        (lambda: gt.gemm(A.astype("f8"), B), "A holds float64"),
        (lambda: gt.gemm(A, B.astype("f4"), "naive"), "B holds float32, and must hold float16"),
        (lambda: gt.gemm(A, B, out=A), "out must be a writable 4×6"),
        (lambda: gt.gemm(A, B, "naive", out=D.astype("f4")), "out must hold float16"),
        (lambda: gt.grouped_gemm([A, A], [B]), "2 As, 1 Bs"),
        (lambda: gt.grouped_gemm(iter([A]), [B]), "must be lists"),
        (lambda: gt.grouped_gemm([A], [B], [D]), r"d_lists\[0\] must be a list of Ds"),
        (lambda: gt.grouped_gemm([A, A], [B, B], [[D], []]), "as many as in every group"),
        (lambda: gt.grouped_gemm([A], [B], [[D.T]]), "D0 of group 0 must be 4×6"),
        (lambda: gt.grouped_gemm([A], [B], [[D] * 5]), "number of Ds is 5, and the limit is 4"),
        (lambda: gt.grouped_gemm([A], [B], [[D]], "c + d1"), "expression in c, d0. .*'d1'"),
        (lambda: gt.grouped_gemm([A], [B], kernel="naive"), "naive does one GEMM"),
        (lambda: gt.grouped_gemm([A], [B], workgroups=0), "workgroups must be"),
        (lambda: gt.grouped_kernel(SMALL, workgroups=4), "workgroups is for a persistent kernel"),
    ],
)
def test_bad_matrices_and_options_name_their_cause(call, says):
    with pytest.raises(gt.Error, match=says):
        call()
