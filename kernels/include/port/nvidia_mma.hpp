// Mma on NVIDIA's tensor cores. A 64-lane wave is two warps, and each owns half of the columns.
// mma.hpp describes the interface.
#pragma once
#include "../types.hpp"

// Reads `Count` blocks of 8 rows by 16 bytes. Lane l gives the address of row l % 8 of block l / 8,
// and gets one word of each block.
template <int Count> __device__ void ldmatrix(unsigned* words, const void* row) {
    const unsigned address = __cvta_generic_to_shared(row);
    if constexpr (Count == 4) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "r"(address) : "memory");
    } else if constexpr (Count == 2) {
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                     : "=r"(words[0]), "=r"(words[1]) : "r"(address) : "memory");
    } else {
        asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
                     : "=r"(words[0]) : "r"(address) : "memory");
    }
}

// One warp's 16×8 product, over one or two chunks of K.
template <class T, int Chunks>
__device__ void mma_sync(const unsigned* a, const unsigned* b, Accumulator<T>* c) {
#define MMA_SYNC(one_chunk, two_chunks, types, sum)                                           \
    if constexpr (Chunks == 1) {                                                              \
        asm("mma.sync.aligned.m16n8" one_chunk ".row.col." types                              \
            " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"                            \
            : sum(c[0]), sum(c[1]), sum(c[2]), sum(c[3]) : "r"(a[0]), "r"(a[1]), "r"(b[0]));  \
    } else {                                                                                  \
        asm("mma.sync.aligned.m16n8" two_chunks ".row.col." types                             \
            " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                \
            : sum(c[0]), sum(c[1]), sum(c[2]), sum(c[3])                                      \
            : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));              \
    }
    if constexpr (same<T, half>) { MMA_SYNC("k8", "k16", "f32.f16.f16.f32", "+f") }
    if constexpr (same<T, bfloat16>) { MMA_SYNC("k8", "k16", "f32.bf16.bf16.f32", "+f") }
    if constexpr (same<T, fp8>) { MMA_SYNC("k16", "k32", "f32.e4m3.e4m3.f32", "+f") }
    if constexpr (same<T, bf8>) { MMA_SYNC("k16", "k32", "f32.e5m2.e5m2.f32", "+f") }
    if constexpr (same<T, int8>) { MMA_SYNC("k16", "k32", "s32.s8.s8.s32", "+r") }
#undef MMA_SYNC
}

template <class T, int MmaM, int MmaN, int MmaK> struct Mma {
    static constexpr int M = MmaM, N = MmaN, K = MmaK, Outputs = M * N / 64, Run = 2;
    static_assert(M % 16 == 0 && N % 16 == 0, "NVIDIA has no matrix instruction this thin");

    static constexpr int RepeatM = M / 16, RepeatN = N / 2 / 8;  // of one warp's 16×8 product
    static constexpr int PerChunk = ChunkBytes / sizeof(T), Chunks = K / PerChunk;
    using A = Array<unsigned, RepeatM * Chunks * 2>;
    using B = Array<unsigned, RepeatN * Chunks>;
    using C = Array<Accumulator<T>, Outputs>;

    template <class LdsTile> __device__ static A load_a(const LdsTile& tile, int row, int k) {
        return load<A>([&](unsigned block) {
            const unsigned eights = block / (2 * Chunks) * 2 + block % 2;
            return tile.at(row + eights * 8 + threadIdx.x % 8, k + block / 2 % Chunks * PerChunk);
        });
    }
    template <class LdsTile> __device__ static B load_b(const LdsTile& tile, int col, int k) {
        return load<B>([&](unsigned block) {
            const unsigned first = col + warp_col() + block / Chunks * 8;
            return tile.at(first + threadIdx.x % 8, k + block % Chunks * PerChunk);
        });
    }

    static constexpr int Step = smaller(Chunks, 2);
    static constexpr int Instructions = RepeatM * RepeatN * Chunks / Step;

    __device__ static void multiply(const A& a, const B& b, C& c) {
#pragma unroll
        for (int i = 0; i < Instructions; ++i) {
            const int n = i % RepeatN, m = i / RepeatN % RepeatM;
            const int k = i / (RepeatM * RepeatN) * Step;
            mma_sync<T, Step>(&a[(m * Chunks + k) * 2], &b[n * Chunks + k],
                              &c[(m * RepeatN + n) * 4]);
        }
    }

    __device__ static int row(int i) {
        return i / 4 / RepeatN * 16 + i / 2 % 2 * 8 + threadIdx.x % 32 / 4;
    }
    __device__ static int col(int i) {
        return warp_col() + i / 4 % RepeatN * 8 + threadIdx.x % 4 * 2 + i % 2;
    }

private:
    __device__ static unsigned warp_col() { return threadIdx.x / 32 % 2 * (N / 2); }

    template <class Fragment, class Address> __device__ static Fragment load(Address row_of_block) {
        constexpr int Blocks = sizeof(Fragment) / 4, AtOnce = smaller(Blocks, 4);
        Fragment fragment;
#pragma unroll
        for (int first = 0; first < Blocks; first += AtOnce)
            ldmatrix<AtOnce>(&fragment[first], row_of_block(first + threadIdx.x / 8 % AtOnce));
        return fragment;
    }
};
