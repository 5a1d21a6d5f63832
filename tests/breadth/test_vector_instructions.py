"""Vector instructions and modifiers that random programs seldom or never reach."""

import ml_dtypes
import numpy as np
import pytest
from small_kernels import BF16, LANE, check, evaluate, random_bits

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

A, B, C = (random_bits(seed, np.uint32, 64) for seed in range(3))
WORDS = {"a": A, "b": B, "c": C}


def instruction(text, old="c", sources="a, b, c"):
    """The result of assembly in which %0 starts as `old`, and %1 onwards are the sources."""
    inputs = ", ".join(f'"v"({source})' for source in sources.split(", "))
    return f'({{ auto d = {old}; asm volatile("{text}" : "+&v"(d) : {inputs} : "vcc"); d; }})'


def check_instructions(cases, chip="mi300x", **words):
    cases = {instruction(text): value for text, value in cases.items()}
    check(cases, np.uint32, chip, **(WORDS | words))


def parts(words, dtype):
    """[lane, part], widened so that sums cannot overflow."""
    return (
        words.view(dtype)
        .reshape(64, -1)
        .astype(np.float32 if "float" in str(np.dtype(dtype)) else int)
    )


def words(*columns):
    return np.stack(columns, axis=1).view(np.uint32)[:, 0]


def test_sdwa_selects_and_places_bytes_and_halves():
    a_byte, b_half = parts(A, np.int8)[:, 1], B >> 16
    add = "v_add_u32_sdwa %0, sext(%1), %2 dst_sel:{} dst_unused:UNUSED_{}"
    add += " src0_sel:BYTE_1 src1_sel:WORD_1"
    total = (a_byte + b_half).astype(np.uint32)
    check_instructions(
        {
            add.format("DWORD", "PAD"): total,
            add.format("WORD_1", "PAD"): total << 16,
            add.format("BYTE_1", "PRESERVE"): C & 0xFFFF00FF | (total & 255) << 8,
            add.format("BYTE_2", "SEXT"): total.astype(np.int8).astype(int) << 16,
            "v_cmp_lt_u32_sdwa vcc, %1, %2 src0_sel:BYTE_3 src1_sel:BYTE_0\\n"
            "v_cndmask_b32 %0, 0, 1, vcc": A >> 24 < B & 255,
        }
    )


def test_sixteen_bit_results_clear_or_keep_the_other_half():
    total = (A * (B >> 16) + C) & 0xFFFF
    check_instructions(
        {
            "v_add_u16 %0, %1, %2": (A + B) & 0xFFFF,
            "v_mad_legacy_u16 %0, %1, %2, %3": (A * B + C) & 0xFFFF,
            "v_mad_u16 %0, %1, %2, %3 op_sel:[0,1,0,0]": C & 0xFFFF0000 | total,
            "v_mad_u16 %0, %1, %2, %3 op_sel:[0,1,0,1]": C & 0xFFFF | total << 16,
        }
    )


