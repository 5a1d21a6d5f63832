// port.hpp on NVIDIA.
#pragma once
#include "../types.hpp"
#include "pointer_window.hpp"

constexpr int DirectBytes = 16;
constexpr bool UnalignedLoads = false;

struct Window : PointerWindow<unsigned> {
    using PointerWindow::PointerWindow;

    // cp.async reads as many bytes as its last operand says, and writes zeros for the rest.
    __device__ void copy_to_lds(unsigned offset, void* lds) const {
        const unsigned to = __cvta_generic_to_shared(lds) + threadIdx.x % 64 * DirectBytes;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                     : : "r"(to), "l"(base + offset), "r"(offset < bytes ? 16 : 0) : "memory");
    }
};

// Copies are counted in groups. Each call closes one, so it must be called once for each tile.
template <int Tiles, int CopiesPerTile> __device__ void wait_for_copies() {
    asm volatile("cp.async.commit_group;\n cp.async.wait_group %0;" : : "n"(Tiles) : "memory");
}

__device__ inline void lds_barrier() { __syncthreads(); }

// A wave's two warps run apart, so they need a real barrier. Every wave comes here together.
__device__ inline void wave_barrier() { __syncthreads(); }

// PTX has neither of these: NVIDIA's assembler and its warp schedulers decide.
__device__ inline void keep_order() {}
template <int Priority> __device__ void set_priority() {}

__device__ inline unsigned wave_index() { return threadIdx.x / 64; }

template <class T> __device__ const T* unchanging(const T* pointer) { return pointer; }

// A static array stops at 48 KiB, so the launch must ask for sizeof(T) bytes of dynamic memory.
template <class T> __device__ T& workgroup_memory() {
    extern __shared__ __align__(128) char dynamic_memory[];
    return *reinterpret_cast<T*>(dynamic_memory);
}
