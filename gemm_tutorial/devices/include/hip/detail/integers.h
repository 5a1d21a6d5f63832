// Bit tricks, wide products, and conversions with a named rounding.
#pragma once
#include "language.h"

template <typename T> __HIP_BOTH constexpr T min(T a, T b) { return b < a ? b : a; }
template <typename T> __HIP_BOTH constexpr T max(T a, T b) { return a < b ? b : a; }
__HIP_BOTH constexpr int min(int a, int b) { return b < a ? b : a; }
__HIP_BOTH constexpr int max(int a, int b) { return a < b ? b : a; }
// For floating point these prefer a number to a NaN, like fminf and fmaxf.
__HIP_BOTH float min(float a, float b) { return __builtin_fminf(a, b); }
__HIP_BOTH float max(float a, float b) { return __builtin_fmaxf(a, b); }
__HIP_BOTH double min(double a, double b) { return __builtin_fmin(a, b); }
__HIP_BOTH double max(double a, double b) { return __builtin_fmax(a, b); }
#define __HIP_MIXED_EXTREMES(A, B, Wider)                                          \
    __HIP_BOTH Wider min(A a, B b) { return min(Wider(a), Wider(b)); }             \
    __HIP_BOTH Wider min(B a, A b) { return min(Wider(a), Wider(b)); }             \
    __HIP_BOTH Wider max(A a, B b) { return max(Wider(a), Wider(b)); }             \
    __HIP_BOTH Wider max(B a, A b) { return max(Wider(a), Wider(b)); }
__HIP_MIXED_EXTREMES(int, unsigned, unsigned)
__HIP_MIXED_EXTREMES(float, double, double)
#undef __HIP_MIXED_EXTREMES

__HIP_BOTH int abs(int x) { return __builtin_abs(x); }
__HIP_BOTH long abs(long x) { return __builtin_labs(x); }
__HIP_BOTH long long abs(long long x) { return __builtin_llabs(x); }
__HIP_BOTH float abs(float x) { return __builtin_fabsf(x); }
__HIP_BOTH double abs(double x) { return __builtin_fabs(x); }
__HIP_BOTH long labs(long x) { return abs(x); }
__HIP_BOTH long long llabs(long long x) { return abs(x); }

__HIP_DEVICE unsigned __popc(unsigned x) { return __builtin_popcount(x); }
__HIP_DEVICE unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__HIP_DEVICE int __clz(int x) { return x ? __builtin_clz(x) : 32; }
__HIP_DEVICE int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
__HIP_DEVICE unsigned __ffs(int x) { return __builtin_ffs(x); }
__HIP_DEVICE unsigned __ffsll(long long x) { return __builtin_ffsll(x); }
__HIP_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__HIP_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }

__HIP_DEVICE int __mulhi(int a, int b) { return int64_t(a) * b >> 32; }
__HIP_DEVICE unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
__HIP_DEVICE long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
__HIP_DEVICE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return (unsigned __int128)a * b >> 64;
}
__HIP_DEVICE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
__HIP_DEVICE int __mul24(int a, int b) {
    return unsigned(int(unsigned(a) << 8) >> 8) * unsigned(int(unsigned(b) << 8) >> 8);
}
__HIP_DEVICE int __hadd(int a, int b) { return (int64_t(a) + b) >> 1; }
__HIP_DEVICE int __rhadd(int a, int b) { return (int64_t(a) + b + 1) >> 1; }
__HIP_DEVICE unsigned __uhadd(unsigned a, unsigned b) { return (uint64_t(a) + b) >> 1; }
__HIP_DEVICE unsigned __urhadd(unsigned a, unsigned b) { return (uint64_t(a) + b + 1) >> 1; }
__HIP_DEVICE unsigned __usad(unsigned a, unsigned b, unsigned sum) {
    return sum + (a > b ? a - b : b - a);
}
__HIP_DEVICE unsigned __sad(int a, int b, unsigned sum) {
    return sum + unsigned(max(a, b)) - unsigned(min(a, b));
}

__HIP_DEVICE unsigned __bitextract_u32(unsigned x, unsigned start, unsigned width) {
    return __builtin_amdgcn_ubfe(x, start, width);
}
__HIP_DEVICE unsigned __bitinsert_u32(unsigned x, unsigned field, unsigned start, unsigned width) {
    unsigned mask = ((1u << (width & 31)) - 1) << (start & 31);
    return (x & ~mask) | (field << (start & 31) & mask);
}
__HIP_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return (uint64_t(high) << 32 | low) << (shift & 31) >> 32;
}
__HIP_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return (uint64_t(high) << 32 | low) >> (shift & 31);
}
// Each hex digit of `picks` names one of the eight bytes of high:low.
__HIP_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned picks) {
    unsigned spread = (picks & 7) | (picks & 0x70) << 4 | (picks & 0x700) << 8;
    return __builtin_amdgcn_perm(high, low, spread | (picks & 0x7000) << 12);
}

#define __HIP_SAME_BITS(name, From, To) \
    __HIP_DEVICE To name(From x) { return __builtin_bit_cast(To, x); }
__HIP_SAME_BITS(__float_as_int, float, int) __HIP_SAME_BITS(__int_as_float, int, float)
__HIP_SAME_BITS(__float_as_uint, float, unsigned) __HIP_SAME_BITS(__uint_as_float, unsigned, float)
__HIP_SAME_BITS(__double_as_longlong, double, long long)
__HIP_SAME_BITS(__longlong_as_double, long long, double)
#undef __HIP_SAME_BITS
__HIP_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__HIP_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
__HIP_DEVICE double __hiloint2double(int high, int low) {
    return __longlong_as_double(uint64_t(high) << 32 | unsigned(low));
}

// rn rounds to the nearest (ties to even), rz towards zero, rd down and ru up.
#define __HIP_TO_INTEGER(Real, name, Integer)                                                    \
    __HIP_DEVICE Integer __##Real##2##name##_rn(Real x) { return __builtin_elementwise_rint(x); } \
    __HIP_DEVICE Integer __##Real##2##name##_rz(Real x) { return x; }                            \
    __HIP_DEVICE Integer __##Real##2##name##_rd(Real x) { return __builtin_elementwise_floor(x); } \
    __HIP_DEVICE Integer __##Real##2##name##_ru(Real x) { return __builtin_elementwise_ceil(x); } \
    __HIP_DEVICE Real __##name##2##Real##_rn(Integer x) { return x; }
#define __HIP_TO_INTEGERS(Real)                                               \
    __HIP_TO_INTEGER(Real, int, int) __HIP_TO_INTEGER(Real, uint, unsigned)   \
    __HIP_TO_INTEGER(Real, ll, long long) __HIP_TO_INTEGER(Real, ull, unsigned long long)
__HIP_TO_INTEGERS(float) __HIP_TO_INTEGERS(double)
#undef __HIP_TO_INTEGERS
#undef __HIP_TO_INTEGER
__HIP_DEVICE float __double2float_rn(double x) { return x; }
