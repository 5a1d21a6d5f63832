// The element types, and a few helpers for moving them around as plain bits.
#pragma once
#include <hip/hip_runtime.h>
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

using bfloat16 = __hip_bfloat16;
using int8 = signed char;
using int64 = long long;

// Only the matrix core looks inside these. They are OCP formats on gfx950 and NVIDIA, else FNUZ.
struct fp8 { unsigned char bits; };  // E4M3
struct bf8 { unsigned char bits; };  // E5M2

template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;

template <bool Condition, class Yes, class No> struct Choice { using Type = Yes; };
template <class Yes, class No> struct Choice<false, Yes, No> { using Type = No; };
template <bool Condition, class Yes, class No> using If = typename Choice<Condition, Yes, No>::Type;

// For each input type, what its products are summed in and what the result is stored as.
template <class T> using Accumulator = If<same<T, int8>, int, float>;
template <class T> using Output = If<same<T, int8>, int, If<same<T, bfloat16>, bfloat16, half>>;

// N values in neighbouring registers, which one instruction can load or store.
#ifdef __HIP__
template <class T, int N> using Vector = T __attribute__((ext_vector_type(N)));
#else
template <class T, int N> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Vector {
    T values[N];
    __device__ T& operator[](int i) { return values[i]; }
    __device__ const T& operator[](int i) const { return values[i]; }
};
#endif

// Any `Bytes` bytes. Sixteen are the most that a lane can move at once, and we call those a chunk.
template <int Bytes>
using Bits = If<Bytes == 1, unsigned char,
             If<Bytes == 2, unsigned short,
             If<Bytes == 4, unsigned, Vector<unsigned, (Bytes + 3) / 4>>>>;
constexpr int ChunkBytes = 16;

template <class T, int N> struct Array {
    T values[N > 0 ? N : 1];
    __device__ T& operator[](int i) { return values[i]; }
    __device__ const T& operator[](int i) const { return values[i]; }
};

// The same bits as another type. It costs no instruction.
template <class To, class From> __device__ __forceinline__ To bits_as(From from) {
    return __builtin_bit_cast(To, from);
}

__host__ __device__ constexpr int smaller(int a, int b) { return a < b ? a : b; }
__host__ __device__ constexpr int larger(int a, int b) { return a > b ? a : b; }

// Counts tiles. It never adds to `size`, which may be as large as an int can be.
__host__ __device__ constexpr int ceil_div(int size, int step) {
    return size > 0 ? unsigned(size - 1) / step + 1 : 0;
}

// The largest divisor of `count` that is no more than `limit`; 1 if there is none.
__host__ __device__ constexpr int largest_divisor(int count, int limit) {
    int divisor = larger(smaller(count, limit), 1);
    while (count % divisor != 0) --divisor;
    return divisor;
}

// A loop whose index is a compile-time constant: `unrolled<4>([&](auto i) { step<i>(); })`.
template <int I> struct Constant {
    __host__ __device__ constexpr operator int() const { return I; }
};
template <int Count, int First = 0, class Body>
__device__ __forceinline__ void unrolled(const Body& body) {
    if constexpr (Count == 1) {
        body(Constant<First>{});
    } else if constexpr (Count > 1) {
        unrolled<Count / 2, First>(body);
        unrolled<Count - Count / 2, First + Count / 2>(body);
    }
}

// The same, but it stops as soon as the body returns false, and then returns false itself.
template <int Count, int First = 0, class Body>
__device__ __forceinline__ bool unrolled_while(const Body& body) {
    if constexpr (Count == 0) return true;
    else return body(Constant<First>{}) && unrolled_while<Count - 1, First + 1>(body);
}
