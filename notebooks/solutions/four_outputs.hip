#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

// A is M×K, B is stored N×K and C is M×N. M and N are even.
// A workgroup of 256 threads owns 32×32 of C, and a thread owns the 2×2 square at (row, col).
__global__ void four_outputs(const half* A, const half* B, half* C, int M, int N, int K) {
    const int tiles_m = (M + 31) / 32;
    const int row = blockIdx.x % tiles_m * 32 + threadIdx.x / 16 * 2;
    const int col = blockIdx.x / tiles_m * 32 + threadIdx.x % 16 * 2;
    if (row >= M || col >= N) return;

    // Four loads feed four multiply-adds: each value is used twice while it is in a register.
    float sums[2][2] = {};
    for (int k = 0; k < K; ++k) {
        float a[2], b[2];
        for (int i = 0; i < 2; ++i) a[i] = __half2float(A[(row + i) * K + k]);
        for (int j = 0; j < 2; ++j) b[j] = __half2float(B[(col + j) * K + k]);
        for (int i = 0; i < 2; ++i)
            for (int j = 0; j < 2; ++j) sums[i][j] += a[i] * b[j];
    }
    for (int i = 0; i < 2; ++i)
        for (int j = 0; j < 2; ++j) C[(row + i) * N + col + j] = __float2half(sums[i][j]);
}
