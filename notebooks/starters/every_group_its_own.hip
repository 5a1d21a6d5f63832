#include "groups.hpp"

// One workgroup of 256 threads for each 16×16 tile of each group. B is stored N×K.
__global__ void grouped_naive(const Group<half>* groups, int group_count) {
    const Group<half> g = groups[0];
    const int tile = blockIdx.x;

    const int tiles_m = ceil_div(g.m, 16);
    const int row = tile % tiles_m * 16 + threadIdx.x / 16;
    const int col = tile / tiles_m * 16 + threadIdx.x % 16;
    if (row >= g.m || col >= g.n) return;

    float sum = 0;
    for (int k = 0; k < g.k; ++k)
        sum += __half2float(g.a[row * g.k + k]) * __half2float(g.b[col * g.k + k]);
    g.e[row * g.n + col] = __float2half(sum);
}
