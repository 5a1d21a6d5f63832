// Cooperative groups within a workgroup: the whole of it, or an aligned part of one wave.
#pragma once
#include "hip_runtime.h"

namespace cooperative_groups {
class thread_group {
  protected:
    static constexpr unsigned WHOLE_BLOCK = 0;
    unsigned tile_size;

    static __HIP_DEVICE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
    static __HIP_DEVICE unsigned block_rank() {
        return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    }

  public:
    __HIP_DEVICE explicit thread_group(unsigned tile_size) : tile_size(tile_size) {}
    __HIP_DEVICE unsigned size() const { return tile_size ? tile_size : block_size(); }
    __HIP_DEVICE unsigned num_threads() const { return size(); }
    __HIP_DEVICE unsigned thread_rank() const {
        return tile_size ? block_rank() % tile_size : block_rank();
    }
    __HIP_DEVICE void sync() const { tile_size ? __syncwarp() : __syncthreads(); }
};

struct thread_block : thread_group {
    __HIP_DEVICE thread_block() : thread_group(WHOLE_BLOCK) {}
    static __HIP_DEVICE dim3 group_index() { return blockIdx; }
    static __HIP_DEVICE dim3 thread_index() { return threadIdx; }
    static __HIP_DEVICE dim3 group_dim() { return blockDim; }
};

template <unsigned Size> struct thread_block_tile : thread_group {
    static_assert(Size > 0 && warpSize % Size == 0, "a tile is a power of two, up to 64 lanes");
    unsigned parent_size;

    __HIP_DEVICE explicit thread_block_tile(unsigned parent_size)
        : thread_group(Size), parent_size(parent_size) {}
    __HIP_DEVICE unsigned meta_group_size() const { return (parent_size + Size - 1) / Size; }
    __HIP_DEVICE unsigned meta_group_rank() const { return block_rank() % parent_size / Size; }

    template <typename T> __HIP_DEVICE T shfl(T x, int rank) const { return __shfl(x, rank, Size); }
    template <typename T> __HIP_DEVICE T shfl_up(T x, int n) const { return __shfl_up(x, n, Size); }
    template <typename T> __HIP_DEVICE T shfl_down(T x, int delta) const {
        return __shfl_down(x, delta, Size);
    }
    template <typename T> __HIP_DEVICE T shfl_xor(T x, int flip) const {
        return __shfl_xor(x, flip, Size);
    }
    __HIP_DEVICE unsigned long long ballot(int vote) const {
        return __ballot(vote) >> (__lane_id() & -Size) & ~0ull >> (64 - Size);
    }
    __HIP_DEVICE int any(int vote) const { return ballot(vote) != 0; }
    __HIP_DEVICE int all(int vote) const { return ballot(!vote) == 0; }
};

__HIP_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned Size>
__HIP_DEVICE thread_block_tile<Size> tiled_partition(const thread_group& parent) {
    return thread_block_tile<Size>(parent.size());
}
__HIP_DEVICE void sync(const thread_group& group) { group.sync(); }
}  // namespace cooperative_groups
