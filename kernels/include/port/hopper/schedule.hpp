// Which tiles a persistent workgroup takes. The search for the group and the order of its tiles
// are the ones that the AMD kernels use. A plain GEMM is a table of one group.
#pragma once
#include "bulk_copy.hpp"
#include "groups.hpp"
#include "tile_order.hpp"

constexpr int BK = BoxWidth;
constexpr int StripHeight = 16;  // 132 tiles of 128×256 then cover a square of C

// A group is split over two tables, so that a search reads 16 bytes a group and not 656.
struct alignas(16) Shape {
    int m, n, k;
    int first_tile;  // each group's count is rounded up to whole clusters
};
enum Matrix { MatrixA, MatrixB, MatrixE, FirstD };
template <class T> using Maps = TensorMap[FirstD + T::Op::DCount];

// All that the warps need to know about one tile.
struct alignas(16) Work {
    const TensorMap* maps;
    int row, col;  // of the tile's corner, in elements
    int rows;      // how many lie inside the matrix
    int steps;     // along K; 0 when the tiles have run out
    bool shares_a, shares_b;  // with the other workgroup of the cluster
};

template <class T> struct Schedule {
    const Maps<T>* maps;
    const Shape* shapes;
    int group_count, tile_count;

    // The host puts groups with long K first. Dealing tiles there and back again then keeps the
    // workgroups' totals close. A cluster always gets two neighbours from one group.
    __device__ Work work(int round) const {
        const unsigned mirrored = (gridDim.x - 1 - blockIdx.x) ^ (T::Cluster - 1);
        const int64 index = int64(round) * gridDim.x + (round % 2 ? mirrored : blockIdx.x);
        if (index >= tile_count) return {};

        const int group = find_group(shapes, group_count, index);
        const Shape shape = shapes[group];
        const int rows = ceil_div(shape.m, T::BM), cols = ceil_div(shape.n, T::BN);
        const int mine = index - shape.first_tile, last = rows * cols - 1;
        // The odd one out copies its partner's loads, and has no rows to compute.
        const Tile tile = tile_in_strips(min(mine, last), rows, cols, StripHeight);
        const Tile partner = tile_in_strips(min(mine ^ 1, last), rows, cols, StripHeight);
        return {maps[group],
                tile.row * T::BM,
                tile.col * T::BN,
                mine <= last ? shape.m - tile.row * T::BM : 0,
                ceil_div(shape.k, BK),
                T::Cluster == 2 && tile.row == partner.row,
                T::Cluster == 2 && tile.col == partner.col};
    }
};
