"""The course through the real hiprtc and NVRTC, neither of which needs a GPU."""

from dataclasses import replace
from importlib.util import find_spec

import pytest
from gpu_kernels import SCALE

from gemm_tutorial import catalog
from gemm_tutorial.config import GemmConfig
from gemm_tutorial.devices.base import Source
from gemm_tutorial.devices.gpu.compiler import compile_for
from gemm_tutorial.errors import CompileError

pytestmark = pytest.mark.integration

INSTANCES = (
    GemmConfig(dtype="bf16", layout="ccr", pipeline="mem", scheduler="interwave"),
    GemmConfig(dtype="int8", layout="rrr", split_k=2, epilogue="default"),
    GemmConfig(tile=(128, 128, 32), pipeline="compv4", direct_to_lds=True, persistent=True),
)


@pytest.fixture
def build(machine, real_rocm, monkeypatch, tmp_path):
    def compiled(source, target):
        if target.startswith("sm_") and not find_spec("cuda"):
            pytest.skip("needs the nvidia extra")
        return compile_for("nvidia" if target.startswith("sm_") else "amd", source, target)

    machine(real_rocm)
    monkeypatch.setenv("GEMM_TUTORIAL_CACHE", str(tmp_path / "cache"))
    return compiled


def recipes(target):
    operands = catalog.Operands(768, 512, 256, "fp16", "rcr")
    for name in catalog.NAMES:
        if target in ((name in catalog.ENTRIES and catalog.ENTRIES[name].targets) or [target]):
            yield catalog.recipe(name, target, 304, operands)
    for config in INSTANCES:
        fitted = catalog.Operands(768, 512, 256, config.dtype, config.layout)
        yield catalog.recipe(config, target, 304, fitted)
    if target == "gfx942":
        yield catalog.recipe(None, target, 304, catalog.Operands(768, 512, 256, "fp8", "rcr"))
    for persistent in (False, True):
        yield catalog.grouped_recipe(None, target, 304, [operands], 2, persistent=persistent)


@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "sm_80"])
def test_every_course_kernel_compiles_through_the_vendors_compiler(build, target):
    for recipe in recipes(target):
        binary = build(recipe.source, target)
        assert (
            len(binary.parameters) == {"plain": 6, "strided": 11, "grouped": 4}[recipe.convention]
        )
        assert binary.resources.max_threads >= recipe.block, recipe.name


@pytest.mark.parametrize("target", ["gfx942", "sm_90a"])
class TestEitherCompiler:
    def test_headers_templates_and_resources(self, build, target):
        text = """
            #include <hip/hip_runtime.h>
            #include <hip/hip_fp16.h>
            #include <hip/hip_bf16.h>
            #include <cstddef>
            #include <cstdint>
            namespace mine {
            template <class T, int Count>
            __global__ void __launch_bounds__(128) mix(const half* in, T* out, std::uint16_t at) {
                __shared__ float lds[Count];
                lds[threadIdx.x] = __half2float(in[threadIdx.x]) * SCALE;
                __syncthreads();
                *out = __float2bfloat16(lds[at]);
            }
            }"""
        source = Source(text, name="mine::mix<__hip_bfloat16, 300>", defines={"SCALE": "2"})
        binary = build(source, target)
        assert binary.symbol.startswith("_ZN4mine3mix") and binary.code.startswith(b"\x7fELF")
        assert [each.type.size for each in binary.parameters] == [8, 8, 2]
        assert (binary.resources.lds_bytes, binary.resources.max_threads) == (1200, 128)

    def test_errors_are_about_the_learners_text(self, build, target):
        with pytest.raises(CompileError, match="nowhere") as caught:
            build(Source("__global__ void bad(int* out) {\n\n    *out = nowhere;\n}"), target)
        assert caught.value.line == 3
        with pytest.raises(CompileError, match="Its kernels are: scale"):
            build(replace(SCALE, name="scael"), target)
        with pytest.raises(CompileError, match=r"(not a |non-)__global__"):
            build(Source("__device__ void helper(int*) {}", name="helper"), target)

    def test_an_edited_header_is_compiled_again(self, build, target, tmp_path):
        text = '#include "type.hpp"\n__global__ void keep(Type) {}'
        for name, size in (("short", 2), ("double", 8)):
            (tmp_path / "type.hpp").write_text(f"using Type = {name};", encoding="utf-8")
            binary = build(Source(text, include_dirs=(tmp_path,)), target)
            assert binary.parameters[0].type.size == size


def test_a_compiler_that_crashes_costs_only_that_build(build):
    with pytest.raises(CompileError, match=r"hiprtc 6\.3.* stopped .* gfx950 .*too old"):
        build(SCALE, "gfx950")
    assert build(SCALE, "gfx942:sramecc+:xnack-").parameters[0].name == "in"