def test_dpp_moves_values_between_lanes():
    in_row = LANE % 16
    sources = {  # -1 where a lane has none
        "quad_perm:[3,0,0,1]": LANE // 4 * 4 + np.tile([3, 0, 0, 1], 16),
        "row_shr:3": np.where(in_row < 3, -1, LANE - 3),
        "row_shl:2": np.where(in_row > 13, -1, LANE + 2),
        "row_ror:1": np.roll(LANE.reshape(4, 16), 1, axis=1).ravel(),
        "wave_shr:1": LANE - 1,
        "wave_rol:1": np.roll(LANE, -1),
        "row_mirror": LANE.reshape(4, 16)[:, ::-1].ravel(),
        "row_half_mirror": LANE.reshape(8, 8)[:, ::-1].ravel(),
        "row_bcast:15": np.repeat([-1, 15, 31, 47], 16),
        "row_bcast:31": np.repeat([-1, 31], 32),
        "row_newbcast:5": np.repeat([5, 21, 37, 53], 16),
    }
    cases = {}
    for control, lane in sources.items():
        add = f"v_add_u32_dpp %0, %1, %2 {control}"
        cases[f"{add} row_mask:0xf bank_mask:0xf"] = np.where(lane < 0, C, A[lane] + B)
        cases[f"{add} row_mask:0xe bank_mask:0xb bound_ctrl:1"] = np.where(
            (LANE < 16) | (in_row // 4 == 2), C, A[lane] * (lane >= 0) + B
        )
    check_instructions(cases)


def test_lanes_that_are_switched_off():
    cases = {
        "i % 3 ? __builtin_amdgcn_update_dpp(c, a, 0x111, 15, 15, false) : 0": np.select(
            [LANE % 3 == 0, (LANE % 3 == 1) | (LANE % 16 == 0)], [0 * C, C], A[LANE - 1]
        ),
        "i > 9 ? __builtin_amdgcn_readfirstlane(a) : 0": A[10] * (LANE > 9),
        "__builtin_amdgcn_readlane(a, 37)": A[37],
        "__builtin_amdgcn_ds_swizzle(a, 0x101f)": A[LANE ^ 4],
        "__builtin_amdgcn_ds_permute(4 * (i + 1), a)": np.roll(A, 1),
    }
    check(cases, np.uint32, **WORDS)


def test_the_compilers_own_wave_reduction():
    cases = {"__builtin_amdgcn_wave_reduce_max_u32(a, 0)": A.max()}
    check(cases, np.uint32, **WORDS)


def test_gfx950_swaps_halves_and_rows_of_a_wave():
    rows = np.stack([A, B]).reshape(2, 4, 16)
    cases = {
        "__builtin_amdgcn_permlane32_swap(a, b, false, false)[0]": rows[:, :2].ravel(),
        "__builtin_amdgcn_permlane32_swap(a, b, false, false)[1]": rows[:, 2:].ravel(),
        "__builtin_amdgcn_permlane16_swap(a, b, false, false)[0]": rows[:, ::2]
        .swapaxes(0, 1)
        .ravel(),
        "__builtin_amdgcn_permlane16_swap(a, b, false, false)[1]": rows[:, 1::2]
        .swapaxes(0, 1)
        .ravel(),
    }
    check(cases, np.uint32, "mi355x", **WORDS)


def test_bitop3_follows_its_truth_table():
    a, b, c = (np.unpackbits(x.view(np.uint8)) for x in (A, B, C))
    cases = {
        f"v_bitop3_b32 %0, %1, %2, %3 bitop3:{table}": np.packbits(
            table >> 4 * a + 2 * b + c & 1
        ).view(np.uint32)
        for table in range(0, 256, 5)
    }
    check_instructions(cases, "mi355x")


def test_integer_dot_products_clamps_and_byte_tricks():
    def dot(dtype):
        return (parts(A, dtype) * parts(B, dtype)).sum(axis=1)

    signed_c = C.view(np.int32)
    nibbles = [(x[:, None] << np.arange(0, 32, 4, np.uint32)).view(np.int32) >> 28 for x in (A, B)]
    signs = words(*((x >> bit & 1).astype(np.uint8) * 255 for x in (B, A) for bit in (15, 31)))
    check_instructions(
        {
            "v_dot4_i32_i8 %0, %1, %2, %3": dot(np.int8) + C,
            "v_dot4c_i32_i8 %0, %1, %2": dot(np.int8) + C,
            "v_dot4_u32_u8 %0, %1, %2, %3": dot(np.uint8) + C,
            "v_dot8_i32_i4 %0, %1, %2, %3": (nibbles[0] * nibbles[1]).sum(axis=1) + C,
            "v_dot2_i32_i16 %0, %1, %2, %3 clamp": np.clip(
                dot(np.int16) + signed_c, -(2**31), 2**31 - 1
            ),
            "v_dot2_u32_u16 %0, %1, %2, %3 clamp": np.minimum(dot(np.uint16) + C, 2**32 - 1),
            "v_sub_u32 %0, %1, %2 clamp": np.where(A > B, A - B, 0),
            "v_sad_u8 %0, %1, %2, %3": np.abs(parts(A, np.uint8) - parts(B, np.uint8)).sum(axis=1)
            + C,
            "v_alignbyte_b32 %0, %1, %2, 1": A << 24 | B >> 8,
            "v_mov_b32 %0, 0x0b0a0908\\n v_perm_b32 %0, %1, %2, %0": signs,
            "v_mov_b32 %0, 0x0c0d0700\\n v_perm_b32 %0, %1, %2, %0": 0xFF0000
            | A >> 24 << 8
            | B & 255,
            "v_mov_b32 %0, %1\\n v_swap_b32 %0, %2\\n v_swap_b32 %0, %2": A,
        }
    )


@pytest.mark.parametrize(("dtype", "name"), [(np.float16, "f16"), (BF16, "bf16")])
def test_float_dot_products(dtype, name):
    a, b = np.random.default_rng(4).integers(-40, 40, (2, 128)).astype(dtype).view(np.uint32)
    c, products = LANE.astype(np.float32), parts(a, dtype) * parts(b, dtype)
    cases = {
        f"v_dot2_f32_{name} %0, %1, %2, %3": products.sum(axis=1) + c,
        f"v_dot2c_f32_{name} %0, %1, %2": products.sum(axis=1) + c,
        f"v_dot2_f32_{name} %0, %1, %2, %3 neg_hi:[1,0,0]": products[:, 0] - products[:, 1] + c,
    }
    check(
        {instruction(text): value for text, value in cases.items()},
        np.float32,
        "mi355x",
        a=a,
        b=b,
        c=c,
    )


def test_fma_rounds_once():
    a = np.float32(1) + LANE.astype(np.float32) * np.float32(2**-20)
    exact = a.astype(np.float64) ** 2 - a * a
    assert exact.any()
    check({"fmaf(a, a, -square)": exact}, np.float32, a=a, square=a * a)
    wide = 1 + LANE * 2.0**-40
    check({"fma(a, a, -square)": LANE**2 * 2.0**-80}, np.float64, a=wide, square=wide * wide)


def test_negating_a_pair_of_floats_keeps_the_sign_of_zero():
    negate = instruction("v_pk_add_f32 %0, %1, 0 neg_lo:[1,1] neg_hi:[1,1]", "0.", "0.")
    check({f"__double_as_longlong({negate})": 0x8000000080000000}, np.uint64)


def test_conversions_to_integers_saturate():
    x = np.resize(np.float32([np.nan, np.inf, -np.inf, 3e9, -3e9, -0.9, 2.5, 70000]), 64)
    cases = {
        "v_cvt_i32_f32 %0, %1": [0, 2**31 - 1, -(2**31), 2**31 - 1, -(2**31), 0, 2, 70000],
        "v_cvt_u32_f32 %0, %1": [0, 2**32 - 1, 0, 3 * 10**9, 0, 0, 2, 70000],
        "v_add_f32 %0, 0, %1 clamp": np.float32([0, 1, 0, 1, 0, 0, 1, 1]).view(np.uint32),
        "v_max_f32 %0, 0, %1": np.float32([0, np.inf, 0, 3e9, 0, 0, 2.5, 70000]).view(np.uint32),
    }
    check_instructions({text: np.resize(v, 64) for text, v in cases.items()}, a=x.view(np.uint32))


def test_stochastic_rounding_is_right_on_average():
    random = np.arange(256, dtype=np.uint32) << 24
    expression = (
        "__builtin_amdgcn_cvt_f32_fp8(__builtin_amdgcn_cvt_sr_fp8_f32(-17.5f, random, 0, 2), 2)"
    )
    got = evaluate([expression], np.float32, random=random)[expression]
    assert set(got) == {-16, -18} and got.mean() == -17.5


def test_gfx950_scales_as_it_converts():
    x = np.linspace(-20, 20, 64, dtype=np.float32)
    fp8, fp6, fp4 = ml_dtypes.float8_e4m3fn, ml_dtypes.float6_e2m3fn, ml_dtypes.float4_e2m1fn
    before = """#define CONVERT(name, ...) __builtin_amdgcn_cvt_scalef32_##name(__VA_ARGS__)
        template <typename T, int N> using vec = T __attribute__((ext_vector_type(N)));
        __device__ vec<float, 16> ramp(float x) {
            vec<float, 16> all;
            for (int n = 0; n < 16; ++n) all[n] = x * n / 16;
            return all;
        }"""

    def rounded(values, dtype):
        return (values / 4).astype(dtype).astype(np.float32) * 4

    high_pair = "__builtin_bit_cast(int, CONVERT(pk_fp8_f32, vec<short, 2>{}, 1, x, 4, true))"
    fp4_pair = "CONVERT(pk_fp4_f32, 0, x, -x, 4, 2)"
    all_fp6 = "CONVERT(2xpk16_fp6_f32, ramp(x), ramp(-x), 4)"
    cases = {
        f"CONVERT(f32_fp8, {high_pair}, 4, 3)": rounded(x, fp8),
        f"CONVERT(pk_f32_fp8, {high_pair}, 8, true)[1]": 2 * rounded(x, fp8),
        f"CONVERT(pk_f16_fp8, {high_pair}, 4, true)[1]": rounded(x, fp8),
        f"CONVERT(f16_fp8, vec<_Float16, 2>{{}}, {high_pair}, 4, 3, true)[1]": rounded(x, fp8),
        f"CONVERT(pk_f32_fp4, {fp4_pair}, 4, 2)[1]": rounded(-x, fp4),
        f"CONVERT(pk_bf16_fp4, {fp4_pair}, 4, 2)[0]": rounded(x, fp4),
        f"CONVERT(pk32_f32_fp6, {all_fp6}, 4)[21]": rounded(-x * 10 / 16, fp6),
        f"CONVERT(pk32_f16_fp6, {all_fp6}, 4)[30]": rounded(x * 15 / 16, fp6),
    }
    check(cases, np.float32, "mi355x", before, x=x)
