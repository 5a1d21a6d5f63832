// half: 5 bits of exponent and 10 of fraction.
#pragma once
#include "hip_runtime.h"

using _Float16_2 = _Float16 __attribute__((ext_vector_type(2)));
struct __half_raw {
    union { _Float16 data; unsigned short x; };
};
struct __half2_raw {
    union {
        struct { __half_raw x, y; };
        _Float16_2 data;
    };
};

#define __HIP_ONE __half
#define __HIP_TWO __half2
#define __HIP_ONE_RAW __half_raw
#define __HIP_TWO_RAW __half2_raw
#define __HIP_NATIVE _Float16
#define __HIP_NAME(before, after) before##half##after
#define __HIP_PACKED_ADD(address, value) \
    __builtin_amdgcn_flat_atomic_fadd_v2f16((_Float16_2*)address, value.native())
#include "detail/sixteen_bits.h"

using half = __half;
using half2 = __half2;

__HIP_BOTH __half2 __half2half2(__half x) { return {x, x}; }

__HIP_DEVICE __half __float2half_rz(float x) {
    return __builtin_bit_cast(__half2, __builtin_amdgcn_cvt_pkrtz(x, x)).x;
}
// Rounding down differs from rounding towards zero only below zero, and there by one step.
__HIP_DEVICE __half __float2half_rd(float x) {
    __half truncated = __float2half_rz(x);
    return __ushort_as_half(__half_as_ushort(truncated) + (x < float(truncated)));
}
__HIP_DEVICE __half __float2half_ru(float x) { return -__float2half_rd(-x); }
