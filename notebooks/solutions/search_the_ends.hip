#include <hip/hip_runtime.h>

// ends[g] is the number of tiles in groups 0 to g together. Groups may be empty.
// Each thread takes one tile, and finds its group and its number within that group.
__global__ void locate(const int* ends, int group_count, int tile_count, int* group, int* inside) {
    const int tile = blockIdx.x * blockDim.x + threadIdx.x;
    if (tile >= tile_count) return;

    int low = 0, high = group_count - 1;  // the first group that ends after the tile is among these
    while (low < high) {
        const int middle = (low + high) / 2;
        if (ends[middle] <= tile) low = middle + 1;
        else high = middle;
    }

    group[tile] = low;
    inside[tile] = tile - (low > 0 ? ends[low - 1] : 0);
}
