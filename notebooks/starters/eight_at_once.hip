#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

// Sixteen bytes, aligned so that one instruction can load them all.
struct alignas(16) Eight {
    half values[8];
};

// A is M×K, B is stored N×K and C is M×N. K is a multiple of 8.
// A workgroup of 256 threads owns 16×16 of C.
__global__ void eight_at_once(const half* A, const half* B, half* C, int M, int N, int K) {
    const int tiles_m = (M + 15) / 16;
    const int row = blockIdx.x % tiles_m * 16 + threadIdx.x / 16;
    const int col = blockIdx.x / tiles_m * 16 + threadIdx.x % 16;
    if (row >= M || col >= N) return;

    // Change this loop (about 5 lines).
    float sum = 0;
    for (int k = 0; k < K; ++k) sum += __half2float(A[row * K + k]) * __half2float(B[col * K + k]);
    C[row * N + col] = __float2half(sum);
}
