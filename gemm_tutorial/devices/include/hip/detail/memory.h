// Copies, cache hints and clocks.
#pragma once
#include "language.h"

__HIP_BOTH void* memcpy(void* to, const void* from, size_t bytes) {
    return __builtin_memcpy(to, from, bytes);
}
__HIP_BOTH void* memset(void* to, int byte, size_t bytes) {
    return __builtin_memset(to, byte, bytes);
}

// CUDA's loads with cache hints. In ROCm they are plain loads.
template <typename T> __HIP_DEVICE T __ldg(const T* address) { return *address; }
template <typename T> __HIP_DEVICE T __ldca(const T* address) { return *address; }
template <typename T> __HIP_DEVICE T __ldcg(const T* address) { return *address; }
template <typename T> __HIP_DEVICE T __ldcs(const T* address) { return *address; }

__HIP_DEVICE long long clock64() { return __builtin_readcyclecounter(); }
__HIP_DEVICE long long clock() { return clock64(); }
__HIP_DEVICE long long wall_clock64() { return __builtin_readsteadycounter(); }

__HIP_BOTH void* operator new(size_t, void* place) noexcept { return place; }
