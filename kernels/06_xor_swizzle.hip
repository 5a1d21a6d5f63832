// XOR swizzle: instead of padding the rows, shuffle the chunks inside them. Neither the stores nor
// the reads meet a bank conflict, and no LDS is wasted.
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

// Rows×BK halves in LDS. A line of eight chunks, which is two rows here, covers every bank once.
// Chunk c of line p is kept in place c ^ (p % 8), so eight lines keep it in eight different places.
template <int Rows> struct LdsTile {
    alignas(16) half data[Rows * BK];
    __device__ const half* at(unsigned row, unsigned k) const {
        constexpr int RowsPerLine = 8 * Chunk / BK;
        const unsigned line = row / RowsPerLine;
        const unsigned chunk = (row % RowsPerLine * BK + k) / Chunk;
        return &data[(line * 8 + (chunk ^ (line % 8))) * Chunk + k % Chunk];
    }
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

__global__ __launch_bounds__(Threads)
void xor_swizzle(const half* A, const half* B, half* C, int M, int N, int K) {
    using Mfma = Mma<half, 16, 16, 32>;
    __shared__ LdsTile<BM> a_tile;
    __shared__ LdsTile<BN> b_tile;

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
