#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

// A is M×K, B is stored N×K and C is M×N. M and N are even.
// A workgroup of 256 threads owns 32×32 of C, and a thread owns the 2×2 square at (row, col).
__global__ void four_outputs(const half* A, const half* B, half* C, int M, int N, int K) {
    const int tiles_m = (M + 31) / 32;
    const int row = blockIdx.x % tiles_m * 32 + threadIdx.x / 16 * 2;
    const int col = blockIdx.x / tiles_m * 32 + threadIdx.x % 16 * 2;
    if (row >= M || col >= N) return;

    // This goes along K four times. Go along it once (about 10 lines).
    for (int i = 0; i < 2; ++i) {
        for (int j = 0; j < 2; ++j) {
            float sum = 0;
            for (int k = 0; k < K; ++k)
                sum += __half2float(A[(row + i) * K + k]) * __half2float(B[(col + j) * K + k]);
            C[(row + i) * N + col + j] = __float2half(sum);
        }
    }
}
