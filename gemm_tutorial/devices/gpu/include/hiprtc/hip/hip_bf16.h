// Later releases of hiprtc have this type built in; ROCm 6.3's does not.
#pragma once
#ifndef _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_

struct __hip_bfloat16 {
    hip_bfloat16 value;  // the older type, which every release has: it rounds to nearest even
    __hip_bfloat16() = default;
    __host__ __device__ __hip_bfloat16(float x) : value(x) {}
    __host__ __device__ operator float() const { return value; }
};

__device__ inline __hip_bfloat16 __float2bfloat16(float x) { return x; }
__device__ inline float __bfloat162float(__hip_bfloat16 x) { return x; }

#endif
