#include "groups.hpp"
#include "mma.hpp"

using Mfma = Mma<half, 32, 32, 16>;

// To stay short, this kernel skips LDS. Past a matrix's edge it reads the last row again.
struct Rows {
    const half* data;
    int64 stride;
    int count;
    __device__ const half* at(int row, int k) const { return data + min(row, count - 1) * stride + k; }
};

// E = A·B ⊙ D0 ⊙ D1. One wave owns 32×32 of one group's E. K is a multiple of 16.
__global__ __launch_bounds__(64) void multi_d(const Group<half>* groups, int group_count) {
    const Group<half> g = groups[find_group(groups, group_count, blockIdx.x)];
    const int tile = blockIdx.x - g.first_tile, tiles_m = ceil_div(g.m, 32);
    const int top = tile % tiles_m * 32, left = tile / tiles_m * 32;

    const Rows a{g.a, g.lda, g.m}, b{g.b, g.ldb, g.n};
    Mfma::C sums = {};
    for (int k = 0; k < g.k; k += Mfma::K)
        Mfma::multiply(Mfma::load_a(a, top, k), Mfma::load_b(b, left, k), sums);

    for (int i = 0; i < Mfma::Outputs; ++i) {
        const int row = top + Mfma::row(i), col = left + Mfma::col(i);
        if (row >= g.m || col >= g.n) continue;
        const float c = sums[i];
        const float d0 = __half2float(g.d[0][row * g.ldd[0] + col]);
        const float d1 = __half2float(g.d[1][row * g.ldd[1] + col]);
        g.e[row * g.lde + col] = __float2half(c * d0 * d1);
    }
}
