"""Every dense MFMA that clang has a builtin for, against a plain matrix product."""

import json
import re
from itertools import product

import ml_dtypes
import numpy as np
import pytest
from small_kernels import CHIPS, LANE, run

from gemm_tutorial.sim.mfma import Mfma, input_layout, output_layout

EVERYWHERE = """f32_32x32x1f32 f32_16x16x1f32 f32_4x4x1f32 f32_32x32x2f32 f32_16x16x4f32
    f32_32x32x4f16 f32_16x16x4f16 f32_4x4x4f16 f32_32x32x8f16 f32_16x16x16f16
    f32_32x32x4bf16_1k f32_16x16x4bf16_1k f32_4x4x4bf16_1k f32_32x32x8bf16_1k f32_16x16x16bf16_1k
    i32_32x32x4i8 i32_16x16x4i8 i32_4x4x4i8 f64_16x16x4f64 f64_4x4x4f64 """
SINCE_GFX942 = "i32_16x16x32_i8 i32_32x32x16_i8 " + "".join(
    f"f32_{shape}_{a}_{b} "
    for shape, a, b in product(["16x16x32", "32x32x16"], ["fp8", "bf8"], ["fp8", "bf8"])
)
BUILTINS = {
    "mi250x": EVERYWHERE
    + """i32_32x32x8i8 i32_16x16x16i8 f32_32x32x2bf16 f32_16x16x2bf16 f32_4x4x2bf16
    f32_32x32x4bf16 f32_16x16x8bf16""",
    "mi300x": EVERYWHERE + SINCE_GFX942 + "f32_16x16x8_xf32 f32_32x32x4_xf32",
    "mi355x": EVERYWHERE
    + SINCE_GFX942
    + """f32_16x16x32_f16 f32_32x32x16_f16 f32_16x16x32_bf16 f32_32x32x16_bf16
    i32_16x16x64_i8 i32_32x32x32_i8""",
}
TYPES = {
    "f64": ("fp64", np.float64),
    "f32": ("fp32", np.float32),
    "xf32": ("xf32", np.float32),
    "f16": ("fp16", np.float16),
    "bf16": ("bf16", ml_dtypes.bfloat16),
    "i32": ("int32", np.int32),
    "i8": ("int8", np.int8),
    "fp8": ("fp8", ml_dtypes.float8_e4m3fn),
    "bf8": ("bf8", ml_dtypes.float8_e5m2),
    "fp6": ("fp6", ml_dtypes.float6_e2m3fn),
    "bf6": ("bf6", ml_dtypes.float6_e3m2fn),
    "fp4": ("fp4", ml_dtypes.float4_e2m1fn),
}
FNUZ = {"fp8": ml_dtypes.float8_e4m3fnuz, "bf8": ml_dtypes.float8_e5m2fnuz}
NAME = re.compile(r"(\w+?)_(\d+)x(\d+)x(\d+)_?(\w+?)(?:_1k)?")
SLOT = 128  # bytes a lane, enough for any operand

# An operand turns into whatever type the builtin wants.
BEFORE = """struct Operand {
    const uint8_t* bytes;
    template <typename T> __device__ operator T() const { return *(const T*)bytes; }
};"""


def in_lanes(matrices, layout, dtype):
    """[block, row or column, ...] values as each lane's bytes."""
    values = matrices[tuple(layout.transpose(2, 0, 1))].astype(dtype, order="C").view(np.uint8)
    if np.dtype(dtype).name.startswith(("float4_", "float6_")):
        bits = np.unpackbits(values[..., None], 2, ml_dtypes.finfo(dtype).bits, "little")
        values = np.packbits(bits.reshape(64, -1), axis=1, bitorder="little")
    return np.pad(values, [(0, 0), (0, SLOT - values.shape[1])])


