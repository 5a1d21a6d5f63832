// HIP's bfloat16, for NVRTC, which comes without CUDA's headers.
#pragma once
#include "float16.h"

FLOAT16_TYPE(__hip_bfloat16, "bf16", "mov.b32 %0, {0, %1};")

__device__ inline __hip_bfloat16 __float2bfloat16(float x) { return x; }
__device__ inline float __bfloat162float(__hip_bfloat16 x) { return x; }
