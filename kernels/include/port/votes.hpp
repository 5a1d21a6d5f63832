// Questions that the lanes of a wave answer together. Every lane must ask at once.
// On NVIDIA each warp answers for itself, so there are half as many voters.
//
//   count_votes(yes)           how many lanes said yes
//   from_lane(value, lane)     that lane's value, known to the compiler to be the same in all
//   from_below(value, lanes)   the value of the lane that is so many below this one
#pragma once
#include <hip/hip_runtime.h>

#ifdef __HIP__
constexpr int Voters = 64;
__device__ inline int count_votes(bool yes) { return __popcll(__ballot(yes)); }
__device__ inline int from_lane(int value, int lane) {
    return __builtin_amdgcn_readlane(value, lane);
}
__device__ inline int from_below(int value, int lanes) { return __shfl_up(value, lanes); }
#else
constexpr int Voters = 32;
__device__ inline int count_votes(bool yes) { return __popc(__ballot_sync(~0u, yes)); }
__device__ inline int from_lane(int value, int lane) { return __shfl_sync(~0u, value, lane); }
__device__ inline int from_below(int value, int lanes) { return __shfl_up_sync(~0u, value, lanes); }
#endif

// The sum of this lane's value and those of all the lanes below it.
__device__ inline int running_total(int value) {
    for (int reach = 1; reach < Voters; reach *= 2) {
        const int below = from_below(value, reach);
        if (threadIdx.x % Voters >= reach) value += below;
    }
    return value;
}
