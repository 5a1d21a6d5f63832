"""Names, options and the choice of an instance. Nothing here is compiled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gemm_tutorial import catalog
from gemm_tutorial.catalog import Operands
from gemm_tutorial.config import GemmConfig
from gemm_tutorial.errors import ArgumentError

DEVICES = [("gfx90a", 110, 2**16), ("gfx942", 304, 2**16), ("gfx950", 256, 160 * 2**10)]
DEVICES += [("sm_89", 142, 99 * 2**10), ("sm_90a", 132, 227 * 2**10)]


def chosen(operands, kernel=None, target="gfx942", compute_units=304, **parameters):
    return catalog.recipe(kernel, target, compute_units, operands, **parameters).config


@pytest.mark.parametrize(
    ("traits", "message"),
    [
        ({"pipeline": "preshuffle"}, "'mem', 'compv3', 'compv4'"),
        ({"tile": (128, 128)}, "3 whole numbers"),
        ({"tile": (128, 0, 64)}, "from 1 to"),
        ({"tile": (80, 128, 64)}, "M is 80, and must be a multiple of 32"),
        ({"warp_tile": (32, 32, 8), "dtype": "fp8"}, "fp8 has no warp tile 32x32x8"),
        ({"waves": (4, 8)}, "a workgroup holds 16"),
        ({"scheduler": "interwave"}, "Only the mem pipeline"),
        ({"split_k": 0}, "split_k is 0"),
        ({"pad_m": "yes"}, "False, True"),
        ({"direct_to_lds": True, "pipeline": "mem"}, "compv3 or compv4"),
        ({"direct_to_lds": True, "layout": "rrr"}, "cannot transpose"),
        ({"direct_to_lds": True, "lds_layout": "k_first"}, "plain or xor"),
    ],
    ids=str,
)
def test_what_the_template_cannot_build_is_refused_with_the_reason(traits, message):
    with pytest.raises(ArgumentError, match=message):
        GemmConfig(**traits)


@pytest.mark.parametrize(
    ("kernel", "parameters", "message"),
    [
        ("niave", {}, "Did you mean naive"),
        ("padding_k_first", {"padding": "b"}, "'both', 'a', 'none'"),
        ("naive", {"padding": "a"}, "It has none"),
        ("pipelined", {"pipelin": "mem"}, "Did you mean pipeline"),
        (GemmConfig(dtype="bf16"), {}, "takes bf16 matrices, not fp16"),
    ],
    ids=str,
)
def test_bad_names_and_parameters(kernel, parameters, message):
    with pytest.raises(ArgumentError, match=message):
        chosen(Operands(256, 128, 64), kernel, **parameters)


def test_a_device_without_the_instruction_is_pointed_to_the_simulator():
    thin = GemmConfig(warp_tile=(4, 64, 16))
    with pytest.raises(catalog.Unavailable) as raised:
        chosen(Operands(128, 128, 64), thin, "sm_90a")
    assert raised.value.device == "sim:mi300x"


@pytest.mark.parametrize(
    ("operands", "load_bytes", "store_bytes"),
    [
        (Operands(64, 64, 64), 16, 16),
        (Operands(63, 66, 20), 8, 4),
        (Operands(63, 64, 64, layout="ccr"), 2, 16),
        (Operands(64, 64, 64, ldb=66, ldd=(65,)), 4, 2),
        (Operands(64, 64, 64, address_alignment=2), 2, 2),
        (Operands(64, 63, 63, "int8"), 1, 4),
    ],
)
def test_accesses_are_as_wide_as_the_alignment_allows(operands, load_bytes, store_bytes):
    config = chosen(operands)
    assert (config.load_bytes, config.store_bytes) == (load_bytes, store_bytes)


def test_offsets_widen_only_when_one_tile_spans_two_gibibytes():
    assert not chosen(Operands(2**17, 2**17, 2**17)).wide_offsets
    assert chosen(Operands(64, 64, 64, lda=2**30), target="gfx950").wide_offsets


@pytest.mark.parametrize("shape", [(2**16, 8, 2**15), (8, 2**16, 2**15), (8, 2**22, 64)])
def test_a_scheduled_kernel_refuses_matrices_beyond_its_offsets(shape):
    name = "scheduled_256x256x32"
    with pytest.raises(ArgumentError, match="32-bit offsets"):
        catalog.recipe(name, "gfx942", 304, Operands(*shape))
    assert catalog.recipe(name, "gfx942", 304, Operands(*(size - 1 for size in shape))).name == name


def test_the_tile_follows_the_shape():
    assert chosen(Operands(4096, 4864, 4160)).tile[:2] == (256, 256)
    assert max(chosen(Operands(35, 79, 64)).tile[:2]) <= 64
    assert chosen(Operands(8, 32768, 4096)).tile[0] == 16
    assert chosen(Operands(64, 64, 64), "pipelined").tile[:2] == (256, 256)


sizes = st.one_of(st.integers(0, 300), st.integers(0, 2**15).map(lambda size: size * 16))


@given(
    st.sampled_from(DEVICES),
    st.lists(st.tuples(sizes, sizes, sizes), max_size=3),
    st.sampled_from(["fp16", "bf16", "fp8", "bf8", "int8"]),
    st.sampled_from(["rcr", "rrr", "ccr", "crr"]),
    st.sampled_from([None, "pipelined"]),
    st.sampled_from([1, 2]),
    st.booleans(),
)
def test_every_problem_gets_an_instance_that_fits_the_device(
    device, shapes, dtype, layout, kernel, lds_buffers, persistent
):
    target, compute_units, lds_bytes = device
    groups = [Operands(*shape, dtype, layout) for shape in shapes]
    options = {"persistent": persistent, "lds_buffers": lds_buffers}
    config = catalog.grouped_recipe(kernel, target, compute_units, groups, **options).config
    assert (config.persistent, config.lds_buffers) == (persistent, lds_buffers)
    assert config.lds_bytes <= lds_bytes
    for group in groups:
        assert chosen(group, kernel, target, compute_units).lds_bytes <= lds_bytes
