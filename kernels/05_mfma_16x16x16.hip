// A smaller MFMA: 16×16 sums at a time instead of 32×32. The work and the LDS traffic are the
// same, but a read now spans 16 rows instead of 32, so it meets the banks differently.
//
//   A is M×K and B is stored N×K, so both run along K. C is M×N.
//   Whole tiles only: M is a multiple of 256, N of 128 and K of 32.
//   A workgroup owns a 256×128 tile of C, and each of its four waves owns 64 rows of it.
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include "mma.hpp"

constexpr int BM = 256, BN = 128, BK = 32;  // the workgroup's tile, and its step along K
constexpr int WM = 64, WN = BN;             // a wave's share of the tile
constexpr int Threads = BM / WM * 64;
constexpr int Chunk = 8;  // halves in 16 bytes, the most that a lane can move at once

// Rows×BK halves in LDS, with Pad unused halves after each row. Rows of 64 bytes all start in one
// of two banks. Rows of 80 start in eight, and each still starts on a 16-byte boundary.
template <int Rows, int Pad> struct LdsTile {
    static constexpr int Pitch = BK + Pad;
    alignas(16) half data[Rows * Pitch];
    __device__ const half* at(unsigned row, unsigned k) const { return &data[row * Pitch + k]; }
};

// Copies Rows×BK elements, starting at `corner`, from a matrix whose rows are K long.
template <int Rows, class Tile> __device__ void copy_to_lds(Tile& tile, const half* corner, int K) {
    for (int pass = 0; pass < Rows * BK / Chunk / Threads; ++pass) {
        const int row = (pass * Threads + threadIdx.x) * Chunk / BK;
        const int k = (pass * Threads + threadIdx.x) * Chunk % BK;
        const uint4 chunk = *(const uint4*)&corner[size_t(row) * K + k];
        *(uint4*)tile.at(row, k) = chunk;
    }
}

// WarpK is 16 or 32. With 32, gfx950 has one instruction for it, and other chips use two.
template <int PadA = Chunk, int PadB = Chunk, int WarpK = 16>
__global__ __launch_bounds__(Threads)
void mfma_16x16x16(const half* A, const half* B, half* C, int M, int N, int K) {
    using Mfma = Mma<half, 16, 16, WarpK>;
    __shared__ LdsTile<BM, PadA> a_tile;
    __shared__ LdsTile<BN, PadB> b_tile;

    // Workgroups go down the first column of tiles, then down the next.
    const int tiles_m = M / BM;
    const int tile_row = blockIdx.x % tiles_m * BM;
    const int tile_col = blockIdx.x / tiles_m * BN;
    const int wave_row = threadIdx.x / 64 * WM;

    // The wave covers its share with TM×TN MFMAs, and each lane holds a few of each one's sums.
    constexpr int TM = WM / Mfma::M, TN = WN / Mfma::N;
    typename Mfma::C sums[TM][TN] = {};
    for (int first_k = 0; first_k < K; first_k += BK) {
        copy_to_lds<BM>(a_tile, A + size_t(tile_row) * K + first_k, K);
        copy_to_lds<BN>(b_tile, B + size_t(tile_col) * K + first_k, K);
        __syncthreads();  // nobody reads the tiles until everybody has written their part

#pragma unroll
        for (int k = 0; k < BK; k += Mfma::K) {
            typename Mfma::A a[TM];
            typename Mfma::B b[TN];
            for (int i = 0; i < TM; ++i) a[i] = Mfma::load_a(a_tile, wave_row + i * Mfma::M, k);
            for (int j = 0; j < TN; ++j) b[j] = Mfma::load_b(b_tile, j * Mfma::N, k);
            for (int i = 0; i < TM; ++i)
                for (int j = 0; j < TN; ++j) Mfma::multiply(a[i], b[j], sums[i][j]);
        }
        __syncthreads();  // nobody overwrites the tiles until everybody has read them
    }

    // The instruction decides which lane holds which sum: Mfma::row and Mfma::col are its map.
#pragma unroll
    for (int i = 0; i < TM; ++i) {
#pragma unroll
        for (int j = 0; j < TN; ++j) {
            const int row = tile_row + wave_row + i * Mfma::M, col = tile_col + j * Mfma::N;
            half* corner = C + size_t(row) * N + col;
            for (int e = 0; e < Mfma::Outputs; ++e)
                corner[size_t(Mfma::row(e)) * N + Mfma::col(e)] = __float2half(sums[i][j][e]);
        }
    }
}
