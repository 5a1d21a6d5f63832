// A consumer: one warpgroup that multiplies 64 rows of each tile and never touches global memory.
#pragma once
#include "epilogue.hpp"

template <class T>
__device__ __forceinline__ void multiply_tile(int steps, Sums& sums, Ring<T>& ring,
                                              const Epilogue<T>& epilogue) {
    using S = Sizes<T>;
    const int my_rows = epilogue.warp / 4 * WgmmaM * RowBytes;
    Ring<T> previous;
#pragma unroll 1
    for (int step = 0; step < steps; ++step, ring.advance()) {
        ring.wait_until_full();
        open_batch();
#pragma unroll
        for (int slice = 0; slice < BK / WgmmaK; ++slice)
            wgmma<typename T::Input, T::BN, T::KInA, T::KInB>(
                sums, describe<T::KInA>(ring.data() + my_rows, slice),
                describe<T::KInB>(ring.data() + S::ABytes, slice), step > 0 || slice > 0);
        close_batch();

        // With this step queued behind it, the tensor cores stay busy when the last one ends.
        wait_for_batches<1>();
        if (step > 0) previous.release();
        previous = ring;
        epilogue.store_late(step, step);  // one panel of the last tile with each step
    }
    wait_for_sums(sums);
    previous.release();
    epilogue.store_late(steps, S::Panels);
}

// For a warpgroup whose rows all lie below the matrix. The producer still counts on its releases.
template <class T> __device__ void skip_tile(int steps, Ring<T>& ring) {
    const int slots = steps + (T::Op::DCount > 0 ? Sizes<T>::Panels : 0);
#pragma unroll 1
    for (int i = 0; i < slots; ++i, ring.advance()) {
        ring.wait_until_full();
        ring.release();
    }
}

template <class T> __device__ __forceinline__ void consume(int warp) {
    Ring<T> ring;
    Sums sums;
    Epilogue<T> epilogue;
    epilogue.warp = warp;
    while (true) {
        ring.wait_until_full();
        const Work work = ring.read_note();
        if (work.steps == 0) break;
        if (warp / 4 * WgmmaM >= work.rows) {
            skip_tile(work.steps, ring);
        } else {
            multiply_tile(work.steps, sums, ring, epilogue);
            epilogue.finish(work, sums, ring);
        }
    }
    epilogue.store_late(0, Sizes<T>::Panels);
    wait_for_stores<0>();  // shared memory must outlive the copies that read it
}
