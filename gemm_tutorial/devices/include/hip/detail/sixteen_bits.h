// What half and bfloat16 have in common: a struct around one of clang's own types, a pair of them,
// and their functions. Included once for each, with these macros set:
//   __HIP_ONE, __HIP_TWO    the structs           __HIP_NATIVE    clang's type
//   __HIP_ONE_RAW, __HIP_TWO_RAW    their bits    __HIP_PACKED_ADD    the atomic add of a pair
//   __HIP_NAME(a, b)        the name a<type>b, as in __float2half

#define __HIP_PAIR __HIP_NAME(__hip_native_, 2)
using __HIP_PAIR = __HIP_NATIVE __attribute__((ext_vector_type(2)));

#define __HIP_ARITHMETIC(T, op)                                                                  \
    friend __HIP_BOTH T operator op(const T& a, const T& b) { return a.native() op b.native(); } \
    __HIP_BOTH T& operator op##=(const T& other) { return *this = *this op other; }
#define __HIP_OPERATORS(T)                                                                       \
    __HIP_ARITHMETIC(T, +) __HIP_ARITHMETIC(T, -) __HIP_ARITHMETIC(T, *) __HIP_ARITHMETIC(T, /)  \
    __HIP_BOTH T operator+() const { return *this; }                                             \
    __HIP_BOTH T operator-() const { return -native(); }
#define __HIP_COMPARISON(op)                                                    \
    friend __HIP_BOTH bool operator op(const __HIP_ONE& a, const __HIP_ONE& b) { \
        return a.data op b.data;                                                \
    }

struct __HIP_ONE {
    __HIP_NATIVE data;

    __HIP_ONE() = default;
    template <typename T, typename = __hip::for_numbers<void, T>>
    __HIP_BOTH constexpr __HIP_ONE(T value) : data(__HIP_NATIVE(value)) {}
    __HIP_BOTH __HIP_ONE(__HIP_ONE_RAW raw) : data(__builtin_bit_cast(__HIP_NATIVE, raw)) {}
    template <typename T, typename = __hip::for_numbers<void, T>>
    __HIP_BOTH constexpr operator T() const { return T(data); }
    __HIP_BOTH operator __HIP_ONE_RAW() const { return __builtin_bit_cast(__HIP_ONE_RAW, data); }
    __HIP_BOTH __HIP_NATIVE native() const { return data; }

    __HIP_OPERATORS(__HIP_ONE)
    __HIP_COMPARISON(==) __HIP_COMPARISON(!=) __HIP_COMPARISON(<)
    __HIP_COMPARISON(<=) __HIP_COMPARISON(>) __HIP_COMPARISON(>=)
    __HIP_BOTH __HIP_ONE& operator++() { return *this += 1; }
    __HIP_BOTH __HIP_ONE& operator--() { return *this -= 1; }
};

struct alignas(4) __HIP_TWO {
    __HIP_ONE x, y;

    __HIP_TWO() = default;
    __HIP_BOTH constexpr __HIP_TWO(__HIP_ONE x, __HIP_ONE y) : x(x), y(y) {}
    __HIP_BOTH __HIP_TWO(__HIP_PAIR pair) : x(__HIP_NATIVE(pair.x)), y(__HIP_NATIVE(pair.y)) {}
    __HIP_BOTH __HIP_TWO(__HIP_TWO_RAW raw) : __HIP_TWO(__builtin_bit_cast(__HIP_PAIR, raw)) {}
    __HIP_BOTH operator __HIP_PAIR() const { return native(); }
    __HIP_BOTH operator __HIP_TWO_RAW() const { return __builtin_bit_cast(__HIP_TWO_RAW, *this); }
    __HIP_BOTH __HIP_PAIR native() const { return {x.data, y.data}; }

    __HIP_OPERATORS(__HIP_TWO)
    friend __HIP_BOTH bool operator==(const __HIP_TWO& a, const __HIP_TWO& b) {
        return a.x == b.x && a.y == b.y;
    }
    friend __HIP_BOTH bool operator!=(const __HIP_TWO& a, const __HIP_TWO& b) { return !(a == b); }
};

