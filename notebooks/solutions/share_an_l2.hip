#include <hip/hip_runtime.h>

struct Tile {
    int row, col;  // counted in tiles
};

// Which of the rows × cols tiles does workgroup `index` take? It runs on XCD index % 8.
__device__ Tile tile_of(int index, int rows, int cols) {
    // Each XCD gets an unbroken run of indices. The first count % 8 runs are one longer.
    const int count = rows * cols, xcd = index % 8;
    index = xcd * (count / 8) + min(xcd, count % 8) + index / 8;

    // A run goes down the columns of a strip 4 tiles high, and so forms a block.
    const int top = index / (4 * cols) * 4, inside = index - top * cols;
    const int height = min(4, rows - top);
    return {top + inside % height, inside / height};
}
