#include "lds_layouts.hpp"
#include "mma.hpp"

// A workgroup of 256 threads owns 64×64 of C, and each wave 32×32. All sizes are multiples of 64.
using Tile64 = LdsTile<half, 64, 64, LdsLayout::Xor>;
using Mfma = Mma<half, 32, 32, 16>;

struct alignas(16) Eight { half values[8]; };
struct alignas(4) Two { half first, second; };

__global__ __launch_bounds__(256)
void row_major_b(const half* A, const half* B, half* C, int M, int N, int K) {
    __shared__ Tile64 a_tile, b_tile;
    const int tile_row = blockIdx.x % (M / 64) * 64, tile_col = blockIdx.x / (M / 64) * 64;
    const int wave_row = threadIdx.x / 64 % 2 * 32, wave_col = threadIdx.x / 128 * 32;

    Mfma::C sums = {};
    for (int first_k = 0; first_k < K; first_k += 64) {
        for (int i = 0; i < 2; ++i) {
            const int row = i * 32 + threadIdx.x / 8, k = threadIdx.x % 8 * 8;
            a_tile.store(row, k, *(const Bits<16>*)&A[(tile_row + row) * K + first_k + k]);
        }
        // Each thread loads two values of k for eight columns, and turns that patch over.
        const int pair_k = threadIdx.x / 8 * 2, col = threadIdx.x % 8 * 8;
        const half* patch = &B[(first_k + pair_k) * N + tile_col + col];
        const Eight upper = *(const Eight*)patch, lower = *(const Eight*)(patch + N);
        for (int i = 0; i < 8; ++i) {
            b_tile.store(col + i, pair_k, Two{upper.values[i], lower.values[i]});
        }
        __syncthreads();  // nobody reads the tiles until everybody has written their part
        for (int k = 0; k < 64; k += Mfma::K)
            Mfma::multiply(Mfma::load_a(a_tile, wave_row, k), Mfma::load_b(b_tile, wave_col, k), sums);
        __syncthreads();  // nobody overwrites the tiles until everybody has read them
    }

    half* corner = C + (tile_row + wave_row) * N + tile_col + wave_col;
    for (int e = 0; e < Mfma::Outputs; ++e)
        corner[Mfma::row(e) * N + Mfma::col(e)] = __float2half(sums[e]);
}
