"""The template's traits: each is right, and each makes the difference that it is said to."""

import random
import re
from dataclasses import replace

import pytest
import sampling
from launching import run

import gemm_tutorial as gt
from gemm_tutorial import catalog, devices
from gemm_tutorial.config import GemmConfig

SIMULATED = ("sim:mi300x", "sim:mi355x", "sim:mi250x")
BASE = GemmConfig(tile=(64, 64, 64))


def check(trial):
    assert trial.run().lds_bytes == trial.config.lds_bytes


@pytest.mark.parametrize("trial", sampling.covering(0, SIMULATED), ids=str)
def test_a_sample_that_covers_every_trait_value(trial):
    check(trial)


@pytest.mark.full
@pytest.mark.parametrize("seed", range(300))
def test_random_instances(seed):
    fixed = {"direct_to_lds": True} if seed % 5 == 0 else {}
    check(sampling.trial(random.Random(seed), SIMULATED[seed % 3], **fixed))


@pytest.mark.parametrize("tile", [(192, 256, 64), (160, 256, 32)])
def test_tiles_that_are_not_powers_of_two(tile):
    run(GemmConfig(tile), [(200, 264, 136)])


def test_a_read_is_not_sunk_past_the_barrier_into_a_later_block():
    # Only some waves copy A here, so the loop has a branch, and clang once moved reads into it.
    traits = {"pipeline": "compv4", "lds_layout": "plain", "direct_to_lds": True}
    run(GemmConfig((24, 256, 64), (2, 2), (4, 64, 16), **traits), [(48, 256, 192)], "sim:mi355x")


def instructions(config, device="sim:mi300x"):
    device = devices.device(device)
    operands = catalog.Operands(256, 256, 256, config.dtype, config.layout)
    recipe = catalog.recipe(config, device.target, device.compute_units, operands)
    return re.findall(r"^\t([a-z][^;\n]*)", device.compile(recipe.source).code.decode(), re.M)


@pytest.mark.parametrize(
    ("traits", "sign"),
    [
        ({"pipeline": "mem", "scheduler": "interwave"}, "s_setprio 1"),
        ({"direct_to_lds": True}, "offen lds"),
        ({"warp_tile": (32, 32, 8)}, "v_mfma_f32_32x32x8_f16"),
        ({"warp_tile": (4, 64, 16), "waves": (4, 1)}, "v_mfma_f32_4x4x4_16b_f16"),
        ({"layout": "rrr"}, "v_perm_b32"),
        ({"dtype": "fp8"}, "_fp8_fp8"),
        ({"split_k": 2}, "global_atomic_inc"),
        ({"wide_offsets": True}, "global_load_dwordx4"),
        ({"epilogue": "default"}, "buffer_store_dwordx2"),
        ({"load_bytes": 2}, "buffer_load_ushort"),
    ],
    ids=str,
)
def test_a_trait_shows_in_the_instructions(traits, sign):
    assert any(sign in line for line in instructions(replace(BASE, **traits)))
    assert not any(sign in line for line in instructions(BASE))


def test_no_two_settings_give_the_same_code():
    changes = [{}, {"pipeline": "mem"}, {"pipeline": "compv4"}, {"lds_buffers": 2}]
    changes += [{flag: False} for flag in ("pad_m", "pad_n", "pad_k")]
    changes += [{"tile_order": "plain"}, {"tile_order": "strips"}, {"persistent": True}]
    programs = {tuple(instructions(replace(BASE, **change))) for change in changes}
    assert len(programs) == len(changes)


@pytest.mark.parametrize(
    ("lds_layout", "write_degree", "read_degree"),
    [("plain", 1, 2), ("k_first", 2, 2), ("mn_first", 2, 2), ("xor", 1, 1)],
)
def test_bank_conflicts_of_each_lds_layout(lds_layout, write_degree, read_degree):
    config = GemmConfig((64, 64, 32), lds_layout=lds_layout, epilogue="default")
    counts = run(config, [(64, 64, 64)]).counts
    assert (counts.lds_write_degree, counts.lds_read_degree) == (write_degree, read_degree)


@pytest.mark.parametrize("device", SIMULATED[:2])
def test_transposing_adds_no_bank_conflicts_to_the_largest_tile(device):
    config = GemmConfig((256, 256, 64), layout="crr", epilogue="default")
    assert run(config, [(256, 256, 64)], device).counts.lds_conflict_cycles == 0


@pytest.mark.parametrize(
    ("padding", "warp_tile_k", "write_degree", "read_degree"),
    [("none", 8, 1, 8), ("none", 16, 1, 4), ("both", 8, 2, 2), ("both", 16, 2, 1)],
)
def test_padding_and_wider_reads_each_help_alone(padding, warp_tile_k, write_degree, read_degree):
    report = run("padding_k_first", [(256, 128, 64)], padding=padding, warp_tile_k=warp_tile_k)
    assert report.counts.lds_write_degree == write_degree
    assert report.counts.lds_read_degree == read_degree


def test_cshuffle_stores_whole_cache_lines_and_the_default_epilogue_does_not():
    def efficiency(epilogue):
        report = run(GemmConfig(epilogue=epilogue), [(128, 128, 64)])
        return report.counts.global_efficiency

    assert efficiency("default") < efficiency("cshuffle") == 1


@pytest.mark.parametrize("layout", ["rcr", "crr"])
def test_odd_sizes_are_loaded_a_chunk_at_a_time_away_from_the_edges(layout):
    def loads(shape):
        return run(replace(BASE, layout=layout), [shape]).counts.global_loads

    # An element at a time would take eight times as many.
    assert loads((1023, 1023, 1023)) < 2.5 * loads((1024, 1024, 1024))


@pytest.mark.parametrize(
    ("device", "dtype", "shape", "hipblaslt_tflops"),
    [
        ("sim:mi300x", "fp16", (4096, 4864, 4160), 609),
        ("sim:mi355x", "bf16", (4096, 4096, 4096), 1433),
    ],
)
def test_the_best_instance_is_predicted_near_hipblaslt(device, dtype, shape, hipblaslt_tflops):
    assert gt.benchmark("pipelined", *shape, device, dtype=dtype).tflops >= 0.9 * hipblaslt_tflops
    assert run("pipelined", [(256, 256, 64)], device, dtype=dtype).resources.spills == 0
