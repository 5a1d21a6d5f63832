#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#include "mma.hpp"

using Mfma = Mma<half, 32, 32, 8>;

// load_a and load_b take anything that has at(row, k), so they can read global memory too.
struct Matrix {
    const half* data;
    int K;
    __device__ const half* at(unsigned row, unsigned k) const { return &data[row * K + k]; }
};

// A workgroup is one wave, and owns 64×96 of C. M, N and K are multiples of 64, 96 and 8.
__global__ __launch_bounds__(64)
void reuse_fragments(const half* A, const half* B, half* C, int M, int N, int K) {
    const int tile_row = blockIdx.x % (M / 64) * 64, tile_col = blockIdx.x / (M / 64) * 96;
    const Matrix a_matrix{A, K}, b_matrix{B, K};

    Mfma::C sums[2][3] = {};
    for (int k = 0; k < K; k += Mfma::K) {
        Mfma::A a[2];
        Mfma::B b[3];
        for (int i = 0; i < 2; ++i) a[i] = Mfma::load_a(a_matrix, tile_row + i * 32, k);
        for (int j = 0; j < 3; ++j) b[j] = Mfma::load_b(b_matrix, tile_col + j * 32, k);
        for (int i = 0; i < 2; ++i)
            for (int j = 0; j < 3; ++j) Mfma::multiply(a[i], b[j], sums[i][j]);
    }

    for (int i = 0; i < 2; ++i) {
        for (int j = 0; j < 3; ++j) {
            half* corner = C + (tile_row + i * 32) * N + tile_col + j * 32;
            for (int e = 0; e < Mfma::Outputs; ++e)
                corner[Mfma::row(e) * N + Mfma::col(e)] = __float2half(sums[i][j][e]);
        }
    }
}
