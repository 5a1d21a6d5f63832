// HIP's half, for NVRTC, which comes without CUDA's headers.
#pragma once
#include "float16.h"

FLOAT16_TYPE(__half, "f16", "cvt.f32.f16 %0, %1;")
using half = __half;

struct alignas(4) __half2 {
    __half x, y;
};
using half2 = __half2;

__device__ inline __half __float2half(float x) { return x; }
__device__ inline __half __float2half_rn(float x) { return x; }
__device__ inline float __half2float(__half x) { return x; }
__device__ inline __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
__device__ inline float2 __half22float2(__half2 pair) { return {pair.x, pair.y}; }
__device__ inline __half __hadd(__half a, __half b) { return a + b; }
__device__ inline __half __hmul(__half a, __half b) { return a * b; }
