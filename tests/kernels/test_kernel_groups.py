"""The two ways to find a tile's group agree with a plain running total."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import gemm_tutorial as gt

SOURCE = """
#include "groups.hpp"
struct Entry { int tiles, first_tile; };
__global__ void locate(const Entry* groups, int count, int* found) {
    GroupCursor cursor;
    const auto tiles = [](const Entry& entry) { return entry.tiles; };
    for (int tile = blockIdx.x; cursor.seek(groups, count, tile, tiles); tile += gridDim.x) {
        if (threadIdx.x != blockDim.x - 1) continue;
        found[3 * tile] = cursor.group;
        found[3 * tile + 1] = cursor.first_tile;
        found[3 * tile + 2] = find_group(groups, count, tile);
    }
}
"""
runs = st.tuples(st.sampled_from([0, 0, 1, 3]), st.sampled_from([1, 2, 31, 63, 64, 65]))
tables = st.lists(runs, max_size=4).map(lambda parts: [n for n, run in parts for _ in range(run)])


@pytest.fixture(scope="module")
def locate():
    return gt.compile(SOURCE, device="sim:mi300x")


def launch(locate, counts, workgroups):
    starts = np.cumsum([0, *counts])
    found = np.full((starts[-1], 3), -1, np.int32)
    table = list(zip(counts, starts[:-1].tolist(), strict=True))
    report = locate.launch(workgroups, 128, table, len(table), found)
    group = np.repeat(np.arange(len(counts)), np.array(counts, int))
    np.testing.assert_array_equal(found.T, [group, starts[group], group])
    return report


@settings(max_examples=20, deadline=None, derandomize=True)
@given(tables, st.sampled_from([3, 64, 200]))
@example([0] * 128 + [2] + [0] * 64, 1)
@example([1] * 64, 1)
def test_the_walk_and_the_search_find_each_tiles_group(locate, counts, workgroups):
    launch(locate, counts, workgroups)


def test_the_walk_passes_many_groups_with_each_load(locate):
    report = launch(locate, [0] * 4000 + [1], 1)
    loads = sum(each.counts.instructions for each in report.instructions if "load" in each.mnemonic)
    assert loads < 2 * 100  # two waves
