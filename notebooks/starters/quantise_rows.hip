#include <hip/hip_runtime.h>
#include <hip/hip_fp8.h>

using Fp8 = __hip_fp8_e4m3_fnuz;  // MI300X's fp8: Fp8(x) rounds a float to it

// x and q are M×K. Afterwards x[row, k] ≈ q[row, k] * scales[row], and the element of each row that
// is largest in size has become ±240. A row of zeros gets a scale of 1.
// Launched with one wave for each row.
__global__ void quantise_rows(const float* x, Fp8* q, float* scales, int K) {
    const int row = blockIdx.x, lane = threadIdx.x;
    // Your code here (about 8 lines).
}
