// Many GEMMs in one launch. Their tiles are numbered in one sequence, group after group.
#pragma once
#include "operations.hpp"
#include "port/votes.hpp"
#include "types.hpp"

// One GEMM: E = op(A·B, D0, D1, ...). Strides are in elements. E and the Ds are M×N, row-major.
template <class Input> struct Group {
    const Input* a;
    const Input* b;
    const Output<Input>* d[MostDs];
    Output<Input>* e;
    int64 lda, ldb, ldd[MostDs], lde;
    int m, n, k;
    int first_tile;  // how many tiles the groups before this one have; set by the host
};

// The last group that starts at or before `tile`. An empty group starts where the next one does,
// so it is never the answer.
template <class G> __device__ int find_group(const G* groups, int count, int tile) {
    int low = 0, high = count;  // the answer is in [low, high)
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        if (groups[middle].first_tile <= tile) low = middle;
        else high = middle;
    }
    return low;
}

// Walks forward through the groups with a running total of their tiles. It reads only their
// shapes, so the host need not know those: an earlier kernel may have written them.
// Each lane looks at one group, since a wait for memory at every group would add up.
struct GroupCursor {
    int group, first_tile;  // what `seek` found
    int base = -Voters;     // lane 0's group
    int end = 0;            // the first tile after this lane's group

    // Moves on to the group that holds `tile`. False when the groups have run out.
    template <class G, class TileCount>
    __device__ bool seek(const G* groups, int count, int tile, TileCount tiles_in) {
        while (from_lane(end, Voters - 1) <= tile) {  // it lies past every group in view
            base += Voters;
            if (base >= count) return false;
            const int mine = base + threadIdx.x % Voters;
            const int tiles = mine < count ? tiles_in(groups[mine]) : 0;
            end = from_lane(end, Voters - 1) + running_total(tiles);
        }
        const int passed = count_votes(end <= tile);
        group = base + passed;
        first_tile = from_lane(end, passed) - tiles_in(groups[group]);
        return true;
    }
};