// Conversions. In names such as __half22float2, the first 2 means "pair" and the second "to".
__HIP_BOTH __HIP_ONE __HIP_NAME(__float2, )(float x) { return x; }
__HIP_BOTH __HIP_ONE __HIP_NAME(__float2, _rn)(float x) { return x; }
__HIP_BOTH __HIP_ONE __HIP_NAME(__double2, )(double x) { return x; }
__HIP_BOTH __HIP_ONE __HIP_NAME(__int2, _rn)(int x) { return x; }
__HIP_BOTH __HIP_ONE __HIP_NAME(__uint2, _rn)(unsigned x) { return x; }
__HIP_BOTH __HIP_ONE __HIP_NAME(__short2, _rn)(short x) { return x; }
__HIP_BOTH __HIP_ONE __HIP_NAME(__ushort2, _rn)(ushort x) { return x; }
__HIP_BOTH float __HIP_NAME(__, 2float)(__HIP_ONE x) { return x.data; }
__HIP_BOTH int __HIP_NAME(__, 2int_rz)(__HIP_ONE x) { return x.data; }
__HIP_BOTH unsigned __HIP_NAME(__, 2uint_rz)(__HIP_ONE x) { return x.data; }
__HIP_BOTH short __HIP_NAME(__, _as_short)(__HIP_ONE x) { return __builtin_bit_cast(short, x); }
__HIP_BOTH ushort __HIP_NAME(__, _as_ushort)(__HIP_ONE x) { return __builtin_bit_cast(ushort, x); }
__HIP_BOTH __HIP_ONE __HIP_NAME(__short_as_, )(short x) { return __builtin_bit_cast(__HIP_ONE, x); }
__HIP_BOTH __HIP_ONE __HIP_NAME(__ushort_as_, )(ushort x) {
    return __builtin_bit_cast(__HIP_ONE, x);
}

__HIP_BOTH __HIP_TWO __HIP_NAME(make_, 2)(__HIP_ONE x, __HIP_ONE y) { return {x, y}; }
__HIP_BOTH __HIP_TWO __HIP_NAME(__halves2, 2)(__HIP_ONE x, __HIP_ONE y) { return {x, y}; }
__HIP_BOTH __HIP_TWO __HIP_NAME(__float2, 2_rn)(float x) { return {x, x}; }
__HIP_BOTH __HIP_TWO __HIP_NAME(__floats2, 2_rn)(float x, float y) { return {x, y}; }
__HIP_BOTH __HIP_TWO __HIP_NAME(__float22, 2_rn)(float2 a) { return {a.x, a.y}; }
__HIP_BOTH float2 __HIP_NAME(__, 22float2)(__HIP_TWO a) { return {a.x.data, a.y.data}; }
__HIP_BOTH float __low2float(__HIP_TWO a) { return a.x.data; }
__HIP_BOTH float __high2float(__HIP_TWO a) { return a.y.data; }
__HIP_BOTH __HIP_ONE __HIP_NAME(__low2, )(__HIP_TWO a) { return a.x; }
__HIP_BOTH __HIP_ONE __HIP_NAME(__high2, )(__HIP_TWO a) { return a.y; }
__HIP_BOTH __HIP_TWO __HIP_NAME(__low2, 2)(__HIP_TWO a) { return {a.x, a.x}; }
__HIP_BOTH __HIP_TWO __HIP_NAME(__high2, 2)(__HIP_TWO a) { return {a.y, a.y}; }
__HIP_BOTH __HIP_TWO __HIP_NAME(__lows2, 2)(__HIP_TWO a, __HIP_TWO b) { return {a.x, b.x}; }
__HIP_BOTH __HIP_TWO __HIP_NAME(__highs2, 2)(__HIP_TWO a, __HIP_TWO b) { return {a.y, b.y}; }
__HIP_BOTH __HIP_TWO __lowhigh2highlow(__HIP_TWO a) { return {a.y, a.x}; }

// Arithmetic. The suffix is empty for one number and 2 for a pair.
#define __HIP_FUNCTIONS(T, suffix)                                                              \
    __HIP_BOTH T __hadd##suffix(T a, T b) { return a + b; }                                     \
    __HIP_BOTH T __hsub##suffix(T a, T b) { return a - b; }                                     \
    __HIP_BOTH T __hmul##suffix(T a, T b) { return a * b; }                                     \
    __HIP_BOTH T __h##suffix##div(T a, T b) { return a / b; }                                   \
    __HIP_BOTH T __hneg##suffix(T a) { return -a; }                                             \
    __HIP_BOTH T __habs##suffix(T a) { return __builtin_elementwise_abs(a.native()); }          \
    __HIP_BOTH T __hfma##suffix(T a, T b, T c) {                                                \
        return __builtin_elementwise_fma(a.native(), b.native(), c.native());                   \
    }                                                                                           \
    __HIP_BOTH T __hmin##suffix(T a, T b) {                                                     \
        return __builtin_elementwise_minnum(a.native(), b.native());                            \
    }                                                                                           \
    __HIP_BOTH T __hmax##suffix(T a, T b) {                                                     \
        return __builtin_elementwise_maxnum(a.native(), b.native());                            \
    }                                                                                           \
    __HIP_BOTH T __saturate(T a) {                                                              \
        return __hmin##suffix(__hmax##suffix(a, T{}), T{}.native() + 1);                        \
    }                                                                                           \
    __HIP_BOTH T __hadd##suffix##_sat(T a, T b) { return __saturate(a + b); }                   \
    __HIP_BOTH T __hsub##suffix##_sat(T a, T b) { return __saturate(a - b); }                   \
    __HIP_BOTH T __hmul##suffix##_sat(T a, T b) { return __saturate(a * b); }                   \
    __HIP_BOTH T __hfma##suffix##_sat(T a, T b, T c) { return __saturate(__hfma##suffix(a, b, c)); }
