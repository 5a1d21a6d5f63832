#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include "mma.hpp"

// A workgroup of 256 threads owns 64×64 of C, and each wave 32×32. All sizes are multiples of 64.
constexpr int BM = 64, BN = 64, BK = 64;

// Rows of 144 bytes: each starts four banks further on, which is the width of one read.
struct LdsTile {
    static constexpr int Pitch = BK + 8;
    alignas(16) half data[64 * Pitch];
    __device__ const half* at(unsigned row, unsigned k) const { return &data[row * Pitch + k]; }
};
using Mfma = Mma<half, 32, 32, 16>;

__global__ __launch_bounds__(256)
void long_rows(const half* A, const half* B, half* C, int M, int N, int K) {
    __shared__ LdsTile a_tile, b_tile;
    const int tile_row = blockIdx.x % (M / BM) * BM, tile_col = blockIdx.x / (M / BM) * BN;
    const int wave_row = threadIdx.x / 64 % 2 * 32, wave_col = threadIdx.x / 128 * 32;

    Mfma::C sums = {};
    for (int first_k = 0; first_k < K; first_k += BK) {
        for (int row = threadIdx.x / 8; row < 64; row += 32) {  // eight lanes copy each row
            const int k = threadIdx.x % 8 * 8;
            *(uint4*)a_tile.at(row, k) = *(const uint4*)&A[(tile_row + row) * K + first_k + k];
            *(uint4*)b_tile.at(row, k) = *(const uint4*)&B[(tile_col + row) * K + first_k + k];
        }
        __syncthreads();  // nobody reads the tiles until everybody has written their part
        for (int k = 0; k < BK; k += Mfma::K)
            Mfma::multiply(Mfma::load_a(a_tile, wave_row, k), Mfma::load_b(b_tile, wave_col, k), sums);
        __syncthreads();  // nobody overwrites the tiles until everybody has read them
    }

    half* corner = C + (tile_row + wave_row) * N + tile_col + wave_col;
    for (int e = 0; e < Mfma::Outputs; ++e)
        corner[Mfma::row(e) * N + Mfma::col(e)] = __float2half(sums[e]);
}
