#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include "mma.hpp"

// A workgroup of 256 threads owns 128×64 of C. Each wave reads 32 rows of A's tile, and all of B's.
// M, N and K are multiples of 128, 64 and 32.
using Mfma = Mma<half, 16, 16, 32>;

template <int Rows, int Pad> struct LdsTile {
    alignas(16) half data[Rows * (32 + Pad)];
    __device__ const half* at(unsigned row, unsigned k) const { return &data[row * (32 + Pad) + k]; }
    __device__ void copy(const half* corner, int K) {
        for (int row = threadIdx.x / 4, k = threadIdx.x % 4 * 8; row < Rows; row += 64)
            *(uint4*)at(row, k) = *(const uint4*)&corner[row * K + k];
    }
};

__global__ __launch_bounds__(256)
void spend_the_padding(const half* A, const half* B, half* C, int M, int N, int K) {
    __shared__ LdsTile<128, 8> a_tile;  // Change these two lines.
    __shared__ LdsTile<64, 8> b_tile;
    const int tile_row = blockIdx.x % (M / 128) * 128, tile_col = blockIdx.x / (M / 128) * 64;
    const int wave_row = threadIdx.x / 64 * 32;

    Mfma::C sums[2][4] = {};
    for (int first_k = 0; first_k < K; first_k += 32) {
        a_tile.copy(A + tile_row * K + first_k, K);
        b_tile.copy(B + tile_col * K + first_k, K);
        __syncthreads();  // nobody reads the tiles until everybody has written their part
        for (int i = 0; i < 2; ++i)
            for (int j = 0; j < 4; ++j)
                Mfma::multiply(Mfma::load_a(a_tile, wave_row + i * 16, 0),
                               Mfma::load_b(b_tile, j * 16, 0), sums[i][j]);
        __syncthreads();  // nobody overwrites the tiles until everybody has read them
    }

    half* corner = C + (tile_row + wave_row) * N + tile_col;
    for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 4; ++j)
            for (int e = 0; e < Mfma::Outputs; ++e)
                corner[(i * 16 + Mfma::row(e)) * N + j * 16 + Mfma::col(e)] = sums[i][j][e];
}
