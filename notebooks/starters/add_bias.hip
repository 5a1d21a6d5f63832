#include <hip/hip_runtime.h>

// Adds bias[col] to every element of column col. C is M×N, stored row after row.
// Launched with workgroups of 16×8 threads on a 2-D grid: x runs across the columns, y down the rows.
__global__ void add_bias(float* C, const float* bias, int M, int N) {
    // Your code here (about 3 lines).
}
