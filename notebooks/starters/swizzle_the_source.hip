#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include "mma.hpp"

// A workgroup of 256 threads owns 32×32 of C, and each wave 16×16.
// M and N are multiples of 32, and K of 64.
constexpr int BK = 64, Chunk = 8;
using Mfma = Mma<half, 16, 16, 32>;

struct LdsTile {
    alignas(16) half data[32 * BK];
    // Chunk c of row r is expected in place c ^ key(r) of that row.
    __device__ static unsigned key(unsigned row) { return row % 4 * 2 + row / 8 % 2; }
    __device__ const half* at(unsigned row, unsigned k) const {
        return &data[row * BK + (k / Chunk ^ key(row)) * Chunk + k % Chunk];
    }
    __device__ void copy(const half* corner, int K) {
        const unsigned row = threadIdx.x / 8, place = threadIdx.x % 8;
        const uint4 chunk = *(const uint4*)&corner[row * K + place * Chunk];
        *(uint4*)&data[threadIdx.x * Chunk] = chunk;  // This line must stay as it is.
    }
};

__global__ __launch_bounds__(256)
void swizzle_the_source(const half* A, const half* B, half* C, int M, int N, int K) {
    __shared__ LdsTile a_tile, b_tile;
    const int tile_row = blockIdx.x % (M / 32) * 32, tile_col = blockIdx.x / (M / 32) * 32;
    const int wave_row = threadIdx.x / 64 % 2 * 16, wave_col = threadIdx.x / 128 * 16;

    Mfma::C sums = {};
    for (int first_k = 0; first_k < K; first_k += BK) {
        a_tile.copy(A + tile_row * K + first_k, K);
        b_tile.copy(B + tile_col * K + first_k, K);
        __syncthreads();  // nobody reads the tiles until everybody has written their part
        for (int k = 0; k < BK; k += Mfma::K)
            Mfma::multiply(Mfma::load_a(a_tile, wave_row, k), Mfma::load_b(b_tile, wave_col, k), sums);
        __syncthreads();  // nobody overwrites the tiles until everybody has read them
    }

    half* corner = C + (tile_row + wave_row) * N + tile_col + wave_col;
    for (int e = 0; e < Mfma::Outputs; ++e)
        corner[Mfma::row(e) * N + Mfma::col(e)] = __float2half(sums[e]);
}
