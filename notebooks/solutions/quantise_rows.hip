#include <hip/hip_runtime.h>
#include <hip/hip_fp8.h>

using Fp8 = __hip_fp8_e4m3_fnuz;  // MI300X's fp8: Fp8(x) rounds a float to it

// x and q are M×K. Afterwards x[row, k] ≈ q[row, k] * scales[row], and the element of each row that
// is largest in size has become ±240. A row of zeros gets a scale of 1.
// Launched with one wave for each row.
__global__ void quantise_rows(const float* x, Fp8* q, float* scales, int K) {
    const int row = blockIdx.x, lane = threadIdx.x;
    float largest = 0;
    for (int k = lane; k < K; k += 64) largest = fmaxf(largest, fabsf(x[row * K + k]));
    for (int apart = 1; apart < 64; apart *= 2)  // after six swaps, every lane has seen all 64
        largest = fmaxf(largest, __shfl_xor(largest, apart));

    const float scale = largest > 0 ? largest / 240 : 1;
    if (lane == 0) scales[row] = scale;
    for (int k = lane; k < K; k += 64) q[row * K + k] = Fp8(x[row * K + k] / scale);
}
