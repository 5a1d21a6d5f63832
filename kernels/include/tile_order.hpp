// Which tile of C each workgroup takes. Workgroups that run at the same time should share rows of
// A and columns of B, so that most of their loads hit in L2.
#pragma once
#include "types.hpp"

struct Tile {
    int row, col;  // counted in tiles
};

enum class TileOrder { Plain, Strips, Xcd };

// Goes down each column of a strip that is `height` tiles high, then on to the next strip. Tiles
// with nearby indices then form a block, where the plain order gives one long line.
__device__ inline Tile tile_in_strips(unsigned index, unsigned rows, unsigned cols,
                                      unsigned height) {
    const unsigned top = index / (height * cols) * height;
    const unsigned inside = index - top * cols;
    const unsigned rows_here = min(height, rows - top);  // the last strip may be lower
    return {int(top + inside % rows_here), int(inside / rows_here)};
}

#if defined(__gfx942__) || defined(__gfx950__)
constexpr unsigned Xcds = 8;
#else
constexpr unsigned Xcds = 1;
#endif

// The chip deals workgroups out to its XCDs like cards, and each XCD has an L2 of its own. This
// renumbers `count` workgroups so that each XCD gets one unbroken run of indices.
__device__ inline unsigned xcd_remap(unsigned index, unsigned count) {
    const unsigned xcd = index % Xcds, turn = index / Xcds;
    return xcd * (count / Xcds) + min(xcd, count % Xcds) + turn;
}

template <TileOrder Order>
__device__ Tile tile_at(unsigned index, unsigned rows, unsigned cols, unsigned strip_height) {
    if (Order == TileOrder::Plain) return {int(index % rows), int(index / rows)};
    if (Order == TileOrder::Xcd) index = xcd_remap(index, rows * cols);
    return tile_in_strips(index, rows, cols, strip_height);
}
