#include "lds_layouts.hpp"
#include "mma.hpp"
#include "port.hpp"

// A workgroup of 256 threads owns 64×64 of C, and each wave 32×32. All sizes are multiples of 64.
using Tile64 = LdsTile<half, 64, 64, LdsLayout::Xor>;
using Mfma = Mma<half, 32, 32, 16>;

// A thread's two chunks of a tile, in registers on their way to LDS.
struct Staged {
    Bits<16> chunks[2];
    __device__ void load(const half* corner, int K) {
        for (int i = 0; i < 2; ++i)
            chunks[i] = *(const Bits<16>*)&corner[(i * 32 + threadIdx.x / 8) * K + threadIdx.x % 8 * 8];
    }
    __device__ void store(Tile64& tile) const {
        for (int i = 0; i < 2; ++i) tile.store(i * 32 + threadIdx.x / 8, threadIdx.x % 8 * 8, chunks[i]);
    }
};

__global__ __launch_bounds__(256)
void double_buffer(const half* A, const half* B, half* C, int M, int N, int K) {
    const int tile_row = blockIdx.x % (M / 64) * 64, tile_col = blockIdx.x / (M / 64) * 64;
    const int wave_row = threadIdx.x / 64 % 2 * 32, wave_col = threadIdx.x / 128 * 32;
    A += tile_row * K;
    B += tile_col * K;
    Mfma::C sums = {};
    const auto multiply = [&](const Tile64& a, const Tile64& b) {
        for (int k = 0; k < 64; k += Mfma::K)
            Mfma::multiply(Mfma::load_a(a, wave_row, k), Mfma::load_b(b, wave_col, k), sums);
    };

    // Change only from here to the end of the loop.
    __shared__ Tile64 a_tile[2], b_tile[2];
    Staged a, b;
    a.load(A, K);
    b.load(B, K);
    for (int first_k = 0; first_k < K; first_k += 64) {
        const int turn = first_k / 64 % 2;
        a.store(a_tile[turn]);
        b.store(b_tile[turn]);
        __syncthreads();  // everybody has written this buffer, and has finished reading the other
        if (first_k + 64 < K) {
            a.load(A + first_k + 64, K);
            b.load(B + first_k + 64, K);
        }
        multiply(a_tile[turn], b_tile[turn]);
    }

    half* corner = C + (tile_row + wave_row) * N + tile_col + wave_col;
    for (int e = 0; e < Mfma::Outputs; ++e)
        corner[Mfma::row(e) * N + Mfma::col(e)] = __float2half(sums[e]);
}
