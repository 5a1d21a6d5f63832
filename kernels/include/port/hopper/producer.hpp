// The producer: one thread that does all of a workgroup's loading. It runs a ring ahead of the
// consumers, straight across tile boundaries, so the memory system never waits for an epilogue.
#pragma once
#include "ring.hpp"

// One K step of A or B: `Extent` rows of A or columns of B, from `first` on. It comes in a few
// boxes, so that two workgroups that need the same data can each fetch half of it for both.
template <int Extent, int Cluster, bool KContiguous>
__device__ void load_operand(unsigned to, const TensorMap& map, int first, int k, bool shared,
                             Barrier done) {
    constexpr int PerBox = KContiguous ? Extent / Cluster : BoxWidth;
#pragma unroll
    for (int box = 0; box < ceil_div(Extent, PerBox); ++box) {
        const int start = first + box * PerBox;
        const int row = KContiguous ? start : k, col = KContiguous ? k : start;
        const unsigned place = to + box * PerBox * RowBytes;
        if (!shared) load_box(place, map, row, col, done);
        else if (box % 2 == blockIdx.x % 2) load_box_for_both(place, map, row, col, done);
    }
}

template <class T> __device__ void load_tile(const Work& work, Ring<T>& ring) {
    using S = Sizes<T>;
#pragma unroll 1
    for (int step = 0; step < work.steps; ++step, ring.advance()) {
        ring.wait_until_empty();
        if (step == 0) ring.note() = work;
        ring.full().arrive_expecting(S::ABytes + S::BBytes);
        load_operand<T::BM, T::Cluster, T::KInA>(ring.data(), work.maps[MatrixA], work.row,
                                                 step * BK, work.shares_a, ring.full());
        load_operand<T::BN, T::Cluster, T::KInB>(ring.data() + S::ABytes, work.maps[MatrixB],
                                                 work.col, step * BK, work.shares_b, ring.full());
        if (step == min(work.steps, S::Slots) - 1) {  // the ring is full, so there is time
            for (int d = 0; d < T::Op::DCount; ++d) prefetch(work.maps[FirstD + d]);
            prefetch(work.maps[MatrixE]);
        }
    }

    // The Ds follow through the same ring, and so arrive while the last steps are multiplied.
    if (T::Op::DCount == 0) return;
#pragma unroll 1
    for (int panel = 0; panel < S::Panels; ++panel, ring.advance()) {
        ring.wait_until_empty();
        ring.full().arrive_expecting(S::DBytes);
        for (int d = 0; d < T::Op::DCount; ++d)
            load_box(ring.data() + d * S::PanelBytes, work.maps[FirstD + d], work.row,
                     work.col + S::panel_start(panel), ring.full());
    }
}

template <class T> __device__ void produce(const Schedule<T>& schedule, Work work) {
    Ring<T> ring;
    for (int round = 1; work.steps > 0; work = schedule.work(round++)) {
        prefetch(work.maps[MatrixA]);
        prefetch(work.maps[MatrixB]);
        load_tile(work, ring);
    }
    ring.wait_until_empty();
    ring.note() = work;  // no steps: the consumers can stop
    ring.full().arrive();
}
