// __hip_bfloat16: the top 16 bits of a float. ROCm's older type is in hip_bfloat16.h.
#pragma once
#include "hip_runtime.h"

struct alignas(2) __hip_bfloat16_raw { unsigned short x; };
struct alignas(4) __hip_bfloat162_raw { unsigned short x, y; };
using __hip_native_short2 = short __attribute__((ext_vector_type(2)));

#define __HIP_ONE __hip_bfloat16
#define __HIP_TWO __hip_bfloat162
#define __HIP_ONE_RAW __hip_bfloat16_raw
#define __HIP_TWO_RAW __hip_bfloat162_raw
#define __HIP_NATIVE __bf16
#define __HIP_NAME(before, after) before##bfloat16##after
#define __HIP_PACKED_ADD(address, value)                                   \
    __builtin_amdgcn_flat_atomic_fadd_v2bf16((__hip_native_short2*)address, \
                                             __builtin_bit_cast(__hip_native_short2, value))
#include "detail/sixteen_bits.h"

__HIP_BOTH __hip_bfloat162 __bfloat162bfloat162(__hip_bfloat16 x) { return {x, x}; }
