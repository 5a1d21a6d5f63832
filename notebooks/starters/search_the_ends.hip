#include <hip/hip_runtime.h>

// ends[g] is the number of tiles in groups 0 to g together. Groups may be empty.
// Each thread takes one tile, and finds its group and its number within that group.
__global__ void locate(const int* ends, int group_count, int tile_count, int* group, int* inside) {
    const int tile = blockIdx.x * blockDim.x + threadIdx.x;
    if (tile >= tile_count) return;

    // This finds the first group that ends after the tile. Do so by halving (about 6 lines).
    int low = 0;
    while (ends[low] <= tile) ++low;

    group[tile] = low;
    inside[tile] = tile - (low > 0 ? ends[low - 1] : 0);
}
