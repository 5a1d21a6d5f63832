// The functions that ROCm takes from its device library, which we do not have. Each works in float
// or double and is good to a few units in the last place, so last digits may differ from a GPU's.
#pragma once
#include "language.h"

#define __HIP_REAL template <typename T> __HIP_BOTH T

namespace __hip {
constexpr double PI = 3.14159265358979323846, LN2 = 0.69314718055994530942;
constexpr double LN10 = 2.30258509299404568402;
template <typename T> constexpr bool is_float = __is_same(T, float);
template <typename T> constexpr T infinity = __builtin_inf();

__HIP_REAL magnitude(T x) { return __builtin_elementwise_abs(x); }
__HIP_REAL signed_like(T x, T sign) { return __builtin_elementwise_copysign(x, sign); }

// 1 + x r(1) (1 + x r(2) (1 + ...)), where r(n) is the ratio of a coefficient to the one before.
template <int FloatTerms, int DoubleTerms, typename T, typename Ratio>
__HIP_BOTH T series(T x, Ratio ratio) {
    T sum = 1;
#pragma unroll
    for (int n = is_float<T> ? FloatTerms : DoubleTerms; n > 0; --n)
        sum = 1 + x * T(ratio(n)) * sum;
    return sum;
}

__HIP_REAL small_expm1(T x) { return x * series<8, 15>(x, [](int n) { return 1.0 / (n + 1); }); }

__HIP_REAL exp(T x) {
    if constexpr (is_float<T>) return __builtin_expf(x);  // clang builds this on v_exp_f32
    x = x > 800 ? 800 : x < -800 ? -800 : x;
    double twos = __builtin_rint(x * (1 / LN2));
    double rest = __builtin_fma(-twos, 2.3190468138462996e-17, __builtin_fma(-twos, LN2, x));
    return __builtin_ldexp(1 + small_expm1(rest), x == x ? int(twos) : 0);
}
__HIP_REAL exp2(T x) {
    if constexpr (is_float<T>) return __builtin_exp2f(x);
    x = x > 1100 ? 1100 : x < -1100 ? -1100 : x;
    double twos = __builtin_rint(x);
    return __builtin_ldexp(1 + small_expm1((x - twos) * LN2), x == x ? int(twos) : 0);
}
__HIP_REAL expm1(T x) { return magnitude(x) < T(0.5) ? small_expm1(x) : exp(x) - 1; }

// atanh(x) when `sign` is 1 and atan(x) when it is -1, for |x| up to 0.2.
__HIP_REAL small_arctangent(T x, int sign) {
    return x * series<5, 11>(sign * x * x, [](int n) { return (2.0 * n - 1) / (2 * n + 1); });
}

// log(x) / log(base), from x = 2^twos × a number near 1.
__HIP_REAL logarithm(T x, T log_of_base) {
    if (!(x > 0 && x < infinity<T>)) return x == 0 ? -infinity<T> : x > 0 ? x : __builtin_nan("");
    int twos;
    T near_one = __builtin_frexp(x, &twos);
    if (near_one < 0.7071) near_one *= 2, --twos;
    T rest = 2 * small_arctangent((near_one - 1) / (near_one + 1), 1);
    return twos * (LN2 / log_of_base) + rest / log_of_base;
}
__HIP_REAL log(T x) { return is_float<T> ? __builtin_logf(x) : logarithm<double>(x, 1); }
__HIP_REAL log2(T x) { return is_float<T> ? __builtin_log2f(x) : logarithm<double>(x, LN2); }
__HIP_REAL log10(T x) { return is_float<T> ? __builtin_log10f(x) : logarithm<double>(x, LN10); }
__HIP_REAL log1p(T x) {
    T sum = 1 + x;  // x / (sum - 1) makes up for what this sum rounds away
    return sum == 1 || sum == infinity<T> ? x : log(sum) * (x / (sum - 1));
}

// Worked in double. A double result loses about one unit in the last place for each unit of
// |y log x|, unless y is a small whole number.
__HIP_REAL pow(T x, T y) {
    bool whole = y == __builtin_trunc(y), odd = whole && y / 2 != __builtin_trunc(y / 2);
    if (whole && magnitude(y) <= 16) {
        double product = 1, square = x;
        for (int bits = magnitude(y); bits; bits >>= 1, square *= square)
            if (bits & 1) product *= square;
        return y < 0 ? 1 / product : product;
    }
    if (x < 0 && !whole && x != -infinity<T>) return __builtin_nan("");
    double size = magnitude(x) == 1 && (x > 0 || y == y) ? 1 : exp2(y * log2<double>(magnitude(x)));
    return odd ? signed_like<T>(size, x) : size;
}
__HIP_REAL exp10(T x) { return is_float<T> ? __builtin_exp10f(x) : pow<double>(10, x); }
__HIP_REAL cbrt(T x) {
    if (x == 0 || !__builtin_isfinite(x)) return x;
    T root = signed_like(exp2(log2(magnitude(x)) / 3), x);
    return root - (root - x / (root * root)) / 3;  // one step of Newton's method
}
__HIP_REAL hypot(T x, T y) {
    x = magnitude(x), y = magnitude(y);
    T large = x > y ? x : y, ratio = (x > y ? y : x) / large;
    if (x == infinity<T> || y == infinity<T>) return infinity<T>;
    return x + y == 0 ? 0 : large * __builtin_elementwise_sqrt(1 + ratio * ratio);
}

// sin(x + quarters × pi/2). Taking away whole quarter turns is accurate for |x| up to 2^50.
__HIP_REAL sine(T x, int quarters) {
    if (!__builtin_isfinite(x)) return x - x;
    double turns = __builtin_rint(x * (2 / PI));
    double exact = __builtin_fma(-turns, 6.123233995736766e-17, __builtin_fma(-turns, PI / 2, x));
    T rest = turns ? __builtin_fma(turns, 1.4973849048591698e-33, exact) : x;
    quarters += int(turns - 4 * __builtin_floor(turns / 4));
    T cosine = series<5, 9>(-rest * rest, [](int n) { return 0.5 / (n * (2 * n - 1)); });
    T sine = rest * series<5, 9>(-rest * rest, [](int n) { return 0.5 / (n * (2 * n + 1)); });
    T value = quarters & 1 ? cosine : sine;
    return quarters & 2 ? -value : value;
}
__HIP_REAL sin(T x) { return sine(x, 0); }
__HIP_REAL cos(T x) { return sine(x, 1); }
__HIP_REAL tan(T x) { return sin(x) / cos(x); }

__HIP_REAL atan(T x) {
    bool steep = magnitude(x) > 1;
    T slope = steep ? 1 / magnitude(x) : magnitude(x), halvings = 1;
    for (; slope > T(0.2); halvings *= 2)
        slope /= 1 + __builtin_elementwise_sqrt(1 + slope * slope);
    T angle = halvings * small_arctangent(slope, -1);
    return signed_like(steep ? T(PI / 2) - angle : angle, x);
}
__HIP_REAL atan2(T y, T x) {
    T slope = y == 0 && x == x ? 0 : magnitude(y) == magnitude(x) ? 1 : magnitude(y / x);
    return signed_like(__builtin_signbit(x) ? T(PI) - atan(slope) : atan(slope), y);
}
__HIP_REAL asin(T x) { return atan2(x, __builtin_elementwise_sqrt((1 - x) * (1 + x))); }
__HIP_REAL acos(T x) { return atan2(__builtin_elementwise_sqrt((1 - x) * (1 + x)), x); }

__HIP_REAL cosh(T x) {
    T root = exp(magnitude(x) / 2);  // exp(x) itself would overflow before cosh does
    return root / 2 * root + T(0.5) / (root * root);
}
__HIP_REAL tanh(T x) {
    T grown = expm1(2 * (magnitude(x) > 20 ? 20 : magnitude(x)));
    return signed_like(grown / (grown + 2), x);
}
__HIP_REAL sinh(T x) { return tanh(x) * cosh(x); }
__HIP_REAL atanh(T x) { return signed_like(log1p(2 * magnitude(x) / (1 - magnitude(x))) / 2, x); }

template <typename T, int Terms> __HIP_BOTH T polynomial(T x, const double (&terms)[Terms]) {
    T sum = 0;
#pragma unroll
    for (int n = Terms - 1; n >= 0; --n) sum = sum * x + T(terms[n]);
    return sum;
}

// erfc(x) exp(x²) (1 + 2x) is smooth in t = (x - 3) / (x + 3). These are Chebyshev fits to it.
__HIP_REAL erfc(T signed_x) {
    T limit = is_float<T> ? 10.5 : 27.5;  // erfc underflows before this
    T x = magnitude(signed_x) > limit ? limit : magnitude(signed_x), t = (x - 3) / (x + 3), smooth;
    if constexpr (is_float<T>)
        smooth = polynomial(t, {1.2530081, -0.135620977, -0.0475660059, 0.129640348, -0.119221884,
                                0.0683717823, -0.0240007334, 0.00219773276, 0.00218344053,
                                -0.00018601551});
    else
        smooth = polynomial(
            t, {1.2530080582697296, -0.13562110612458068, -0.047562294353446709,
                0.12964515870270443, -0.11927366341551179, 0.068308027345841853,
                -0.023770514914554266, 0.0025293917876690922, 0.0018886903150891137,
                -0.00077983203254647508, -0.00010515950712088183, 0.00012509812224376388,
                4.9482018665564795e-6, -2.0096529953503007e-5, -7.2768869661578999e-7,
                3.4637798916718806e-6, 3.4908866785504096e-7, -6.047180034444154e-7,
                -1.3113322169787246e-7, 9.1651635298453784e-8, 3.2870681633694287e-8,
                -8.4340016556519747e-9, -4.1825825144926722e-9});
    T square = x * x;
    __asm("" : "+v"(square));  // or the compiler would use the unrounded product inside exp
    T rounded_away = __builtin_elementwise_fma(x, x, -square);
    T tail = smooth / (1 + 2 * x) * (1 - rounded_away) * exp(-square);
    return signed_x < 0 ? 2 - tail : tail;
}
__HIP_REAL erf(T x) {
    if (!(magnitude(x) < T(0.75))) return signed_like(1 - erfc(magnitude(x)), x);
    auto ratio = [](int n) { return (2.0 * n - 1) / (n * (2 * n + 1)); };
    return T(1.1283791670955126) * x * series<8, 15>(-x * x, ratio);
}
}  // namespace __hip

#undef __HIP_REAL
