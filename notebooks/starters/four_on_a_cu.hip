#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

// A workgroup of 256 threads owns 64×64 of C, and a thread 4×4 of it.
// M and N are multiples of 64, and K of 128.
constexpr int BK = 128;

__global__ __launch_bounds__(256)
void four_on_a_cu(const half* A, const half* B, half* C, int M, int N, int K) {
    __shared__ float a_tile[64][BK], b_tile[64][BK];
    const int tile_row = blockIdx.x % (M / 64) * 64, tile_col = blockIdx.x / (M / 64) * 64;
    const int y = threadIdx.x / 16, x = threadIdx.x % 16;

    float sums[4][4] = {};
    for (int first_k = 0; first_k < K; first_k += BK) {
#pragma unroll 1
        for (int i = threadIdx.x; i < 64 * BK; i += 256) {
            a_tile[i / BK][i % BK] = A[(tile_row + i / BK) * K + first_k + i % BK];
            b_tile[i / BK][i % BK] = B[(tile_col + i / BK) * K + first_k + i % BK];
        }
        __syncthreads();  // nobody reads the tiles until everybody has written their part
#pragma unroll 4
        for (int k = 0; k < BK; ++k)
            for (int i = 0; i < 4; ++i)
                for (int j = 0; j < 4; ++j)
                    sums[i][j] += float(a_tile[y + 16 * i][k]) * float(b_tile[x + 16 * j][k]);
        __syncthreads();  // nobody overwrites the tiles until everybody has read them
    }

    for (int i = 0; i < 4; ++i)
        for (int j = 0; j < 4; ++j)
            C[(tile_row + y + 16 * i) * N + tile_col + x + 16 * j] = __float2half(sums[i][j]);
}
