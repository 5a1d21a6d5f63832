// Mma on AMD's matrix cores: which lane holds what. mma.hpp describes the interface.
#pragma once
#include "../types.hpp"
#include "amd_mfma.hpp"

// Lane l takes row l % Rows of a Rows×K piece. Lanes that share a row take turns along K, with
// `Bytes` each, or a chunk at a time if that is more than a chunk.
template <class T, int Rows, int K, int Bytes, class LdsTile>
__device__ Bits<Bytes> load_fragment(const LdsTile& tile, unsigned row, unsigned k) {
    constexpr int Reads = ceil_div(Bytes, ChunkBytes), ReadBytes = Bytes / Reads;
    const unsigned lane = threadIdx.x % 64;
    const unsigned lane_k = lane / Rows * (ReadBytes / sizeof(T)) % K;
    Array<Bits<ReadBytes>, Reads> parts;
    unrolled<Reads>([&](int i) {
        const T* first = tile.at(row + lane % Rows, k + i * (K / Reads) + lane_k);
        parts[i] = *reinterpret_cast<const Bits<ReadBytes>*>(first);
    });
    return bits_as<Bits<Bytes>>(parts);
}

// The square shapes, 16×16 and 32×32.
template <class T, int MmaM, int MmaN, int MmaK> struct Mma {
    static constexpr int M = MmaM, N = MmaN, K = MmaK, Outputs = M * N / 64, Run = 4;
    static_assert(M == N && (M == 16 || M == 32), "there is no MFMA of this shape");

    static constexpr int Bytes = M * K * sizeof(T) / 64;
    using A = Bits<Bytes>;
    using B = Bits<Bytes>;
    using C = Vector<Accumulator<T>, Outputs>;

    template <class LdsTile> __device__ static A load_a(const LdsTile& tile, int row, int k) {
        return load_fragment<T, M, K, Bytes>(tile, row, k);
    }
    template <class LdsTile> __device__ static B load_b(const LdsTile& tile, int col, int k) {
        return load_fragment<T, N, K, Bytes>(tile, col, k);
    }

    // A K that no one instruction covers takes several. Which k goes to which does not matter, as
    // long as A and B agree.
    static constexpr int PartBytes = Bytes % WidestOperand<T> == 0 ? WidestOperand<T> : 8;
    static constexpr int Instructions = Bytes / PartBytes;

    __device__ static void multiply(A a, B b, C& c) {
        using Parts = Array<Bits<PartBytes>, Instructions>;
        // B goes first, which transposes the result. A lane then gets four neighbouring columns
        // instead of four rows, and can store them at once.
        const Parts x = bits_as<Parts>(b), y = bits_as<Parts>(a);
        unrolled<Instructions>([&](int i) { c = mfma(T{}, x[i], y[i], c); });
    }

    __device__ static int row(int) { return threadIdx.x % M; }
    __device__ static int col(int i) { return i / 4 * 8 + threadIdx.x % 64 / M * 4 + i % 4; }
};

// The thin shapes, 4×64 and 64×4, for a matrix with very few rows or columns. Each lane holds a
// whole row of the wide piece. The first 16 lanes hold the thin one, and the MFMA hands it round.
template <class T, int MmaM, int MmaN> struct ThinMma {
    static constexpr int M = MmaM, N = MmaN, K = 16, Outputs = 4, Run = M == 4 ? 1 : 4;

    using A = Bits<M == 4 ? 8 : 32>;
    using B = Bits<N == 4 ? 8 : 32>;
    using C = Vector<float, Outputs>;

    template <class LdsTile> __device__ static A load_a(const LdsTile& tile, int row, int k) {
        return load_fragment<T, M, K, sizeof(A)>(tile, row, k);
    }
    template <class LdsTile> __device__ static B load_b(const LdsTile& tile, int col, int k) {
        return load_fragment<T, N, K, sizeof(B)>(tile, col, k);
    }

    __device__ static void multiply(Bits<8> thin, Bits<32> wide, C& c) {
        const auto quarters = bits_as<Array<Bits<8>, 4>>(wide);
        unrolled<4>([&](auto i) { c = mfma_16_blocks<T, i>(thin, quarters[i], c); });
    }
    __device__ static void multiply(Bits<32> wide, Bits<8> thin, C& c) { multiply(thin, wide, c); }

    __device__ static int row(int i) { return M == 4 ? i : threadIdx.x % 64; }
    __device__ static int col(int i) { return N == 4 ? i : threadIdx.x % 64; }
};

template <class T> struct Mma<T, 4, 64, 16> : ThinMma<T, 4, 64> {};
template <class T> struct Mma<T, 64, 4, 16> : ThinMma<T, 64, 4> {};
