#include <hip/hip_runtime.h>

// y[i] = a * x[i] + y[i], for every i below n.
// Launched with workgroups of 128 threads, and just enough workgroups to cover n.
__global__ void scale_and_add(float a, const float* x, float* y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}
