#include <hip/hip_fp8.h>
#include "lds_layouts.hpp"
#include "mma.hpp"

// A workgroup of 256 threads owns 64×64 of C, and each wave 32×32. All sizes are multiples of 64.
using Tile64 = LdsTile<fp8, 64, 64, LdsLayout::Xor>;
using Mfma = Mma<fp8, 32, 32, 32>;

// Copies 64 rows of 64 elements. A chunk is now 16 of them, so four lanes copy each row.
__device__ void copy_to_lds(Tile64& tile, const fp8* corner, int K) {
    const int row = threadIdx.x / 4, k = threadIdx.x % 4 * 16;
    tile.store(row, k, *(const Bits<16>*)&corner[row * K + k]);
}

// Nothing below needs to change.
__global__ __launch_bounds__(256)
void stay_in_fp8(const fp8* A, const fp8* B, half* C, int M, int N, int K) {
    __shared__ Tile64 a_tile, b_tile;
    const int tile_row = blockIdx.x % (M / 64) * 64, tile_col = blockIdx.x / (M / 64) * 64;
    const int wave_row = threadIdx.x / 64 % 2 * 32, wave_col = threadIdx.x / 128 * 32;

    Mfma::C sums = {};
    for (int first_k = 0; first_k < K; first_k += 64) {
        copy_to_lds(a_tile, A + tile_row * K + first_k, K);
        copy_to_lds(b_tile, B + tile_col * K + first_k, K);
        __syncthreads();  // nobody reads the tiles until everybody has written their part
        for (int k = 0; k < 64; k += Mfma::K)
            Mfma::multiply(Mfma::load_a(a_tile, wave_row, k), Mfma::load_b(b_tile, wave_col, k), sums);
        __syncthreads();  // nobody overwrites the tiles until everybody has read them
    }

    half* corner = C + (tile_row + wave_row) * N + tile_col + wave_col;
    for (int e = 0; e < Mfma::Outputs; ++e)
        corner[Mfma::row(e) * N + Mfma::col(e)] = __float2half(sums[e]);
}
