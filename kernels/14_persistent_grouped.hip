// Persistent grouped GEMM MultiD: the same work as the grouped kernel, by workgroups that stay on
// the chip and take tile after tile.
//
//   The grid can be any size. The best is as many workgroups as fit on the chip at once.
//   The kernel counts the tiles itself, so the host need not know any group's shape.
#include "gemm.hpp"

template <class Config>
__global__ __launch_bounds__(Threads<Config>, MinWavesPerSimd<Config>)
void persistent_grouped(const Group<InputOf<Config>>* __restrict__ groups, int group_count,
                        SumOf<Config>* partials, unsigned* arrivals) {
    Lds<Config>& lds = workgroup_memory<Lds<Config>>();
    const SplitK<Config> split_k{partials, arrivals};
    groups = unchanging(groups);

    const auto tiles = [](const auto& group) { return WorkItem<Config>::count(group); };
    GroupCursor cursor;
    for (int item = blockIdx.x; cursor.seek(groups, group_count, item, tiles); item += gridDim.x) {
        const WorkItem<Config> work(groups[cursor.group], item - cursor.first_tile);
        WaveTile<Config> wave;
        main_loop(work, wave, lds.buffers);
        if (split_k.finish(work, cursor.first_tile, wave, lds.last_slice))
            epilogue(work, wave, lds.epilogue);

        lds_barrier();  // everybody is done with this tile's LDS before the next one fills it
    }
}
