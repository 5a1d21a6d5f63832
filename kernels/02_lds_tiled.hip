// LDS tiling: a workgroup loads each piece of A and B once, and all its threads share it.
//
//   A is M×K and B is stored N×K, so both run along K. C is M×N. Any sizes will do.
//   A workgroup owns a 64×64 tile of C, and a thread owns 4×4 elements of it, 16 apart.
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

constexpr int BM = 64, BN = 64, BK = 16;  // the workgroup's tile, and its step along K
constexpr int TM = 4, TN = 4;             // a thread's share of the tile
constexpr int ThreadsM = BM / TM, ThreadsN = BN / TN;
constexpr int Threads = ThreadsM * ThreadsN;

// Copies Rows×BK elements, starting at (first_row, first_k), from a matrix that is rows×K.
template <int Rows>
__device__ void copy_to_lds(half (&tile)[Rows][BK], const half* matrix, int rows, int K,
                            int first_row, int first_k) {
    for (int pass = 0; pass < Rows * BK / Threads; ++pass) {
        const int row = (pass * Threads + threadIdx.x) / BK;
        const int k = (pass * Threads + threadIdx.x) % BK;
        // Past the matrix's edge we store zeros, which add nothing to the sums.
        half value = __float2half(0);
        if (first_row + row < rows && first_k + k < K)
            value = matrix[size_t(first_row + row) * K + first_k + k];
        tile[row][k] = value;
    }
}

__global__ __launch_bounds__(Threads)
void lds_tiled(const half* A, const half* B, half* C, int M, int N, int K) {
    __shared__ half a_tile[BM][BK];
    __shared__ half b_tile[BN][BK];

    // Workgroups go down the first column of tiles, then down the next.
    const int tiles_m = (M + BM - 1) / BM;
    const int tile_row = blockIdx.x % tiles_m * BM;
    const int tile_col = blockIdx.x / tiles_m * BN;

    // Neighbouring threads take neighbouring columns.
    const int thread_row = threadIdx.x / ThreadsN;
    const int thread_col = threadIdx.x % ThreadsN;

    float sums[TM][TN] = {};
    for (int first_k = 0; first_k < K; first_k += BK) {
        copy_to_lds(a_tile, A, M, K, tile_row, first_k);
        copy_to_lds(b_tile, B, N, K, tile_col, first_k);
        __syncthreads();  // nobody reads the tiles until everybody has written their part

        for (int k = 0; k < BK; ++k) {
            // Eight values read from LDS feed sixteen multiplications.
            float a[TM], b[TN];
            for (int i = 0; i < TM; ++i) a[i] = __half2float(a_tile[thread_row + i * ThreadsM][k]);
            for (int j = 0; j < TN; ++j) b[j] = __half2float(b_tile[thread_col + j * ThreadsN][k]);
            for (int i = 0; i < TM; ++i)
                for (int j = 0; j < TN; ++j) sums[i][j] += a[i] * b[j];
        }
        __syncthreads();  // nobody overwrites the tiles until everybody has read them
    }

    for (int i = 0; i < TM; ++i) {
        for (int j = 0; j < TN; ++j) {
            const int row = tile_row + thread_row + i * ThreadsM;
            const int col = tile_col + thread_col + j * ThreadsN;
            if (row < M && col < N) C[size_t(row) * N + col] = __float2half(sums[i][j]);
        }
    }
}
