// Votes and shuffles: how the 64 lanes of a wave see each other's values.
#pragma once
#include "atomics.h"
#include "threads.h"

__HIP_DEVICE unsigned __lane_id() {
    return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0));
}
__HIP_DEVICE unsigned long long __lanemask_eq() { return 1ull << __lane_id(); }
__HIP_DEVICE unsigned long long __lanemask_lt() { return __lanemask_eq() - 1; }
__HIP_DEVICE unsigned long long __lanemask_gt() { return ~1ull << __lane_id(); }

__HIP_DEVICE unsigned long long __ballot(int vote) { return __builtin_amdgcn_ballot_w64(vote); }
__HIP_DEVICE unsigned long long __ballot64(int vote) { return __ballot(vote); }
__HIP_DEVICE unsigned long long __activemask() { return __ballot(true); }
__HIP_DEVICE int __any(int vote) { return __ballot(vote) != 0; }
__HIP_DEVICE int __all(int vote) { return __ballot(!vote) == 0; }

namespace __hip {
template <typename T> struct words { int word[(sizeof(T) + 3) / 4]; };

// The hardware moves 32 bits at a time, so wider values go word by word.
template <typename T> __HIP_DEVICE T from_lane(T value, int lane) {
    words<T> parts = {};
    __builtin_memcpy(&parts, &value, sizeof(T));
#pragma unroll
    for (int& word : parts.word) word = __builtin_amdgcn_ds_bpermute(4 * lane, word);
    __builtin_memcpy((void*)&value, &parts, sizeof(T));
    return value;
}

template <typename Mask> __HIP_DEVICE unsigned long long lane_mask(Mask mask) {
    static_assert(sizeof(Mask) == 8, "a wave has 64 lanes, so a mask needs 64 bits: write ~0ull");
    return mask;
}
}  // namespace __hip

// `width` splits the wave into groups. A lane that would read outside its group keeps its value.
template <typename T> __HIP_DEVICE T __shfl(T value, int source, int width = warpSize) {
    return __hip::from_lane(value, (__lane_id() & -width) + (source & (width - 1)));
}
template <typename T> __HIP_DEVICE T __shfl_up(T value, unsigned delta, int width = warpSize) {
    unsigned lane = __lane_id();
    return __hip::from_lane(value, (lane & (width - 1)) < delta ? lane : lane - delta);
}
template <typename T> __HIP_DEVICE T __shfl_down(T value, unsigned delta, int width = warpSize) {
    unsigned lane = __lane_id();
    return __hip::from_lane(value, int((lane & (width - 1)) + delta) < width ? lane + delta : lane);
}
// As in ROCm, this one may reach into an earlier group, but not into a later one.
template <typename T> __HIP_DEVICE T __shfl_xor(T value, int flip, int width = warpSize) {
    int lane = __lane_id();
    return __hip::from_lane(value, (lane ^ flip) < (lane & -width) + width ? lane ^ flip : lane);
}

// The lanes whose value has the same bits as this lane's.
template <typename T> __HIP_DEVICE unsigned long long __match_any(T value) {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8, "the value must have 32 or 64 bits");
    unsigned long long bits = 0, same = 0;
    __builtin_memcpy(&bits, &value, sizeof(T));
    for (auto left = __activemask(); left;) {
        bool matches = bits == __hip::from_lane(bits, __builtin_ctzll(left));
        auto group = __ballot(matches);
        if (matches) same = group;
        left &= ~group;
    }
    return same;
}
template <typename T> __HIP_DEVICE unsigned long long __match_all(T value, int* all_same) {
    *all_same = __match_any(value) == __activemask();
    return *all_same ? __activemask() : 0;
}

// The _sync forms take the lanes that join in. A wave is always in step, so none of them waits.
template <typename Mask> __HIP_DEVICE unsigned long long __ballot_sync(Mask mask, int vote) {
    return __ballot(vote) & __hip::lane_mask(mask);
}
template <typename Mask> __HIP_DEVICE int __any_sync(Mask mask, int vote) {
    return __ballot_sync(mask, vote) != 0;
}
template <typename Mask> __HIP_DEVICE int __all_sync(Mask mask, int vote) {
    return __ballot_sync(mask, vote) == mask;
}
template <typename Mask, typename T>
__HIP_DEVICE unsigned long long __match_any_sync(Mask mask, T value) {
    return __match_any(value) & __hip::lane_mask(mask);
}
#define __HIP_SYNC_SHUFFLE(name)                                                      \
    template <typename Mask, typename T>                                              \
    __HIP_DEVICE T name##_sync(Mask mask, T value, int where, int width = warpSize) { \
        __hip::lane_mask(mask);                                                       \
        return name(value, where, width);                                             \
    }
__HIP_SYNC_SHUFFLE(__shfl) __HIP_SYNC_SHUFFLE(__shfl_up)
__HIP_SYNC_SHUFFLE(__shfl_down) __HIP_SYNC_SHUFFLE(__shfl_xor)
#undef __HIP_SYNC_SHUFFLE

// A barrier that also counts the votes of the whole workgroup.
__HIP_DEVICE int __syncthreads_count(int vote) {
    __shared__ int votes;
    __syncthreads();  // every thread has read the last count
    if ((threadIdx.x | threadIdx.y | threadIdx.z) == 0) votes = 0;
    __syncthreads();  // the count is zero before anyone adds to it
    if (vote) atomicAdd(&votes, 1);
    __syncthreads();  // every vote is in
    return votes;
}
__HIP_DEVICE int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
__HIP_DEVICE int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
