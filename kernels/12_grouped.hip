// Grouped GEMM MultiD: one launch computes E = op(A·B, D0, D1, ...) for many groups, each with its
// own sizes and strides. All their tiles share the chip, so small groups fill it together.
//
//   The grid has one workgroup for each tile of each group.
//   The host numbers the tiles, and notes in each group where its own start.
#include "gemm.hpp"

template <class Config>
__global__ __launch_bounds__(Threads<Config>, MinWavesPerSimd<Config>)
void grouped(const Group<InputOf<Config>>* __restrict__ groups, int group_count,
             SumOf<Config>* partials, unsigned* arrivals) {
    Lds<Config>& lds = workgroup_memory<Lds<Config>>();
    const SplitK<Config> split_k{partials, arrivals};
    groups = unchanging(groups);

    const int item = blockIdx.x;
    const auto& group = groups[find_group(groups, group_count, item)];

    const WorkItem<Config> work(group, item - group.first_tile);
    WaveTile<Config> wave;
    main_loop(work, wave, lds.buffers);
    if (split_k.finish(work, group.first_tile, wave, lds.last_slice))
        epilogue(work, wave, lds.epilogue);
}
