// Split-K: when there are too few tiles to fill the chip, several workgroups share each one, and
// each sums a slice of K.
//
// The epilogue must see the whole sum, since relu(x + y) is not relu(x) + relu(y). So each slice
// leaves its sums in global memory, and whichever finishes last adds them up. Nobody waits for
// anybody, and the order of the additions is fixed, so every run gives the same bits.
#pragma once
#include "wave_tile.hpp"
#include "work_item.hpp"

template <class Config> struct SplitK {
    Accumulator<typename Config::Input>* partials;  // BM×BN for each work item of the launch
    unsigned* arrivals;  // one for each work item: zero before the launch, and again after it

    // True when `wave` has the whole sum, and this workgroup is the one to store it.
    // `first_item` counts the work items of the groups before this one.
    __device__ __forceinline__ bool finish(const WorkItem<Config>& work, int first_item,
                                           WaveTile<Config>& wave, bool& shared_flag) const {
        if constexpr (Config::SplitK == 1) return true;
        using Wave = WaveTile<Config>;
        using Sums = typename Wave::Mfma::C;
        const auto partial = [&](int slice, int i) -> Sums& {
            const int64 item = first_item + slice * work.tiles + work.tile;
            Sums* tile = reinterpret_cast<Sums*>(partials + item * Config::BM * Config::BN);
            return tile[i * Threads<Config> + threadIdx.x];
        };
        const auto own = [&](int i) -> Sums& { return wave.sums[i / Wave::TN][i % Wave::TN]; };

        unrolled<Wave::TM * Wave::TN>([&](int i) { partial(work.slice, i) = own(i); });
        __threadfence();  // those stores reach the whole chip
        __syncthreads();  // and every thread's do, before we say that they have
        if (threadIdx.x == 0) {
            // atomicInc wraps round to zero at the last arrival.
            constexpr unsigned Last = Config::SplitK - 1;
            shared_flag = atomicInc(&arrivals[first_item + work.tile], Last) == Last;
        }
        __syncthreads();  // the others wait for the answer
        if (!shared_flag) return false;
        __threadfence();  // our loads see the other workgroups' stores, not a stale cache

        wave.clear();
#pragma unroll 1
        for (int slice = 0; slice < Config::SplitK; ++slice) {
            unrolled<Wave::TM * Wave::TN>([&](int i) {
                const Sums theirs = partial(slice, i);
                unrolled<Wave::Mfma::Outputs>([&](int e) { own(i)[e] += theirs[e]; });
            });
        }
        return true;
    }
};