__HIP_FUNCTIONS(__HIP_ONE, ) __HIP_FUNCTIONS(__HIP_TWO, 2)

// A comparison of pairs gives 1.0 or 0.0 in each half; with a b in its name, whether both hold.
// A u in the name makes it true when either side is a NaN.
#define __HIP_TEST(name, test)                                                    \
    __HIP_BOTH bool __h##name(__HIP_ONE a, __HIP_ONE b) { return test; }          \
    __HIP_BOTH __HIP_TWO __h##name##2(__HIP_TWO a, __HIP_TWO b) {                 \
        return {__h##name(a.x, b.x), __h##name(a.y, b.y)};                        \
    }                                                                             \
    __HIP_BOTH bool __hb##name##2(__HIP_TWO a, __HIP_TWO b) {                     \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                        \
    }
__HIP_TEST(eq, a == b) __HIP_TEST(ne, a != b) __HIP_TEST(neu, !(a == b))
__HIP_TEST(lt, a < b) __HIP_TEST(le, a <= b) __HIP_TEST(gt, a > b) __HIP_TEST(ge, a >= b)
__HIP_TEST(ltu, !(a >= b)) __HIP_TEST(leu, !(a > b)) __HIP_TEST(gtu, !(a <= b))
__HIP_TEST(geu, !(a < b)) __HIP_TEST(equ, !(a < b) && !(a > b))
__HIP_BOTH bool __hisnan(__HIP_ONE a) { return a != a; }
__HIP_BOTH bool __hisinf(__HIP_ONE a) { return __builtin_isinf(a.data); }

#define __HIP_THROUGH_FLOAT(name, function)                                                     \
    template <typename T = float> __HIP_DEVICE __HIP_ONE h##name(__HIP_ONE a) {                 \
        return function(T(a.data));                                                             \
    }                                                                                           \
    template <typename T = float> __HIP_DEVICE __HIP_TWO h2##name(__HIP_TWO a) {                \
        return {h##name<T>(a.x), h##name<T>(a.y)};                                              \
    }
#define __HIP_MATHS(name) __HIP_THROUGH_FLOAT(name, name)
__HIP_MATHS(sqrt) __HIP_MATHS(rsqrt) __HIP_MATHS(sin) __HIP_MATHS(cos)
__HIP_MATHS(exp) __HIP_MATHS(exp2) __HIP_MATHS(exp10)
__HIP_MATHS(log) __HIP_MATHS(log2) __HIP_MATHS(log10)
__HIP_MATHS(floor) __HIP_MATHS(ceil) __HIP_MATHS(trunc) __HIP_MATHS(rint)
__HIP_THROUGH_FLOAT(rcp, __frcp_rn)

__HIP_DEVICE __HIP_ONE unsafeAtomicAdd(__HIP_ONE* address, __HIP_ONE value) {
    return __hip_atomic_fetch_add(&address->data, value.data, __ATOMIC_RELAXED,
                                  __HIP_MEMORY_SCOPE_AGENT);
}
__HIP_DEVICE __HIP_TWO unsafeAtomicAdd(__HIP_TWO* address, __HIP_TWO value) {
#ifdef __gfx90a__  // it has packed atomics only for half, and only in global memory
    unsigned* word = (unsigned*)address;
    unsigned seen = __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT), expected;
    do {
        expected = seen;
        __HIP_TWO sum = __builtin_bit_cast(__HIP_TWO, expected) + value;
        seen = atomicCAS(word, expected, __builtin_bit_cast(unsigned, sum));
    } while (seen != expected);
    return __builtin_bit_cast(__HIP_TWO, seen);
#else
    return __builtin_bit_cast(__HIP_TWO, __HIP_PACKED_ADD(address, value));
#endif
}
__HIP_DEVICE __HIP_ONE atomicAdd(__HIP_ONE* to, __HIP_ONE x) { return unsafeAtomicAdd(to, x); }
__HIP_DEVICE __HIP_TWO atomicAdd(__HIP_TWO* to, __HIP_TWO x) { return unsafeAtomicAdd(to, x); }

#undef __HIP_PACKED_ADD
#undef __HIP_MATHS
#undef __HIP_THROUGH_FLOAT
#undef __HIP_TEST
#undef __HIP_FUNCTIONS
#undef __HIP_COMPARISON
#undef __HIP_OPERATORS
#undef __HIP_ARITHMETIC
#undef __HIP_PAIR
#undef __HIP_NAME
#undef __HIP_NATIVE
#undef __HIP_ONE
#undef __HIP_TWO
#undef __HIP_ONE_RAW
#undef __HIP_TWO_RAW
