// Eight-bit floats. gfx942 has the FNUZ formats and gfx950 the OCP ones. gfx90a has no hardware
// for either, and converts both in software.
#pragma once
#include "hip_bf16.h"
#include "hip_fp16.h"

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };
enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
typedef unsigned char __hip_fp8_storage_t;
typedef unsigned short __hip_fp8x2_storage_t;
typedef unsigned int __hip_fp8x4_storage_t;

#if defined(__gfx942__)
#define HIP_FP8_TYPE_FNUZ 1
#define HIP_FP8_TYPE_OCP 0
#elif defined(__gfx950__)
#define HIP_FP8_TYPE_FNUZ 0
#define HIP_FP8_TYPE_OCP 1
#else
#define HIP_FP8_TYPE_FNUZ 1
#define HIP_FP8_TYPE_OCP 1
#endif

namespace __hip {
struct fp8_format {
    bool fnuz, e4m3;
    int fraction_bits, bias;
    float largest;

    __HIP_BOTH constexpr fp8_format(__hip_fp8_interpretation_t name)
        : fnuz(name >= __HIP_E4M3_FNUZ), e4m3(name == __HIP_E4M3 || name == __HIP_E4M3_FNUZ),
          fraction_bits(e4m3 ? 3 : 2), bias((e4m3 ? 7 : 15) + fnuz),
          largest(!e4m3 ? 57344 : fnuz ? 240 : 448) {}

    // As in ROCm, saturation leaves infinities and NaNs alone.
    template <typename T>
    __HIP_BOTH unsigned char encode(T x, __hip_saturation_t saturation) const {
        if (saturation == __HIP_SATFINITE && isfinite(x)) x = fmin(fmax(x, -largest), largest);
#if HIP_FP8_TYPE_FNUZ != HIP_FP8_TYPE_OCP
        if (fnuz == HIP_FP8_TYPE_FNUZ && __is_same(T, float))
            return e4m3 ? __builtin_amdgcn_cvt_pk_fp8_f32(x, x, 0, false)
                        : __builtin_amdgcn_cvt_pk_bf8_f32(x, x, 0, false);
#endif
        int sign = signbit(x) ? 0x80 : 0, twos;
        if (isnan(x)) return fnuz ? 0x80 : sign | 0x7f;
        T size = fmin(fabs(x), 2 * largest);
        frexp(fmax(size, ldexpf(1, 1 - bias)), &twos);  // subnormals share the least exponent
        T steps = rint(ldexp(size, fraction_bits + 1 - twos));
        if (ldexp(steps, twos - 1 - fraction_bits) > largest)
            return fnuz ? 0x80 : sign | (e4m3 ? 0x7f : 0x7c);
        int bits = ((twos + bias - 2) << fraction_bits) + int(steps);
        return fnuz && bits == 0 ? 0 : sign | bits;
    }

    __HIP_BOTH float decode(unsigned char bits) const {
#if HIP_FP8_TYPE_FNUZ != HIP_FP8_TYPE_OCP
        if (fnuz == HIP_FP8_TYPE_FNUZ)
            return e4m3 ? __builtin_amdgcn_cvt_f32_fp8(bits, 0)
                        : __builtin_amdgcn_cvt_f32_bf8(bits, 0);
#endif
        int exponent = (bits & 0x7f) >> fraction_bits, one = 1 << fraction_bits;
        int steps = (exponent ? one : 0) + (bits & (one - 1));
        float size = ldexpf(steps, max(exponent, 1) - bias - fraction_bits);
        if (size > largest) size = !e4m3 && steps == one ? INFINITY : NAN;
        return bits & 0x80 ? (fnuz && size == 0 ? NAN : -size) : size;
    }
};

// The format, for a conversion to or from T. ROCm offers kernels only their own chip's formats.
template <__hip_fp8_interpretation_t Name, typename T> __HIP_BOTH constexpr fp8_format on_chip() {
    static_assert(HIP_FP8_TYPE_OCP || fp8_format(Name).fnuz,
                  "fp8 on gfx942 is FNUZ: use the type whose name ends in _fnuz");
    static_assert(HIP_FP8_TYPE_FNUZ || !fp8_format(Name).fnuz,
                  "fp8 on gfx950 is OCP: use the type whose name does not end in _fnuz");
    return Name;
}

template <typename T>
constexpr bool is_number =
    __is_arithmetic(T) || __is_same(T, __half) || __is_same(T, __hip_bfloat16);

template <__hip_fp8_interpretation_t Name> struct fp8 {
    __hip_fp8_storage_t __x;

    fp8() = default;
    template <typename T, typename = typename only_if<is_number<T>, void>::type>
    __HIP_BOTH fp8(T x) {
        if constexpr (__is_same(T, double)) __x = on_chip<Name, T>().encode(x, __HIP_SATFINITE);
        else __x = on_chip<Name, T>().encode(float(x), __HIP_SATFINITE);
    }
    template <typename T, typename = typename only_if<is_number<T>, void>::type>
    __HIP_BOTH operator T() const { return T(on_chip<Name, T>().decode(__x)); }
};

// Two or four of them in one integer, the first in the lowest byte.
template <__hip_fp8_interpretation_t Name, typename Storage> struct fp8_vector {
    static constexpr unsigned N = sizeof(Storage);
    Storage __x;

    fp8_vector() = default;
    template <typename T> __HIP_BOTH fp8_vector(HIP_vector_type<T, N> v) {
        __x = fp8<Name>(v.x).__x | fp8<Name>(v.y).__x << 8;
        if constexpr (N == 4) __x |= fp8<Name>(v.z).__x << 16 | Storage(fp8<Name>(v.w).__x) << 24;
    }
    template <typename Pair,
              typename = typename only_if<N == 2 && sizeof(Pair::x) == 2, void>::type>
    __HIP_BOTH fp8_vector(Pair a) : fp8_vector(float2(a.x, a.y)) {}
    template <typename Pair>
    __HIP_BOTH fp8_vector(Pair a, Pair b) : fp8_vector(float4(a.x, a.y, b.x, b.y)) {}

    template <typename T> __HIP_BOTH operator HIP_vector_type<T, N>() const {
        constexpr fp8_format format = on_chip<Name, T>();
        if constexpr (N == 2) return {format.decode(__x), format.decode(__x >> 8)};
        else return {format.decode(__x), format.decode(__x >> 8), format.decode(__x >> 16),
                     format.decode(__x >> 24)};
    }
    __HIP_BOTH operator __half2() const { return __float22half2_rn(*this); }
};
}  // namespace __hip

