"""The inputs and mistakes that GEMM kernels are known to trip over."""

import launching
import numpy as np
import pytest
from launching import run

from gemm_tutorial import catalog, devices, reference
from gemm_tutorial.buffers import Strided
from gemm_tutorial.config import GemmConfig
from gemm_tutorial.errors import ArgumentError, CompileError, KernelFault
from gemm_tutorial.kernel import Kernel

WHOLE_TILE = ("mfma_32x32x8", "padding_k_first", "mfma_16x16x16", "xor_swizzle")
SMALL = (64, 64, 32)


@pytest.mark.parametrize("device", ["sim:mi300x", "sim:mi355x", "sim:mi250x"])
@pytest.mark.parametrize("name", catalog.LADDER)
def test_course_kernels_are_right_and_raise_nothing(name, device):
    report = run(name, [(512, 384, 96)], device)
    assert report.resources.scratch_bytes == 0
    assert not report.unwritten_lds_lines


@pytest.mark.parametrize("shape", [(35, 79, 19), (1, 1, 1)])
@pytest.mark.parametrize("name", [*catalog.LADDER, None])
def test_ragged_shapes_are_right_or_refused(name, shape):
    if name in WHOLE_TILE:
        with pytest.raises(
            ArgumentError, match=r"M to be a multiple of 256 and N .* 128 and K .* 32"
        ):
            run(name, [shape])
    else:
        run(name, [shape])


def test_an_unpadded_instance_names_the_multiple_that_it_needs():
    with pytest.raises(ArgumentError, match=r"needs K to be a multiple of 32\."):
        run(GemmConfig(SMALL, pad_k=False), [(35, 79, 19)])


@pytest.mark.parametrize(
    "traits",
    [
        {"pipeline": "compv4"},
        {"pipeline": "compv4", "direct_to_lds": True},
        {"pipeline": "compv3", "lds_buffers": 2, "direct_to_lds": True},
        {"pipeline": "mem", "lds_buffers": 2},
    ],
    ids=str,
)
def test_double_buffering_takes_any_number_of_steps(traits):
    for steps in (0, 1, 2, 3, 5):
        run(GemmConfig(SMALL, **traits), [(64, 128, 32 * steps)])


def test_always_ending_on_the_second_buffer_fails_on_odd_trip_counts(tmp_path):
    config = GemmConfig((64, 64, 64), pipeline="compv4")
    wrong = "auto& buffer = buffers[step + 1 == loader.steps ? 1 : step % 2];"
    alter = launching.edited(
        "auto& buffer = buffers[step % 2];", wrong, header=(tmp_path, "pipelines.hpp")
    )
    run(config, [(64, 64, 128)], alter=alter)
    for k in (64, 192):
        with pytest.raises((AssertionError, KernelFault), match=r"is wrong|Race"):
            run(config, [(64, 64, k)], alter=alter)


def test_a_missing_barrier_at_the_end_of_the_loop_is_a_race_with_both_lines():
    barrier = "__syncthreads();  // nobody overwrites"
    with pytest.raises(KernelFault) as raised:
        run("lds_tiled", [(128, 128, 128)], alter=launching.edited(barrier, "//"))
    recipe = catalog.recipe("lds_tiled", "gfx942", 304, catalog.Operands(128, 128, 128))
    lines = recipe.source.text.splitlines()
    assert raised.value.kind == "race"
    assert "tile[row][k] = value" in lines[raised.value.line - 1]
    assert "_tile[thread_" in lines[raised.value.other_line - 1]


def reuse_shapes():
    return [(int(m), 32, 32) for m in np.random.default_rng(1).choice([0, 1, 17], 384)]


def test_persistent_workgroups_write_each_tile_once():
    shapes = reuse_shapes()
    report = run(None, shapes, grouped=True, d_count=2, workgroups=4)
    # Lanes past the edge take part in a store too, so count the bytes that reached memory.
    elements = sum(m * n for m, n, _ in shapes)
    assert report.counts.global_store_bytes == 2 * elements


def test_persistent_workgroups_race_without_the_barrier_between_tiles():
    with pytest.raises(KernelFault) as raised:
        alter = launching.edited("lds_barrier();", "")
        run(None, reuse_shapes(), grouped=True, workgroups=4, alter=alter)
    assert raised.value.kind == "race"


@pytest.mark.parametrize("persistent", [False, True])
def test_empty_groups_are_skipped_and_k_of_zero_gives_the_epilogue_of_zero(persistent):
    options = {"grouped": True, "d_count": 2, "op": "add", "persistent": persistent}
    run(None, [(m, 40, 24) for m in (0, 33, 0, 64, 0)], **options)
    run(None, [(33, 0, 24), (33, 40, 0), (8, 40, 24)], **options)


@pytest.mark.parametrize("shapes", [[], [(0, 8, 8), (8, 0, 8)]])
def test_a_persistent_launch_with_no_tiles_does_nothing(shapes):
    assert run(None, shapes, grouped=True).counts.global_stores == 0


@pytest.mark.parametrize("lds_buffers", [1, 2])
@pytest.mark.parametrize("dtype", ["fp16", "bf16"])
def test_groups_may_have_any_sizes_and_strides(dtype, lds_buffers):
    shapes = [(35, 79, 19), (1, 1, 1), (130, 7, 201)]
    run(None, shapes, grouped=True, d_count=4, gap=3, dtype=dtype, lds_buffers=lds_buffers)


@pytest.mark.parametrize("persistent", [False, True])
def test_split_k_applies_a_non_linear_operation_to_the_whole_sum(persistent):
    run(
        GemmConfig(SMALL, split_k=4, persistent=persistent),
        [(70, 72, 296), (16, 8, 40)],  # the second has too few steps to give every slice one
        grouped=True,
        d_count=1,
        op="fmaxf(c + d0, 0.0f)  // a comment is harmless",
        epilogue=lambda c, ds: np.maximum(c + ds[0], 0),
    )


def test_an_operation_that_uses_a_missing_d_is_a_compile_error():
    with pytest.raises(CompileError, match="d1"):
        run(None, [(8, 8, 8)], grouped=True, d_count=1, op="c * d1", epilogue=print)


@pytest.mark.full
@pytest.mark.parametrize(("rows", "stride"), [(5, 2**29), (2**10 + 8, 2**21)])
def test_rows_more_than_four_gibibytes_from_the_start(rows, stride):
    """The first has them within one tile, and the second in a later tile."""
    rng = np.random.default_rng(0)
    a = np.zeros((rows, stride), np.float16)[:, :64]  # pages that nothing touches cost nothing
    a[:] = rng.normal(size=a.shape)
    b = rng.normal(size=(8, 64)).astype(np.float16)
    c = np.full((rows, 8), np.nan, np.float16)
    device = devices.device("sim:mi300x")
    operands = catalog.Operands(rows, 8, 64, lda=stride)
    recipe = catalog.recipe(GemmConfig(SMALL), device.target, device.compute_units, operands)
    arguments = Strided(a), b, c, rows, 8, 64, stride, 64, 8, None, None
    Kernel.build(recipe.source, device).launch(recipe.tiles(rows, 8), recipe.block, *arguments)
    assert recipe.config.wide_offsets == (rows == 5)
    assert not reference.expect(a, b.T, c.dtype).wrong(c).any()