class Case:
    """Small whole numbers, so that every type holds them and every sum is exact."""

    def __init__(self, name, chip, modifiers="0, 0, 0", types=None):
        result, *shape, inputs = NAME.fullmatch(name).groups()
        m, n, k = map(int, shape)
        a, b = types or (inputs.split("_") * 2)[:2]
        per_lane = {"f64": 1, "f32": 1, "bf16": 4 if "_1k" in name else 2}.get(inputs, 4)
        blocks = 1 if inputs == "xf32" else max(1, 64 * per_lane // (m * k))
        self.mfma = Mfma(m, n, k, blocks, TYPES[a][0], TYPES[b][0])
        self.name, self.modifiers, self.result = (
            name,
            modifiers,
            TYPES[result.removeprefix("scale_")][1],
        )
        self.formats = [FNUZ[t] if chip == "mi300x" and t in FNUZ else TYPES[t][1] for t in (a, b)]
        generator = np.random.default_rng(m + k)
        self.a, self.b = generator.integers(-4, 5, (2, blocks, m, k)).astype(float)
        self.c = generator.integers(-99, 99, (blocks, m, n)).astype(float)
        self.expected = self.a @ self.b.swapaxes(1, 2) + self.c

    def operands(self):
        mfma = self.mfma
        return [
            in_lanes(self.a, input_layout(mfma, mfma.dtype), self.formats[0]),
            in_lanes(self.b, input_layout(mfma, mfma.b_dtype), self.formats[1]),
            in_lanes(self.c, output_layout(mfma), self.result),
        ]


def check_all(cases, chip):
    given, body = np.array([case.operands() for case in cases]), ""
    out = np.zeros((len(cases), 64, SLOT), np.uint8)
    for n, case in enumerate(cases):
        operands = ", ".join(
            f"Operand{{given + ({3 * n + x} * 64 + i) * {SLOT}}}" for x in range(3)
        )
        body += f"""{{ auto d = __builtin_amdgcn_mfma_{case.name}({operands}, {case.modifiers});
            *(decltype(d)*)(out + ({n} * 64 + i) * {SLOT}) = d; }}"""
    run(body, chip, before=BEFORE, given=given, out=out)
    for case, got in zip(cases, out, strict=True):
        expected = in_lanes(case.expected, output_layout(case.mfma), case.result)
        np.testing.assert_array_equal(
            got.view(case.result), expected.view(case.result), f"{case.name}({case.modifiers})"
        )


@pytest.mark.parametrize("chip", CHIPS)
def test_every_builtin(chip):
    check_all([Case(name, chip) for name in BUILTINS[chip].split()], chip)


def test_blocks_can_share_an_operand():
    shared_a, shared_b = (Case("f32_16x16x4f16", "mi300x", text) for text in ("1, 1, 0", "0, 0, 6"))
    a, b, c = shared_a.a, shared_a.b.swapaxes(1, 2), shared_a.c
    shared_a.expected, shared_b.expected = a[[1, 1, 3, 3]] @ b + c, a @ b[2] + c
    check_all([shared_a, shared_b], "mi300x")


@pytest.mark.parametrize("shape", ["16x16x128", "32x32x64"])
def test_f8f6f4_in_every_pair_of_formats_and_with_scales(shape):
    name, formats, cases = f"scale_f32_{shape}_f8f6f4", ["fp8", "bf8", "fp6", "bf6", "fp4"], []
    for a, b in product(range(5), repeat=2):
        cases.append(Case(name, "mi355x", f"{a}, {b}, 0, 127, 0, 127", (formats[a], formats[b])))
    # A lane's scale is for its row and one run of 32 along K. The number before it picks its byte.
    scaled = Case(
        name, "mi355x", "4, 4, 2, (126 + i % 3) << 16, 1, (127 + i / 32) << 8", ["fp4"] * 2
    )
    twos_a, twos_b = (
        x.reshape(-1, scaled.mfma.m).T.repeat(32, 1) for x in (LANE % 3 - 1, LANE // 32)
    )
    scaled.expected = (scaled.a * 2.0**twos_a) @ (scaled.b * 2.0**twos_b).swapaxes(1, 2) + scaled.c
    check_all([*cases, scaled], "mi355x")


@pytest.mark.parametrize(
    ("mfma", "of_a", "of_d"),
    [
        (Mfma(32, 32, 4, 2), (1, 11, 3), (1, 31, 11)),
        (Mfma(16, 16, 4, 4), (2, 11, 3), (3, 11, 11)),
        (Mfma(4, 4, 4, 16), (10, 3, 3), (10, 3, 3)),
        (Mfma(16, 16, 4, 1, "fp64"), (0, 11, 2), (0, 14, 11)),
        (Mfma(4, 4, 4, 4, "fp64"), (2, 3, 2), (2, 2, 3)),
    ],
)
def test_layouts_with_several_blocks_or_doubles(mfma, of_a, of_d):
    """(block, row, column) of lane 43's last element, as AMD's calculator gives them."""
    assert tuple(input_layout(mfma)[43, -1]) == of_a
    assert tuple(output_layout(mfma)[43, -1]) == of_d


def test_layouts_agree_with_amds_calculator(shared):
    tables = json.loads((shared / "data" / "mfma-layouts.json").read_text(encoding="utf-8"))
    for instructions in tables["instructions"].values():
        for name, table in instructions.items():
            mfma = Mfma(table["m"], table["n"], table["k"])
            assert input_layout(mfma)[..., 1:].tolist() == table["A"], name
            assert input_layout(mfma)[..., :0:-1].tolist() == table["B"], name
            assert output_layout(mfma)[..., 1:].tolist() == table["D"], name