#define __HIP_FP8_TYPES(name, format)                                                       \
    struct __hip_fp8_##name : __hip::fp8<format> { using fp8::fp8; };                       \
    struct __hip_fp8x2_##name : __hip::fp8_vector<format, __hip_fp8x2_storage_t> {          \
        using fp8_vector::fp8_vector;                                                       \
    };                                                                                      \
    struct __hip_fp8x4_##name : __hip::fp8_vector<format, __hip_fp8x4_storage_t> {          \
        using fp8_vector::fp8_vector;                                                       \
    };
__HIP_FP8_TYPES(e4m3, __HIP_E4M3) __HIP_FP8_TYPES(e4m3_fnuz, __HIP_E4M3_FNUZ)
__HIP_FP8_TYPES(e5m2, __HIP_E5M2) __HIP_FP8_TYPES(e5m2_fnuz, __HIP_E5M2_FNUZ)
#undef __HIP_FP8_TYPES

// The same conversions on bare bits.
#define __HIP_TO_FP8(one, two, One, Two, Through, Number)                                         \
    __HIP_BOTH __hip_fp8_storage_t __hip_cvt_##one##_to_fp8(One x, __hip_saturation_t saturation, \
                                                            __hip_fp8_interpretation_t format) {  \
        return __hip::fp8_format(format).encode(Through(Number(x)), saturation);                  \
    }                                                                                             \
    __HIP_BOTH __hip_fp8x2_storage_t __hip_cvt_##two##_to_fp8x2(                                  \
        Two pair, __hip_saturation_t saturation, __hip_fp8_interpretation_t format) {             \
        return __hip_cvt_##one##_to_fp8({pair.x}, saturation, format) |                           \
               __hip_cvt_##one##_to_fp8({pair.y}, saturation, format) << 8;                       \
    }
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wbraced-scalar-init"
__HIP_TO_FP8(float, float2, float, float2, float, float)
__HIP_TO_FP8(double, double2, double, double2, double, double)
__HIP_TO_FP8(halfraw, halfraw2, __half_raw, __half2_raw, float, __half)
__HIP_TO_FP8(bfloat16raw, bfloat16raw2, __hip_bfloat16_raw, __hip_bfloat162_raw, float,
             __hip_bfloat16)
#pragma clang diagnostic pop
#undef __HIP_TO_FP8

__HIP_BOTH __half_raw __hip_cvt_fp8_to_halfraw(__hip_fp8_storage_t bits,
                                               __hip_fp8_interpretation_t format) {
    return __half(__hip::fp8_format(format).decode(bits));
}
__HIP_BOTH __half2_raw __hip_cvt_fp8x2_to_halfraw2(__hip_fp8x2_storage_t bits,
                                                   __hip_fp8_interpretation_t format) {
    return __half2(__hip_cvt_fp8_to_halfraw(bits, format),
                   __hip_cvt_fp8_to_halfraw(bits >> 8, format));
}
