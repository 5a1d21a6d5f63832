// HIP's keywords, which are attributes to clang.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define __HIP_PLATFORM_AMD__ 1

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

// __launch_bounds__(threads) or __launch_bounds__(threads, least waves on each SIMD).
#define __HIP_BOUNDS_1(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __HIP_BOUNDS_2(threads, waves) \
    __attribute__((amdgpu_flat_work_group_size(1, threads), amdgpu_waves_per_eu(waves)))
#define __HIP_THIRD(first, second, third, ...) third
#define __launch_bounds__(...) \
    __HIP_THIRD(__VA_ARGS__, __HIP_BOUNDS_2, __HIP_BOUNDS_1, )(__VA_ARGS__)

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

// How these headers declare functions: for kernels alone, or for host code too.
#define __HIP_DEVICE __device__ __forceinline__
#define __HIP_BOTH __host__ __device__ __forceinline__

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

namespace __hip {
template <bool Condition, typename T> struct only_if {};
template <typename T> struct only_if<true, T> { using type = T; };
// `Result`, if every one of `Types` is a number. Otherwise the overload drops out.
template <typename Result, typename... Types>
using for_numbers = typename only_if<(__is_arithmetic(Types) && ...), Result>::type;
}  // namespace __hip
