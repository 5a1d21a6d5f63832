// <math.h> for kernels, and HIP's fast versions of it.
#pragma once
#include "series.h"

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VALF __builtin_inff()
#define HUGE_VAL __builtin_inf()
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LN2 __hip::LN2
#define M_LN10 __hip::LN10
#define M_PI __hip::PI
#define M_PI_2 (__hip::PI / 2)
#define M_PI_4 (__hip::PI / 4)
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

namespace __hip {
// As in <cmath>: float if every argument is one, and otherwise double.
template <typename T> struct widened { using type = double; };
template <> struct widened<float> { using type = float; };
template <> struct widened<_Float16> { using type = float; };
template <> struct widened<__bf16> { using type = float; };
template <typename... Types> using real = decltype((typename widened<Types>::type() + ...));

template <typename T> __HIP_BOTH T rsqrt(T x) { return 1 / __builtin_elementwise_sqrt(x); }
template <typename T> __HIP_BOTH T fdim(T x, T y) { return x <= y ? 0 : x - y; }
}  // namespace __hip

// Each gives name() and namef(). They are templates so that the unused ones cost no compile time.
#define __HIP_UNARY(name, body)                                                         \
    template <typename T = float> __HIP_BOTH float name##f(float x) { return body(T(x)); } \
    template <typename X> __HIP_BOTH __hip::real<X> name(X x) { return body(__hip::real<X>(x)); }
#define __HIP_BINARY(name, body)                                                        \
    template <typename T = float> __HIP_BOTH float name##f(float x, float y) {          \
        return body(T(x), T(y));                                                        \
    }                                                                                   \
    template <typename X, typename Y> __HIP_BOTH __hip::real<X, Y> name(X x, Y y) {     \
        return body(__hip::real<X, Y>(x), __hip::real<X, Y>(y));                        \
    }
#define __HIP_BUILT_IN(name) __HIP_UNARY(name, __builtin_elementwise_##name)
#define __HIP_OURS(name) __HIP_UNARY(name, __hip::name)
__HIP_BUILT_IN(sqrt) __HIP_BUILT_IN(floor) __HIP_BUILT_IN(ceil) __HIP_BUILT_IN(trunc)
__HIP_BUILT_IN(round) __HIP_BUILT_IN(rint) __HIP_BUILT_IN(nearbyint)
__HIP_UNARY(fabs, __builtin_elementwise_abs)
__HIP_OURS(rsqrt) __HIP_OURS(cbrt) __HIP_OURS(erf) __HIP_OURS(erfc)
__HIP_OURS(exp) __HIP_OURS(exp2) __HIP_OURS(exp10) __HIP_OURS(expm1)
__HIP_OURS(log) __HIP_OURS(log2) __HIP_OURS(log10) __HIP_OURS(log1p)
__HIP_OURS(sin) __HIP_OURS(cos) __HIP_OURS(tan) __HIP_OURS(asin) __HIP_OURS(acos) __HIP_OURS(atan)
__HIP_OURS(sinh) __HIP_OURS(cosh) __HIP_OURS(tanh) __HIP_OURS(atanh)
__HIP_BINARY(fmin, __builtin_elementwise_minnum) __HIP_BINARY(fmax, __builtin_elementwise_maxnum)
__HIP_BINARY(copysign, __builtin_elementwise_copysign)
__HIP_BINARY(fmod, __builtin_elementwise_fmod)
__HIP_BINARY(pow, __hip::pow) __HIP_BINARY(atan2, __hip::atan2)
__HIP_BINARY(hypot, __hip::hypot) __HIP_BINARY(fdim, __hip::fdim)
#undef __HIP_OURS
#undef __HIP_BUILT_IN
#undef __HIP_BINARY
#undef __HIP_UNARY

