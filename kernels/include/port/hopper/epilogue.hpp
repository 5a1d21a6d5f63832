// The epilogue, for one warp's 16 rows of a tile. `finish` applies the operation and rounds, which
// frees the accumulators. `store` then sends the result out by way of shared memory, as the
// cshuffle epilogue does, and can do so while the tensor cores work on the next tile.
#pragma once
#include "operations.hpp"
#include "ring.hpp"

// 16×16 values of a warp, two in each register, in the order of its sums.
using Square = Array<unsigned, 4>;

// Where this lane must point to move square `index` of a panel's 16 rows.
__device__ inline unsigned square_offset(int index) {
    const int lane = threadIdx.x % 32;
    return swizzled(lane % 16, 2 * index + lane / 16);
}

__device__ inline Square read_square(unsigned rows, int index) {
    Square s;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(s[0]), "=r"(s[1]), "=r"(s[2]), "=r"(s[3])
                 : "r"(rows + square_offset(index)) : "memory");
    return s;
}

__device__ inline void write_square(unsigned rows, int index, const Square& s) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                 ::"r"(rows + square_offset(index)), "r"(s[0]), "r"(s[1]), "r"(s[2]), "r"(s[3])
                 : "memory");
}

template <class Input> __device__ unsigned round_pair(float low, float high) {
    unsigned pair;
    if (same<Input, half>) asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    else asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
}

template <class T> struct Epilogue {
    using S = Sizes<T>;
    using Input = typename T::Input;
    static constexpr int DCount = T::Op::DCount, WarpBytes = 16 * RowBytes;
    // With Ds there is time to store each panel while the next one's Ds arrive, which is faster.
    static constexpr bool StoreLate = DCount == 0;

    int warp;  // among the consumers
    const TensorMap* map = nullptr;  // of the finished tile, once there is one
    int row, col;
    Square finished[T::BN / 16];

    __device__ __forceinline__ void finish(const Work& work, const Sums& sums, Ring<T>& ring) {
        map = &work.maps[MatrixE];
        row = work.row + 16 * warp;
        col = work.col;
#pragma unroll
        for (int panel = 0; panel < S::Panels; ++panel) {
            if (DCount > 0) ring.wait_until_full();
#pragma unroll
            for (int index = 0; index < 4; ++index) {
                const int square = S::panel_start(panel) / 16 + index;
                if (square < 4 * panel) continue;  // the panel before has done it
                Square ds[MostDs];
#pragma unroll
                for (int d = 0; d < DCount; ++d)
                    ds[d] = read_square(ring.data() + d * S::PanelBytes + warp * WarpBytes, index);
                finished[square] = combine(&sums[8 * square], ds);
            }
            if (DCount > 0) {
                ring.release();
                ring.advance();
            }
            if (!StoreLate) store(panel);
        }
    }

    __device__ __forceinline__ static Square combine(const float* sums, const Square* ds) {
        float results[8];
#pragma unroll
        for (int i = 0; i < 8; ++i) {
            float d_values[MostDs];
#pragma unroll
            for (int d = 0; d < DCount; ++d)
                d_values[d] = bits_as<Input>((unsigned short)(ds[d][i / 2] >> i % 2 * 16));
            results[i] = apply<typename T::Op>(sums[i], d_values);
        }
        Square rounded;
#pragma unroll
        for (int i = 0; i < 4; ++i) rounded[i] = round_pair<Input>(results[2 * i], results[2 * i + 1]);
        return rounded;
    }

    // Each warp has buffers of its own, so it waits for no other warp.
    __device__ __forceinline__ void store(int panel) const {
        const int buffer = warp * S::OutPanels + panel % S::OutPanels;
        const unsigned rows = shared_address(S::OutAt + buffer * WarpBytes);
        wait_for_stores<S::OutPanels - 1>();  // the engine may still be reading this buffer
#pragma unroll
        for (int index = 0; index < 4; ++index)
            write_square(rows, index, finished[S::panel_start(panel) / 16 + index]);
        store_box(*map, row, col + S::panel_start(panel), rows);
    }

    // Stores the last tile's panels from `first` to `last`, if they were left for later.
    __device__ __forceinline__ void store_late(int first, int last) const {
        if (!StoreLate || map == nullptr || first >= S::Panels) return;
#pragma unroll
        for (int panel = 0; panel < S::Panels; ++panel)  // registers need constant indices
            if (first <= panel && panel <= last) store(panel);
    }
};
