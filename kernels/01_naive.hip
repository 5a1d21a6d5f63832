// Naive GEMM: each thread computes one element of C, straight from global memory.
//
//   A is M×K and B is stored N×K, so both run along K. C is M×N. Any sizes will do.
//   A workgroup owns a 16×16 tile of C, and a thread owns one element of it.
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

constexpr int BM = 16, BN = 16;  // the workgroup's tile
constexpr int Threads = BM * BN;

__global__ __launch_bounds__(Threads)
void naive(const half* A, const half* B, half* C, int M, int N, int K) {
    // Workgroups go down the first column of tiles, then down the next.
    const int tiles_m = (M + BM - 1) / BM;
    const int tile_row = blockIdx.x % tiles_m * BM;
    const int tile_col = blockIdx.x / tiles_m * BN;

    // Neighbouring threads take neighbouring columns.
    const int row = tile_row + threadIdx.x / BN;
    const int col = tile_col + threadIdx.x % BN;

    // Tiles at the edges hang over the matrix, and their spare threads have nothing to do.
    if (row >= M || col >= N) return;

    // Offsets are size_t because a matrix can have more elements than an int can count.
    const half* a_row = A + size_t(row) * K;
    const half* b_col = B + size_t(col) * K;

    // The sum is a float: in half, a long sum would lose its small terms.
    float sum = 0;
    for (int k = 0; k < K; ++k) {
        sum += __half2float(a_row[k]) * __half2float(b_col[k]);
    }

    C[size_t(row) * N + col] = __float2half(sum);
}