__HIP_BOTH float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
template <typename A, typename B, typename C> __HIP_BOTH __hip::real<A, B, C> fma(A a, B b, C c) {
    using T = __hip::real<A, B, C>;
    return __builtin_elementwise_fma(T(a), T(b), T(c));
}
__HIP_BOTH float ldexpf(float x, int twos) { return __builtin_ldexpf(x, twos); }
__HIP_BOTH float scalbnf(float x, int twos) { return ldexpf(x, twos); }
__HIP_BOTH float frexpf(float x, int* twos) { return __builtin_frexpf(x, twos); }
template <typename T> __HIP_BOTH __hip::real<T> ldexp(T x, int twos) {
    return __is_same(T, float) ? ldexpf(x, twos) : __builtin_ldexp(x, twos);
}
template <typename T> __HIP_BOTH T frexp(T x, int* twos) { return __builtin_frexp(x, twos); }
template <typename T> __HIP_BOTH T modf(T x, T* whole) {
    *whole = trunc(x);
    return copysign(x == *whole ? T(0) : x - *whole, x);
}
template <typename T> __HIP_BOTH T modff(float x, T* whole) { return modf(x, whole); }
template <typename T> __HIP_BOTH void sincos(__hip::real<T> x, T* sine, T* cosine) {
    *sine = sin(x), *cosine = cos(x);
}
template <typename T> __HIP_BOTH void sincosf(float x, T* sine, T* cosine) {
    sincos(x, sine, cosine);
}
__HIP_BOTH long lrintf(float x) { return __builtin_rintf(x); }
__HIP_BOTH long lrint(double x) { return __builtin_rint(x); }
__HIP_BOTH long lroundf(float x) { return __builtin_roundf(x); }
__HIP_BOTH long lround(double x) { return __builtin_round(x); }
__HIP_BOTH float nanf(const char*) { return NAN; }
__HIP_BOTH double nan(const char*) { return NAN; }

template <typename T> __HIP_BOTH bool isnan(T x) { return __builtin_isnan(__hip::real<T>(x)); }
template <typename T> __HIP_BOTH bool isinf(T x) { return __builtin_isinf(__hip::real<T>(x)); }
template <typename T> __HIP_BOTH bool isfinite(T x) { return !isnan(x) && !isinf(x); }
template <typename T> __HIP_BOTH bool signbit(T x) { return __builtin_signbit(__hip::real<T>(x)); }

// The fast versions: one hardware instruction each, give or take a multiply.
__HIP_DEVICE float __expf(float x) { return __builtin_amdgcn_exp2f(x * float(M_LOG2E)); }
__HIP_DEVICE float __exp10f(float x) { return __builtin_amdgcn_exp2f(x * float(M_LN10 / M_LN2)); }
__HIP_DEVICE float __log2f(float x) { return __builtin_amdgcn_logf(x); }
__HIP_DEVICE float __logf(float x) { return __log2f(x) * float(M_LN2); }
__HIP_DEVICE float __log10f(float x) { return __log2f(x) * float(M_LN2 / M_LN10); }
__HIP_DEVICE float __powf(float x, float y) { return __builtin_amdgcn_exp2f(y * __log2f(x)); }
__HIP_DEVICE float __sinf(float x) { return __builtin_sinf(x); }
__HIP_DEVICE float __cosf(float x) { return __builtin_cosf(x); }
__HIP_DEVICE float __tanf(float x) { return __sinf(x) * __builtin_amdgcn_rcpf(__cosf(x)); }
__HIP_DEVICE void __sincosf(float x, float* sine, float* cosine) {
    *sine = __sinf(x), *cosine = __cosf(x);
}
__HIP_DEVICE float __frsqrt_rn(float x) { return __builtin_amdgcn_rsqf(x); }
__HIP_DEVICE float __fdividef(float x, float y) { return x / y; }
__HIP_DEVICE float fdividef(float x, float y) { return x / y; }
__HIP_DEVICE float __saturatef(float x) { return x < 0 ? 0 : x > 1 ? 1 : x; }

#define __HIP_ROUNDED(letter, T)                                               \
    __HIP_DEVICE T __##letter##add_rn(T x, T y) { return x + y; }              \
    __HIP_DEVICE T __##letter##sub_rn(T x, T y) { return x - y; }              \
    __HIP_DEVICE T __##letter##mul_rn(T x, T y) { return x * y; }              \
    __HIP_DEVICE T __##letter##div_rn(T x, T y) { return x / y; }              \
    __HIP_DEVICE T __##letter##rcp_rn(T x) { return 1 / x; }                   \
    __HIP_DEVICE T __##letter##sqrt_rn(T x) { return __builtin_elementwise_sqrt(x); }
__HIP_ROUNDED(f, float) __HIP_ROUNDED(d, double)
#undef __HIP_ROUNDED
__HIP_DEVICE float __fmaf_rn(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
__HIP_DEVICE double __fma_rn(double a, double b, double c) { return __builtin_fma(a, b, c); }
