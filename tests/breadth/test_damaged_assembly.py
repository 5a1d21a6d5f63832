"""However assembly is damaged, reading it gives a program or one of our errors."""

import contextlib
import random
import re

import pytest

import gemm_tutorial as gt
from gemm_tutorial.sim.assembly import parse

SOURCE = """
__constant__ int weights[4] = {1, 2, 3, 4};
using half4 = _Float16 __attribute__((ext_vector_type(4)));
using float4v = float __attribute__((ext_vector_type(4)));
__global__ void k(float* x, int n) {
    __shared__ float lds[64];
    int i = threadIdx.x;
    lds[i] = x[i] / n + weights[i % 4];
    __syncthreads();
    half4 a = _Float16(lds[63 - i]);
    float4v d = __builtin_amdgcn_mfma_f32_16x16x16f16(a, a, float4v(), 0, 0, 0);
    if (i == 3) printf("%d", n);
    if (i < n) atomicAdd(x + i, d.x + __builtin_amdgcn_mov_dpp(i, 0x111, 15, 15, true));
}"""
ODD_WORDS = [
    *(
        "",
        "v[3:1]",
        "v256",
        "s[1:2]",
        "a[0:255]",
        "v[254:255]",
        "-|v1|",
        "vcc",
        "exec",
        "off",
        "m0",
    ),
    *("0x", "1e999", "0.5", "-1", "9" * 30, "nowhere", "[", '"', ":", "\\", "\0", "é", "sext(1)"),
    *("offset:-1", "offset:x", "op_sel:[9]", "op_sel:1", "row_shr:x", "quad_perm:[1]", "clamp"),
    *("v_mov_b32", "s_branch", "s_endpgm", "ds_read_b128", ".zero", ".quad", ".loc", "- .x:"),
]


def damage(text, generator):
    lines = text.split("\n")
    code = [n for n, line in enumerate(lines) if re.match(r"\t[a-z]", line)]
    for _ in range(generator.randint(1, 2)):
        n = generator.choice(code) if generator.random() < 0.6 else generator.randrange(len(lines))
        words = re.split(r"([\s,]+)", lines[n])
        place = generator.randrange(0, len(words), 2)
        others = generator.choice(lines).replace(",", " ").split()
        words[place] = generator.choice(generator.choice([ODD_WORDS, ODD_WORDS, others or [""]]))
        cut = lines[n][: generator.randint(0, len(lines[n]))]
        lines[n] = generator.choice(["".join(words)] * 6 + [cut, "", generator.choice(lines)])
    text = "\n".join(lines)
    return text[: generator.randrange(len(text))] if generator.random() < 0.03 else text


@pytest.mark.parametrize(
    "seeds", [range(400), pytest.param(range(400, 10_000), marks=pytest.mark.full)]
)
def test_damaged_assembly_gives_a_result_or_an_error(seeds):
    assembly, read = gt.compile(SOURCE).binary.code.decode(), 0
    for seed in seeds:
        with contextlib.suppress(gt.Error):
            for program in parse(damage(assembly, random.Random(seed))).kernels.values():
                assert program.instructions
                read += 1
    assert 0 < read < len(seeds)
