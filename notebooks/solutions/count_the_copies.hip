#include "lds_layouts.hpp"
#include "mma.hpp"
#include "port.hpp"

// A workgroup of 256 threads owns 64×64 of C, and each wave 32×32. All sizes are multiples of 64.
using Tile64 = LdsTile<half, 64, 64, LdsLayout::Xor>;
using Mfma = Mma<half, 32, 32, 16>;

// Starts one tile on its way to LDS, and does not wait. Past the end of K, it copies zeros.
__device__ void start_copy(Tile64& tile, const half* rows, int first_k, int K) {
    const Window window(rows, first_k < K ? 64 * K * sizeof(half) : 0);
    for (int i = 0; i < 2; ++i) {
        // A wave's chunks land side by side, so each lane fetches the one that belongs in its place.
        const int chunk = Tile64::place(i * 32 + threadIdx.x / 8, threadIdx.x % 8);
        const int element = chunk / 8 * K + first_k + chunk % 8 * 8;
        window.copy_to_lds(element * sizeof(half), &tile.chunks[i * 256 + wave_index() * 64]);
    }
}

// Waits until no more than `Newest` of this wave's global loads are still under way.
template <int Newest> __device__ void wait_vmcnt() { wait_counts<Newest, 15>(); }

__global__ __launch_bounds__(256)
void count_the_copies(const half* A, const half* B, half* C, int M, int N, int K) {
    const int tile_row = blockIdx.x % (M / 64) * 64, tile_col = blockIdx.x / (M / 64) * 64;
    const int wave_row = threadIdx.x / 64 % 2 * 32, wave_col = threadIdx.x / 128 * 32;
    A += tile_row * K;
    B += tile_col * K;
    Mfma::C sums = {};
    const auto multiply = [&](const Tile64& a, const Tile64& b) {
        for (int k = 0; k < 64; k += Mfma::K)
            Mfma::multiply(Mfma::load_a(a, wave_row, k), Mfma::load_b(b, wave_col, k), sums);
    };

    __shared__ Tile64 tiles[2][2];  // two buffers, each with a tile of A and a tile of B
    start_copy(tiles[0][0], A, 0, K);
    start_copy(tiles[0][1], B, 0, K);
    // This loop needs one call of wait_vmcnt. Where, and with what number?
    for (int first_k = 0; first_k < K; first_k += 64) {
        const int turn = first_k / 64 % 2;
        start_copy(tiles[1 - turn][0], A, first_k + 64, K);
        start_copy(tiles[1 - turn][1], B, first_k + 64, K);
        wait_vmcnt<4>();
        lds_barrier();  // nobody reads this buffer until everybody's part has arrived
        multiply(tiles[turn][0], tiles[turn][1]);
        lds_barrier();  // nobody refills it until everybody has read it
    }

    half* corner = C + (tile_row + wave_row) * N + tile_col + wave_col;
    for (int e = 0; e < Mfma::Outputs; ++e)
        corner[Mfma::row(e) * N + Mfma::col(e)] = __float2half(sums[e]);
}
