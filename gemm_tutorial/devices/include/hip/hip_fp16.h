#pragma once
#include "hip_runtime.h"
struct __half {
    _Float16 value;
    __half() = default;
    __HIP_BOTH __half(float x) : value(x) {}
    __HIP_BOTH operator float() const { return value; }
};
using half = __half;
__HIP_BOTH __half __float2half(float x) { return x; }
__HIP_BOTH float __half2float(__half x) { return x; }
