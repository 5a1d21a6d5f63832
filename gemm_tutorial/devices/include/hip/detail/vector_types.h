// float4, int2 and the like: structs with members x, y, z and w, and arithmetic on each member.
#pragma once
#include "language.h"

template <typename T, unsigned N> struct HIP_vector_type;

// As in ROCm, one scalar fills every member, and three members are aligned like one.
template <typename T> struct HIP_vector_type<T, 1> {
    T x;
    HIP_vector_type() = default;
    __HIP_BOTH constexpr HIP_vector_type(T x) : x(x) {}
};
template <typename T> struct alignas(2 * sizeof(T)) HIP_vector_type<T, 2> {
    T x, y;
    HIP_vector_type() = default;
    __HIP_BOTH constexpr explicit HIP_vector_type(T all) : x(all), y(all) {}
    template <typename X, typename Y>
    __HIP_BOTH constexpr HIP_vector_type(X x, Y y) : x(T(x)), y(T(y)) {}
};
template <typename T> struct HIP_vector_type<T, 3> {
    T x, y, z;
    HIP_vector_type() = default;
    __HIP_BOTH constexpr explicit HIP_vector_type(T all) : x(all), y(all), z(all) {}
    template <typename X, typename Y, typename Z>
    __HIP_BOTH constexpr HIP_vector_type(X x, Y y, Z z) : x(T(x)), y(T(y)), z(T(z)) {}
};
template <typename T> struct alignas(4 * sizeof(T)) HIP_vector_type<T, 4> {
    T x, y, z, w;
    HIP_vector_type() = default;
    __HIP_BOTH constexpr explicit HIP_vector_type(T all) : x(all), y(all), z(all), w(all) {}
    template <typename X, typename Y, typename Z, typename W>
    __HIP_BOTH constexpr HIP_vector_type(X x, Y y, Z z, W w) : x(T(x)), y(T(y)), z(T(z)), w(T(w)) {}
};

namespace __hip {
template <typename T> struct same { using type = T; };  // keeps an argument out of deduction

template <typename T, unsigned N, typename Operation>
__HIP_BOTH constexpr HIP_vector_type<T, N> each(HIP_vector_type<T, N> a, HIP_vector_type<T, N> b,
                                                Operation operation) {
    a.x = operation(a.x, b.x);
    if constexpr (N > 1) a.y = operation(a.y, b.y);
    if constexpr (N > 2) a.z = operation(a.z, b.z);
    if constexpr (N > 3) a.w = operation(a.w, b.w);
    return a;
}
}  // namespace __hip

#define __HIP_VECTOR HIP_vector_type<T, N>
#define __HIP_SCALAR typename __hip::same<T>::type
#define __HIP_FOR_VECTORS template <typename T, unsigned N> __HIP_BOTH constexpr
#define __HIP_OPERATOR(op)                                                                 \
    __HIP_FOR_VECTORS __HIP_VECTOR operator op(__HIP_VECTOR a, __HIP_VECTOR b) {           \
        return __hip::each(a, b, [](T x, T y) { return x op y; });                         \
    }                                                                                      \
    __HIP_FOR_VECTORS __HIP_VECTOR operator op(__HIP_VECTOR a, __HIP_SCALAR b) {           \
        return a op __HIP_VECTOR(b);                                                       \
    }                                                                                      \
    __HIP_FOR_VECTORS __HIP_VECTOR operator op(__HIP_SCALAR a, __HIP_VECTOR b) {           \
        return __HIP_VECTOR(a) op b;                                                       \
    }                                                                                      \
    template <typename T, unsigned N, typename Other>                                      \
    __HIP_BOTH constexpr __HIP_VECTOR& operator op##=(__HIP_VECTOR& a, Other b) {          \
        return a = a op b;                                                                 \
    }
__HIP_OPERATOR(+) __HIP_OPERATOR(-) __HIP_OPERATOR(*) __HIP_OPERATOR(/) __HIP_OPERATOR(%)
__HIP_OPERATOR(&) __HIP_OPERATOR(|) __HIP_OPERATOR(^) __HIP_OPERATOR(<<) __HIP_OPERATOR(>>)

__HIP_FOR_VECTORS __HIP_VECTOR operator-(__HIP_VECTOR a) {
    return __hip::each(a, a, [](T x, T) { return -x; });
}
__HIP_FOR_VECTORS __HIP_VECTOR operator~(__HIP_VECTOR a) { return a ^ T(~T(0)); }
__HIP_FOR_VECTORS bool operator==(__HIP_VECTOR a, __HIP_VECTOR b) {
    bool equal = true;
    __hip::each(a, b, [&](T x, T y) { return equal &= x == y; });
    return equal;
}
__HIP_FOR_VECTORS bool operator!=(__HIP_VECTOR a, __HIP_VECTOR b) { return !(a == b); }

// The makers are templates only so that the compiler skips those that a kernel never calls.
#define __HIP_VECTORS_OF(name, T)                                                              \
    using name##1 = HIP_vector_type<T, 1>;                                                     \
    using name##2 = HIP_vector_type<T, 2>;                                                     \
    using name##3 = HIP_vector_type<T, 3>;                                                     \
    using name##4 = HIP_vector_type<T, 4>;                                                     \
    template <typename V = name##1> __HIP_BOTH constexpr V make_##name##1(T x) { return {x}; } \
    template <typename V = name##2> __HIP_BOTH constexpr V make_##name##2(T x, T y) {          \
        return {x, y};                                                                         \
    }                                                                                          \
    template <typename V = name##3> __HIP_BOTH constexpr V make_##name##3(T x, T y, T z) {     \
        return {x, y, z};                                                                      \
    }                                                                                          \
    template <typename V = name##4> __HIP_BOTH constexpr V make_##name##4(T x, T y, T z, T w) { \
        return {x, y, z, w};                                                                   \
    }
__HIP_VECTORS_OF(char, char) __HIP_VECTORS_OF(uchar, unsigned char)
__HIP_VECTORS_OF(short, short) __HIP_VECTORS_OF(ushort, unsigned short)
__HIP_VECTORS_OF(int, int) __HIP_VECTORS_OF(uint, unsigned)
__HIP_VECTORS_OF(long, long) __HIP_VECTORS_OF(ulong, unsigned long)
__HIP_VECTORS_OF(longlong, long long) __HIP_VECTORS_OF(ulonglong, unsigned long long)
__HIP_VECTORS_OF(float, float) __HIP_VECTORS_OF(double, double)

// clang takes a struct as an output of inline assembly only if something has used it before.
static_assert(sizeof(float2) + sizeof(int2) + sizeof(uint2) == 24);
static_assert(sizeof(float4) + sizeof(int4) + sizeof(uint4) + sizeof(double2) == 64);

#undef __HIP_VECTORS_OF
#undef __HIP_OPERATOR
#undef __HIP_FOR_VECTORS
#undef __HIP_SCALAR
#undef __HIP_VECTOR
