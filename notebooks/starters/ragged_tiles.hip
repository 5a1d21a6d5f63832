#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

// A is M×K, B is stored N×K and C is M×N. A workgroup of 256 threads owns 16×16 of C.
__global__ __launch_bounds__(256)
void ragged_tiles(const half* A, const half* B, half* C, int M, int N, int K) {
    __shared__ half a_tile[16][16], b_tile[16][16];
    const int tiles_m = (M + 15) / 16;
    const int tile_row = blockIdx.x % tiles_m * 16, tile_col = blockIdx.x / tiles_m * 16;
    const int y = threadIdx.x / 16, x = threadIdx.x % 16;
    if (tile_row + y >= M || tile_col + x >= N) return;  // as in the naive kernel

    float sum = 0;
    for (int first_k = 0; first_k < K; first_k += 16) {
        const int k = first_k + x;
        a_tile[y][x] = A[(tile_row + y) * K + k];
        b_tile[y][x] = B[(tile_col + y) * K + k];
        __syncthreads();  // nobody reads the tiles until everybody has written their part
        for (int i = 0; i < 16; ++i) sum = fmaf(a_tile[y][i], b_tile[x][i], sum);
        __syncthreads();  // nobody overwrites the tiles until everybody has read them
    }
    C[(tile_row + y) * N + tile_col + x] = __float2half(sum);
}
