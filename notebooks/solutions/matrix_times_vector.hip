#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

// y = A·x, where A is M×K. One thread for each row, in workgroups of 64.
__global__ void matrix_times_vector(const half* A, const half* x, half* y, int M, int K) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= M) return;

    // A float holds the product of two halves exactly, so only the sums and the result round.
    float sum = 0;
    for (int k = 0; k < K; ++k) sum += __half2float(A[row * K + k]) * __half2float(x[k]);
    y[row] = __float2half(sum);
}
