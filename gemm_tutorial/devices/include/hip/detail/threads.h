// Where a thread is in the grid, and how threads wait for each other.
#pragma once
#include "vector_types.h"

struct dim3 {
    uint32_t x, y, z;
    __HIP_BOTH constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};

// Reading threadIdx.x calls a function: the hardware keeps these in registers, not in memory.
#define __HIP_COORDINATES(name, read_x, read_y, read_z)                                \
    struct __hip_##name {                                                              \
        static __HIP_DEVICE uint32_t get_x() { return read_x; }                        \
        static __HIP_DEVICE uint32_t get_y() { return read_y; }                        \
        static __HIP_DEVICE uint32_t get_z() { return read_z; }                        \
        __declspec(property(get = get_x)) uint32_t x;                                  \
        __declspec(property(get = get_y)) uint32_t y;                                  \
        __declspec(property(get = get_z)) uint32_t z;                                  \
        __HIP_DEVICE operator dim3() const { return {get_x(), get_y(), get_z()}; }     \
    };                                                                                 \
    static constexpr __device__ __hip_##name name {}

// The runtime puts the grid's size in workgroups first among the hidden kernel arguments.
#define __HIP_WORKGROUPS(axis) \
    ((const __attribute__((address_space(4))) uint32_t*)__builtin_amdgcn_implicitarg_ptr())[axis]

__HIP_COORDINATES(threadIdx, __builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(),
                  __builtin_amdgcn_workitem_id_z());
__HIP_COORDINATES(blockIdx, __builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(),
                  __builtin_amdgcn_workgroup_id_z());
__HIP_COORDINATES(blockDim, __builtin_amdgcn_workgroup_size_x(),
                  __builtin_amdgcn_workgroup_size_y(), __builtin_amdgcn_workgroup_size_z());
__HIP_COORDINATES(gridDim, __HIP_WORKGROUPS(0), __HIP_WORKGROUPS(1), __HIP_WORKGROUPS(2));
#undef __HIP_WORKGROUPS
#undef __HIP_COORDINATES

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

static constexpr __device__ int warpSize = 64;

// The barrier only waits for the other waves. The fences make it wait for memory as well.
__HIP_DEVICE void __syncthreads() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// A wave's lanes run in step, so this only keeps the compiler from moving accesses across it.
__HIP_DEVICE void __syncwarp(unsigned long long = ~0ull) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

__HIP_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
__HIP_DEVICE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
__HIP_DEVICE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }
