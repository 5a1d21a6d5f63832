#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include "mma.hpp"

using Mfma = Mma<half, 16, 16, 16>;

struct Rows {  // lets a wave load its fragments straight from global memory
    const half* data;
    int K;
    __device__ const half* at(int row, int k) const { return &data[row * K + k]; }
};

// One wave for each 16×16 tile of C and each slice of K. All sizes are multiples of 16.
// `partials` has an M×N matrix for each slice, and C is their sum.
__global__ void split_k(const half* A, const half* B, float* partials, int M, int N, int K) {
    const int row = blockIdx.y * 16, col = blockIdx.x * 16;
    const int slice = blockIdx.z, slices = gridDim.z;

    const int steps = K / 16, share = (steps + slices - 1) / slices * 16;
    const int first_k = slice * share, end_k = min(K, first_k + share);

    Mfma::C sums = {};
    for (int k = first_k; k < end_k; k += 16)
        Mfma::multiply(Mfma::load_a(Rows{A, K}, row, k), Mfma::load_b(Rows{B, K}, col, k), sums);

    float* corner = partials + (slice * M + row) * N + col;
    for (int e = 0; e < Mfma::Outputs; ++e) corner[Mfma::row(e) * N + Mfma::col(e)] = sums[e];
}
