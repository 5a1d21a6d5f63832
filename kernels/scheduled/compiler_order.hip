// The 192×256×64 tile with two buffers and direct-to-LDS loads, for gfx950, in plain C++: the order
// of its instructions is left to the compiler. It is what the schedules are measured against.
#include "lds_layouts.hpp"
#include "mma.hpp"
#include "port.hpp"
#include "tile_order.hpp"

constexpr int BM = 192, BN = 256, BK = 64;
template <int Rows> using Swizzled = LdsTile<half, Rows, BK, LdsLayout::Xor>;
using Mfma = Mma<half, 16, 16, 32>;

// Starts one tile on its way to LDS, and does not wait. Past the end of K, it copies zeros.
template <int Rows>
__device__ void start_copy(Swizzled<Rows>& tile, const half* rows, int first_k, int K) {
    const Window window(rows, first_k < K ? Rows * K * sizeof(half) : 0);
    for (int i = 0; i < Rows / 32; ++i) {
        const int chunk = Swizzled<Rows>::place(i * 32 + threadIdx.x / 8, threadIdx.x % 8);
        const int element = chunk / 8 * K + first_k + chunk % 8 * 8;
        window.copy_to_lds(element * sizeof(half), &tile.chunks[i * 256 + wave_index() * 64]);
    }
}

__global__ __launch_bounds__(256)
void compiler_order(const half* A, const half* B, half* C, int M, int N, int K) {
    const Tile tile = tile_at<TileOrder::Xcd>(blockIdx.x, M / BM, N / BN, 4);
    const int wave_row = wave_index() % 2 * 96, wave_col = wave_index() / 2 * 128;
    A += int64(tile.row) * BM * K;
    B += int64(tile.col) * BN * K;
    C += int64(tile.row * BM + wave_row) * N + tile.col * BN + wave_col;
    __shared__ Swizzled<BM> a[2];
    __shared__ Swizzled<BN> b[2];
    Mfma::C sums[6][8] = {};

    start_copy(a[0], A, 0, K);
    start_copy(b[0], B, 0, K);
    for (int first_k = 0, turn = 0; first_k < K; first_k += BK, turn ^= 1) {
        wait_counts<0, 15>();  // our part of this tile has arrived,
        lds_barrier();         // everybody's has, and nobody still reads the other buffer
        start_copy(a[turn ^ 1], A, first_k + BK, K);
        start_copy(b[turn ^ 1], B, first_k + BK, K);
        unrolled<2 * 6 * 8>([&](auto mfma) {
            const int i = mfma % 6, j = mfma / 6 % 8, k = mfma / 48 * 32;
            Mfma::multiply(Mfma::load_a(a[turn], wave_row + 16 * i, k),
                           Mfma::load_b(b[turn], wave_col + 16 * j, k), sums[i][j]);
        });
    }

    unrolled<6 * 8>([&](auto piece) {
        const int i = piece % 6, j = piece / 6;
        for (int e = 0; e < Mfma::Outputs; ++e)
            C[(16 * i + Mfma::row(e)) * N + 16 * j + Mfma::col(e)] = sums[i][j][e];
    });
}
