#include <hip/hip_runtime.h>

struct Tile {
    int row, col;  // counted in tiles
};

// Which of the rows × cols tiles does workgroup `index` take? It runs on XCD index % 8.
__device__ Tile tile_of(int index, int rows, int cols) {
    return {index % rows, index / rows};
}
