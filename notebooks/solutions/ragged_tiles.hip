#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

// A is M×K, B is stored N×K and C is M×N. A workgroup of 256 threads owns 16×16 of C.
__global__ __launch_bounds__(256)
void ragged_tiles(const half* A, const half* B, half* C, int M, int N, int K) {
    __shared__ half a_tile[16][16], b_tile[16][16];
    const int tiles_m = (M + 15) / 16;
    const int tile_row = blockIdx.x % tiles_m * 16, tile_col = blockIdx.x / tiles_m * 16;
    const int y = threadIdx.x / 16, x = threadIdx.x % 16;
    const half zero = __float2half(0);

    float sum = 0;
    for (int first_k = 0; first_k < K; first_k += 16) {
        const int k = first_k + x;
        a_tile[y][x] = tile_row + y < M && k < K ? A[(tile_row + y) * K + k] : zero;
        b_tile[y][x] = tile_col + y < N && k < K ? B[(tile_col + y) * K + k] : zero;
        __syncthreads();  // nobody reads the tiles until everybody has written their part
        for (int i = 0; i < 16; ++i) sum = fmaf(a_tile[y][i], b_tile[x][i], sum);
        __syncthreads();  // nobody overwrites the tiles until everybody has read them
    }
    if (tile_row + y >= M || tile_col + x >= N) return;  // the others no longer need this thread
    C[(tile_row + y) * N + tile_col + x] = __float2half(sum);
}
