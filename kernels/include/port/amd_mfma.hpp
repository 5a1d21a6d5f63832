// The MFMA instructions, as overloads of mfma(input type, x, y, sums). The size of x and y sets K,
// and the size of the sums sets the shape: 4 for each lane is 16×16, and 16 is 32×32.
#pragma once
#include "../types.hpp"

#define MFMA(Input, Operand, outputs, instruction, ...)                                      \
    __device__ inline Vector<Accumulator<Input>, outputs> mfma(                              \
        Input, Bits<sizeof(Operand)> x, Bits<sizeof(Operand)> y,                             \
        Vector<Accumulator<Input>, outputs> sums) {                                          \
        return __builtin_amdgcn_mfma_##instruction(bits_as<Operand>(x), bits_as<Operand>(y), \
                                                   sums, __VA_ARGS__);                       \
    }

using Half4 = Vector<_Float16, 4>;
using Short4 = Vector<short, 4>;
MFMA(half, Half4, 4, f32_16x16x16f16, 0, 0, 0)
MFMA(half, Half4, 16, f32_32x32x8f16, 0, 0, 0)
MFMA(bfloat16, Short4, 4, f32_16x16x16bf16_1k, 0, 0, 0)
MFMA(bfloat16, Short4, 16, f32_32x32x8bf16_1k, 0, 0, 0)

// The most bytes of each operand that one instruction takes from a lane.
template <class T> constexpr int WidestOperand = 8;

#ifdef __gfx90a__

MFMA(int8, int, 4, i32_16x16x16i8, 0, 0, 0)
MFMA(int8, int, 16, i32_32x32x8i8, 0, 0, 0)
template <> inline constexpr int WidestOperand<int8> = 4;

// gfx90a cannot multiply 8-bit floats, but each of them is exactly a bfloat16.
template <class T> __device__ unsigned widen_to_bfloat16(unsigned byte) {
    constexpr int Mantissa = same<T, fp8> ? 3 : 2;
    constexpr float Rebias = same<T, fp8> ? 0x1p119f : 0x1p111f;  // 2^(127 - the format's bias)
    const float size = bits_as<float>((byte & 0x7f) << (23 - Mantissa)) * Rebias;
    return byte == 0x80 ? 0x7fc0 : (byte & 0x80) << 8 | bits_as<unsigned>(size) >> 16;  // 0x80: NaN
}

template <class T, class Sums> __device__ Sums mfma(T, Bits<8> x, Bits<8> y, Sums sums) {
    const auto widen = [](unsigned four) {
        const auto one = [=](int i) { return widen_to_bfloat16<T>(four >> 8 * i & 0xff); };
        return Bits<8>{one(0) | one(1) << 16, one(2) | one(3) << 16};
    };
    sums = mfma(bfloat16{}, widen(x[0]), widen(y[0]), sums);
    return mfma(bfloat16{}, widen(x[1]), widen(y[1]), sums);
}

#else

MFMA(fp8, int64, 4, f32_16x16x32_fp8_fp8, 0, 0, 0)
MFMA(fp8, int64, 16, f32_32x32x16_fp8_fp8, 0, 0, 0)
MFMA(bf8, int64, 4, f32_16x16x32_bf8_bf8, 0, 0, 0)
MFMA(bf8, int64, 16, f32_32x32x16_bf8_bf8, 0, 0, 0)
MFMA(int8, int64, 4, i32_16x16x32_i8, 0, 0, 0)
MFMA(int8, int64, 16, i32_32x32x16_i8, 0, 0, 0)

#endif

#ifdef __gfx950__

using Half8 = Vector<_Float16, 8>;
using Bfloat8 = Vector<__bf16, 8>;
using Int4 = Vector<int, 4>;
using Int8 = Vector<int, 8>;
MFMA(half, Half8, 4, f32_16x16x32_f16, 0, 0, 0)
MFMA(half, Half8, 16, f32_32x32x16_f16, 0, 0, 0)
MFMA(bfloat16, Bfloat8, 4, f32_16x16x32_bf16, 0, 0, 0)
MFMA(bfloat16, Bfloat8, 16, f32_32x32x16_bf16, 0, 0, 0)
MFMA(int8, Int4, 4, i32_16x16x64_i8, 0, 0, 0)
MFMA(int8, Int4, 16, i32_32x32x32_i8, 0, 0, 0)
// The first two numbers give each operand's format. The zeros after them turn scaling off.
MFMA(fp8, Int8, 4, scale_f32_16x16x128_f8f6f4, 0, 0, 0, 0, 0, 0)
MFMA(fp8, Int8, 16, scale_f32_32x32x64_f8f6f4, 0, 0, 0, 0, 0, 0)
MFMA(bf8, Int8, 4, scale_f32_16x16x128_f8f6f4, 1, 1, 0, 0, 0, 0)
MFMA(bf8, Int8, 16, scale_f32_32x32x64_f8f6f4, 1, 1, 0, 0, 0, 0)
template <> inline constexpr int WidestOperand<half> = 16;
template <> inline constexpr int WidestOperand<bfloat16> = 16;
template <> inline constexpr int WidestOperand<int8> = 16;
template <> inline constexpr int WidestOperand<fp8> = 32;
template <> inline constexpr int WidestOperand<bf8> = 32;

#endif

#undef MFMA

// Sixteen 4×4×4 products side by side, one for every four lanes. Each has its own y, and all of
// them use the x of the lanes in block number `Block`.
template <class T, int Block>
__device__ Vector<float, 4> mfma_16_blocks(Bits<8> x, Bits<8> y, Vector<float, 4> sums) {
    constexpr int ToAllBlocks = 4;  // x goes to 2^4 of them
    if constexpr (same<T, half>) {
        return __builtin_amdgcn_mfma_f32_4x4x4f16(bits_as<Half4>(x), bits_as<Half4>(y), sums,
                                                  ToAllBlocks, Block, 0);
    } else {
        return __builtin_amdgcn_mfma_f32_4x4x4bf16_1k(bits_as<Short4>(x), bits_as<Short4>(y), sums,
                                                      ToAllBlocks, Block, 0);
    }
}
