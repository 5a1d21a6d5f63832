#include <hip/hip_runtime.h>

// Transposes an M×N matrix, one 32×32 tile for each workgroup of 32×8 threads.
// Going through LDS lets both the global reads and the global writes run along rows.
__global__ void transpose(const float* in, float* out, int M, int N) {
    __shared__ float tile[32][32];
    const int top = blockIdx.y * 32, left = blockIdx.x * 32, x = threadIdx.x;

    for (int y = threadIdx.y; y < 32; y += 8)
        if (top + y < M && left + x < N) tile[y][x] = in[(top + y) * N + left + x];
    __syncthreads();  // threads are about to read what other threads wrote
    for (int y = threadIdx.y; y < 32; y += 8)
        if (left + y < N && top + x < M) out[(left + y) * M + top + x] = tile[x][y];
}
