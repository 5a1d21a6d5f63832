// A 16-bit float that converts to and from float, and does its arithmetic there. HIP's half and
// bfloat16 differ only in the name that PTX gives their format.
#pragma once
#include "hip_runtime.h"

#define FLOAT16_OPERATOR(Type, op)                                                             \
    __device__ inline Type operator op(Type a, Type b) { return Type(float(a) op float(b)); } \
    __device__ inline Type& operator op##=(Type& a, Type b) { return a = a op b; }

#define FLOAT16_TYPE(Type, format, widen)                               \
    struct alignas(2) Type {                                            \
        Type() = default;                                               \
        __device__ Type(float x) {                                      \
            asm("cvt.rn." format ".f32 %0, %1;" : "=h"(bits) : "f"(x)); \
        }                                                               \
        __device__ operator float() const {                             \
            float x;                                                    \
            asm(widen : "=f"(x) : "h"(bits));                           \
            return x;                                                   \
        }                                                               \
                                                                        \
    private:                                                            \
        unsigned short bits;                                            \
    };                                                                  \
    FLOAT16_OPERATOR(Type, +)                                           \
    FLOAT16_OPERATOR(Type, -)                                           \
    FLOAT16_OPERATOR(Type, *)                                           \
    FLOAT16_OPERATOR(Type, /)
