#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

// A is M×K, B is stored K×N and C is M×N. A workgroup of 1024 threads owns 32×32 of C.
__global__ void coalesce(const half* A, const half* B, half* C, int M, int N, int K) {
    const int tiles_m = (M + 31) / 32;
    const int row = blockIdx.x % tiles_m * 32 + threadIdx.x / 32;
    const int col = blockIdx.x / tiles_m * 32 + threadIdx.x % 32;  // neighbours in B and in C
    if (row >= M || col >= N) return;

    float sum = 0;
    for (int k = 0; k < K; ++k) sum += __half2float(A[row * K + k]) * __half2float(B[k * N + col]);
    C[row * N + col] = __float2half(sum);
}
