#include "lds_layouts.hpp"
#include "mma.hpp"
#include "port.hpp"

// A workgroup of 256 threads owns 64×64 of C, and each wave 32×32.
// M and N may be anything. K is a multiple of 8, so a chunk is all inside its row or all outside.
using Tile64 = LdsTile<half, 64, 64, LdsLayout::Xor>;
using Mfma = Mma<half, 32, 32, 16>;

// A row-major matrix of less than 2 GiB, seen through a window. Change only this struct.
struct Matrix {
    Window window;
    int cols;
    __device__ Matrix(const half* data, int rows, int cols)
        : window(data, rows * cols * sizeof(half)), cols(cols) {}  // the window's size, in bytes

    __device__ unsigned offset(int row, int col) const {
        const unsigned inside = (row * cols + col) * sizeof(half);
        return col < cols ? inside : 0x80000000;  // past the end of any window
    }
};

__global__ __launch_bounds__(256)
void ragged_edges(const half* A, const half* B, half* C, int M, int N, int K) {
    __shared__ Tile64 a_tile, b_tile;
    const Matrix a(A, M, K), b(B, N, K), c(C, M, N);
    const int tiles_m = ceil_div(M, 64);
    const int tile_row = blockIdx.x % tiles_m * 64, tile_col = blockIdx.x / tiles_m * 64;
    const int wave_row = threadIdx.x / 64 % 2 * 32, wave_col = threadIdx.x / 128 * 32;

    Mfma::C sums = {};
    for (int first_k = 0; first_k < K; first_k += 64) {
        for (int i = 0; i < 2; ++i) {
            const int row = i * 32 + threadIdx.x / 8, k = threadIdx.x % 8 * 8;
            a_tile.store(row, k, a.window.load<16>(a.offset(tile_row + row, first_k + k)));
            b_tile.store(row, k, b.window.load<16>(b.offset(tile_col + row, first_k + k)));
        }
        __syncthreads();  // nobody reads the tiles until everybody has written their part
        for (int k = 0; k < 64; k += Mfma::K)
            Mfma::multiply(Mfma::load_a(a_tile, wave_row, k), Mfma::load_b(b_tile, wave_col, k), sums);
        __syncthreads();  // nobody overwrites the tiles until everybody has read them
    }

    for (int e = 0; e < Mfma::Outputs; ++e) {
        const int row = tile_row + wave_row + Mfma::row(e), col = tile_col + wave_col + Mfma::col(e);
        c.window.store(c.offset(row, col), bits_as<Bits<2>>(__float2half(sums[e])));
    }
}
