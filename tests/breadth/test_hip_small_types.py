"""half, bfloat16, fp8 and the vector types of our HIP headers."""

import ml_dtypes
import numpy as np
import pytest
from small_kernels import BF16, CHIPS, check, evaluate, random_bits, run

import gemm_tutorial as gt

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FP8 = {
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3_fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2_fnuz": ml_dtypes.float8_e5m2fnuz,
}
NATIVE = {"mi250x": list(FP8), "mi300x": list(FP8)[2:], "mi355x": list(FP8)[:2]}


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(("dtype", "name"), [(np.float16, "half"), (BF16, "bfloat16")])
def test_sixteen_bit_arithmetic(chip, dtype, name):
    a, b, c = (np.random.default_rng(3).normal(size=(3, 256)) * 4).astype(dtype)
    x = random_bits(4, np.float32)
    x[128:] = np.linspace(-7e4, 7e4, 128)
    pair, other = f"__halves2{name}2(a, b)", f"make_{name}2(c, a)"
    fused = (a.astype(float) * b.astype(float) + c.astype(float)).astype(np.float32)
    check(
        {
            "a + b": a + b,
            "__hmul(a, -b)": a * -b,
            "__hdiv(a, b)": a / b,
            "__hfma(a, b, c)": fused,
            "__hmax(a, __habs(b))": np.maximum(a, np.abs(b)),
            "__hadd_sat(a, b)": np.clip(a + b, 0, 1),
            "a < b ? a : c": np.where(a < b, a, c),
            "hfloor(a)": np.floor(a),
            f"__float2{name}(x)": x,
            "x": x,
            f"__high2{name}({pair} * {other})": b * a,
            f"__low2float(__hfma2({pair}, __lowhigh2highlow({pair}), {other}))": fused,
            f"__{name}22float2(__hsub2({pair}, {other})).y": b - a,
            f"__hgt2({pair}, {other}).x": a > c,
            f"__hblt2({pair}, {other})": (a < c) & (b < a),
            f"__ushort_as_{name}(__{name}_as_ushort(a) ^ 0x8000)": -a,
            "__shfl_xor(a, 1)": a[np.arange(256) ^ 1],
        },
        dtype,
        chip,
        **{"a": a, "b": b, "c": c, "x": x},
    )


def test_half_rounds_in_each_direction():
    x = np.linspace(-7e4, 7e4, 256, dtype=np.float32) * np.tile(np.float32([1, 1e-9]), 128)
    near, infinity = x.astype(np.float16), np.float16(np.inf)
    down = np.where(near > x, np.nextafter(near, -infinity), near)
    up = np.where(near < x, np.nextafter(near, infinity), near)
    cases = {"rd": down, "ru": up, "rz": np.where(x < 0, up, down)}
    check({f"__float2half_{mode}(x)": value for mode, value in cases.items()}, np.float16, x=x)


def test_the_older_bfloat16():
    x = np.random.default_rng(5).normal(size=64).astype(np.float32)
    rounded = x.astype(BF16)
    cases = {
        "hip_bfloat16(x)": rounded,
        "hip_bfloat16(x, hip_bfloat16::truncate)": (x.view(np.uint32) & 0xFFFF0000).view(
            np.float32
        ),
        "hip_bfloat16(x) * hip_bfloat16(x)": rounded * rounded,
    }
    check(cases, np.float32, before="#include <hip/hip_bfloat16.h>", x=x)


@pytest.mark.parametrize("chip", CHIPS)
def test_every_fp8_value_decodes(chip):
    bits, cases = np.arange(256, dtype=np.uint8), {}
    for name in NATIVE[chip]:
        values = bits.view(FP8[name])
        cases[f"float(__builtin_bit_cast(__hip_fp8_{name}, bits))"] = values
        cases[f"float4(__builtin_bit_cast(__hip_fp8x4_{name}, bits * 0x10000)).z"] = values
        cases[f"__half(__hip_cvt_fp8_to_halfraw(bits, __HIP_{name.upper()}))"] = values
    check(cases, np.float32, chip, bits=bits)


@pytest.mark.parametrize("chip", CHIPS)
def test_fp8_rounds_to_even_and_saturates(chip):
    # Five bits of fraction cover every value of each format, every tie, and both sides of each tie.
    x = np.ldexp(np.arange(32, 64), np.arange(-24, 14)[:, None]).ravel()
    x = np.concatenate([x, -x, np.resize([0, -0.0, np.inf, -np.inf, np.nan, 1e30], 64)])
    x, cases = x.astype(np.float32), {}
    for name in NATIVE[chip]:
        largest, kind = float(ml_dtypes.finfo(FP8[name]).max), f"__HIP_{name.upper()}"
        saturated = np.where(np.isinf(x), x, np.clip(x, -largest, largest)).astype(FP8[name])
        decoded = f"float(__builtin_bit_cast(__hip_fp8_{name}, {{}}))".format
        cases[f"float(__hip_fp8_{name}(x))"] = saturated
        cases[f"float(__hip_fp8_{name}(double(x)))"] = saturated
        cases[f"float2(__hip_fp8x2_{name}(float2(1, x))).y"] = saturated
        cases[decoded(f"__hip_cvt_float_to_fp8(x, __HIP_NOSAT, {kind})")] = x.astype(FP8[name])
    check(cases, np.float32, chip, x=x)


@pytest.mark.parametrize(
    ("chip", "name", "advice"), [("mi300x", "e4m3", "is FNUZ"), ("mi355x", "e5m2_fnuz", "is OCP")]
)
def test_the_other_chips_fp8_is_refused(chip, name, advice):
    with pytest.raises(gt.CompileError, match=advice):
        evaluate([f"float(__hip_fp8_{name}(1.f * i))"], np.float32, chip)


def test_vector_types_have_rocms_sizes_and_operators():
    out = np.arange(256, dtype=np.float32)
    expected = (out.reshape(64, 4) + np.arange(1, 5)) * 2 - 1
    run(
        """static_assert(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(double2) == 16);
        static_assert(alignof(uchar4) == 4 && sizeof(half2) == 4 && sizeof(__hip_fp8x4_e4m3) == 4);
        float4& mine = ((float4*)out)[i];
        mine += make_float4(1, 2, 3, 4);
        if (int2{i, 1} != -make_int2(-i, -1) || !((uint2(6, 3) & 2u) == uint2(2))) return;
        mine = 2 * mine - 1;""",
        out=out,
    )
    np.testing.assert_array_equal(out.reshape(64, 4), expected)
