#include "groups.hpp"

// One workgroup of 256 threads for each 16×16 tile of each group. B is stored N×K.
__global__ void grouped_naive(const Group<half>* groups, int group_count) {
    const Group<half> g = groups[find_group(groups, group_count, blockIdx.x)];
    const int tile = blockIdx.x - g.first_tile;

    const int tiles_m = ceil_div(g.m, 16);
    const int row = tile % tiles_m * 16 + threadIdx.x / 16;
    const int col = tile / tiles_m * 16 + threadIdx.x % 16;
    if (row >= g.m || col >= g.n) return;

    float sum = 0;
    for (int k = 0; k < g.k; ++k)
        sum += __half2float(g.a[row * g.lda + k]) * __half2float(g.b[col * g.ldb + k]);
    g.e[row * g.lde + col] = __float2half(sum);
}
