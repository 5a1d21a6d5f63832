#include "gemm.hpp"

struct Small : DefaultConfig {
    static constexpr int BM = 32, BN = 32, BK = 32;
};

// A persistent grouped GEMM, made of the template's parts. It is launched as four workgroups.
__global__ __launch_bounds__(256) void persistent(const Group<half>* groups, int group_count) {
    Lds<Small>& lds = workgroup_memory<Lds<Small>>();
    groups = unchanging(groups);
    const auto tiles = [](const auto& group) { return WorkItem<Small>::count(group); };

    GroupCursor cursor;  // it starts at group 0
    for (int item = blockIdx.x;; item += gridDim.x) {
        if (!cursor.seek(groups, group_count, item, tiles)) return;
        const WorkItem<Small> work(groups[cursor.group], item - cursor.first_tile);
        WaveTile<Small> wave;  // its sums start at zero
        main_loop(work, wave, lds.buffers);
        epilogue(work, wave, lds.epilogue);
        lds_barrier();  // everybody is done with this tile's LDS before the next one fills it
    }
}
