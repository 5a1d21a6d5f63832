"""The Hopper pipeline's host side, on a card that compiles for real but cannot launch."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gemm_tutorial as gt
from gemm_tutorial import hopper
from gemm_tutorial.devices.gpu.compiler import compile_for
from gemm_tutorial.hopper.instance import TILES, Instance, choose
from gemm_tutorial.hopper.launch import HopperKernel
from gemm_tutorial.instances import Operands, tile_count
from gemm_tutorial.problem import LAYOUTS
from gemm_tutorial.sim.chips import MI300X


class AbsentHopper:
    name, model, target, predicted = "nvidia:0", "H100", "sm_90a", False
    compute_units, lds_bytes, chip = 132, 227 * 1024, MI300X

    def compile(self, source):
        pytest.importorskip("cuda.bindings", reason="needs the nvidia extra")
        return compile_for("nvidia", source, self.target)


@pytest.mark.parametrize(
    ("problem", "options", "accepted"),
    [
        (Operands(35, 80, 24), {}, True),
        (Operands(35, 79, 24), {}, False),
        (Operands(35, 80, 19), {}, False),
        (Operands(40, 80, 19, layout="crr"), {}, True),
        (Operands(35, 80, 24, layout="ccr"), {}, False),
        (Operands(35, 80, 24, lda=28), {}, False),
        (Operands(0, 79, 19), {"d_count": 0}, True),
        (Operands(64, 64, 64, "int8"), {}, False),
        (Operands(64, 64, 64), {"pipeline": "mem"}, False),
        (Operands(64, 64, 64), {"persistent": True}, False),
        (Operands(64, 64, 64), {"d_count": 2, "op": "add", "lds_buffers": 2}, True),
        (Operands(64, 64, 64), {"d_count": 2, "lds_buffers": 3}, False),
    ],
)
def test_what_the_pipeline_accepts(problem, options, accepted):
    assert hopper.accepts("sm_90a", [problem], options) == accepted
    assert not hopper.accepts("sm_80", [problem], options)


@given(st.integers(2048, 16384), st.integers(256, 2048), st.integers(128, 1024))
def test_the_chosen_tile_fills_the_chip(m, n, k):
    tile = choose([Operands(m, 8 * n, 8 * k)], 132).tile
    rounds = -(-tile_count(m, 8 * n, tile) // 132)
    assert m * 8 * n > 0.75 * rounds * 132 * tile[0] * tile[1]


@pytest.mark.integration
def test_every_width_compiles_without_spills():
    options = zip(TILES[:14], [*product(LAYOUTS, (0, 2, 4)), ("rcr", 1), ("rcr", 3)], strict=True)
    for tile, (layout, d_count) in options:
        instance = Instance(tile, "bf16" if d_count % 4 else "fp16", layout, 2)
        source = instance.source("hopper_grouped" if d_count else "hopper_gemm", "add", d_count)
        assert AbsentHopper().compile(source).resources.scratch_bytes == 0, instance


@pytest.mark.integration
def test_a_grouped_launch_maps_each_matrix_of_each_group_with_work():
    kernel = gt.grouped_kernel(device=AbsentHopper(), d_count=2)
    assert isinstance(kernel, HopperKernel)
    kernel = replace(kernel, tile=(128, 256, 64), instance=Instance(cluster=2))
    shapes = [(130, 64, 64), (0, 64, 64), (5, 8, 0), (1, 520, 128)]
    random = np.random.default_rng(0)
    groups = [kernel.problem(shape).sample(random, gaps=True) for shape in shapes]
    launch = kernel.prepare(groups)

    table = next(buffer for buffer in launch.buffers if buffer.name == "shapes")
    # Longest K first, and each group's three, two or one tiles rounded up to a pair.
    expected = [[1, 520, 128, 0], [130, 64, 64, 4], [5, 8, 1, 6]]
    assert table.data.view(np.int32).reshape(-1, 4).tolist() == expected
    assert (launch.grid, launch.cluster) == ((8, 1, 1), (2, 1, 1))
    assert [each.pointer.site_offset for each in launch.tensor_maps] == list(
        range(0, 15 * 128, 128)
    )
    for tensor_map, matrix in zip(launch.tensor_maps[5:10], groups[0], strict=True):
        buffer = launch.buffers[tensor_map.pointer.buffer]
        assert buffer.data.ctypes.data + tensor_map.pointer.offset == matrix.ctypes.data
        assert (tensor_map.shape[::-1], tensor_map.strides) == (matrix.shape, matrix.strides[:1])
        assert buffer.writable == (matrix is groups[0].c)


@pytest.mark.integration
def test_the_simulator_gets_the_portable_kernel():
    kernel = gt.course_kernel("pipelined", AbsentHopper())
    assert "hopper_gemm" in kernel.source
    assert kernel.report().counts.instructions > 0
    assert "hopper" not in gt.course_kernel("pipelined", AbsentHopper(), split_k=2).source
