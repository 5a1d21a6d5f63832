#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

// y = A·x, where A is M×K. One thread for each row, in workgroups of 64.
__global__ void matrix_times_vector(const half* A, const half* x, half* y, int M, int K) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= M) return;

    // Change these three lines.
    half sum = __float2half(0);
    for (int k = 0; k < K; ++k) sum = sum + A[row * K + k] * x[k];
    y[row] = sum;
}
