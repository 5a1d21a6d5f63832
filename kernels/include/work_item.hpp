// One workgroup's job: a tile of one GEMM's output, and the stretch of K to sum over.
#pragma once
#include "groups.hpp"
#include "tile_order.hpp"
#include "traits.hpp"

template <class Config> struct WorkItem {
    using Problem = Group<typename Config::Input>;

    const Problem& problem;
    int row, col;     // the tile's first element
    int first_k, k;   // where its stretch of K starts, and how long that is
    int tile, tiles;  // which of the problem's tiles it is
    int slice;        // and which of split-K's slices

    __device__ static int count(const Problem& problem) {
        return ceil_div(problem.m, Config::BM) * ceil_div(problem.n, Config::BN) * Config::SplitK;
    }

    __device__ WorkItem(const Problem& problem, unsigned index) : problem(problem) {
        const int rows = ceil_div(problem.m, Config::BM), cols = ceil_div(problem.n, Config::BN);
        tiles = rows * cols;
        slice = Config::SplitK > 1 ? index / tiles : 0;
        tile = index - slice * tiles;

        const Tile place = tile_at<Config::Order>(tile, rows, cols, Config::Strip);
        row = place.row * Config::BM;
        col = place.col * Config::BN;

        first_k = 0;
        k = problem.k;
        if (Config::SplitK > 1) {  // in whole steps, so the last slices may be short or empty
            const int64 steps = ceil_div(ceil_div(k, Config::BK), Config::SplitK);
            const int64 share = steps * Config::BK;
            first_k = slice * share < k ? slice * share : k;
            k = share < k - first_k ? share : k - first_k;
        }
    }
};
