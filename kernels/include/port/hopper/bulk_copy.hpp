// The copy engine (TMA). One thread asks for a box of a matrix, and the engine does the rest: the
// addresses, the XOR swizzle, zeros for reads past the edge, and dropping writes past the edge.
#pragma once
#include "barriers.hpp"

// A matrix's address, sizes and stride, and the size of a box. The driver encodes it on the host.
struct alignas(64) TensorMap {
    unsigned char bytes[128];
};

// Every box is 64 values wide: one 128-byte row of the swizzle.
constexpr int BoxWidth = 64, RowBytes = 128;

// Where 16-byte chunk `chunk` of a box's row lies. It is the XOR layout of 06_xor_swizzle.hip.
__device__ inline unsigned swizzled(int row, int chunk) {
    return row * RowBytes + (chunk ^ row % 8) * 16;
}

// Starts a copy of the box whose corner is (row, col). `done` counts its bytes as they land.
__device__ inline void load_box(unsigned to, const TensorMap& map, int row, int col, Barrier done) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];"
                 ::"r"(to), "l"(&map), "r"(col), "r"(row), "r"(done.address) : "memory");
}

// The same, but one read of L2 fills that place in both workgroups of the cluster.
__device__ inline void load_box_for_both(unsigned to, const TensorMap& map, int row, int col,
                                         Barrier done) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;"
                 ::"r"(to), "l"(&map), "r"(col), "r"(row), "r"(done.address), "h"(short(0b11))
                 : "memory");
}

// Called by a whole warp, for a box that its lanes have just written.
__device__ inline void store_box(const TensorMap& map, int row, int col, unsigned from) {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");  // let the engine see the writes
    __syncwarp();
    if (elected()) {
        asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];\n"
                     "cp.async.bulk.commit_group;"
                     ::"l"(&map), "r"(col), "r"(row), "r"(from) : "memory");
    }
}

// Waits until the engine has read all but the last `Left` boxes that this warp stored.
template <int Left> __device__ void wait_for_stores() {
    asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Left) : "memory");
    __syncwarp();
}

// The engine caches maps by address. For a map in global memory, drop what an earlier launch may
// have left there.
__device__ inline void refresh(const TensorMap& map) {
    asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(&map) : "memory");
}

__device__ inline void prefetch(const TensorMap& map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}
