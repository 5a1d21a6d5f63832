#pragma once
#include "hip_runtime.h"
struct __hip_bfloat16 {
    __bf16 value;
    __hip_bfloat16() = default;
    __HIP_BOTH __hip_bfloat16(float x) : value(x) {}
    __HIP_BOTH operator float() const { return value; }
};
__HIP_BOTH __hip_bfloat16 __float2bfloat16(float x) { return x; }
__HIP_BOTH float __bfloat162float(__hip_bfloat16 x) { return x; }
