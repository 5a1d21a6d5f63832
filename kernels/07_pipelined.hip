// The GEMM template. `Config` holds every choice (see traits.hpp), and each is a header of its own.
//
//   A is M×K and B is K×N, each row- or column-major. C is M×N, row-major.
//   lda, ldb and ldc count the elements from one row, or column, to the next.
//   partials and arrivals are split-K's workspace, and unused without it.
#include "gemm.hpp"

template <class Config>
__global__ __launch_bounds__(Threads<Config>, MinWavesPerSimd<Config>)
void pipelined(const InputOf<Config>* A, const InputOf<Config>* B, OutputOf<Config>* C,
               int M, int N, int K, int64 lda, int64 ldb, int64 ldc,
               SumOf<Config>* partials, unsigned* arrivals) {
    static_assert(Config::Op::DCount == 0, "the grouped kernels are the ones that take Ds");
    Lds<Config>& lds = workgroup_memory<Lds<Config>>();
    const SplitK<Config> split_k{partials, arrivals};
    const Group<InputOf<Config>> problem{A, B, {}, C, lda, ldb, {}, ldc, M, N, K, 0};

    for (int item = blockIdx.x; item < WorkItem<Config>::count(problem); item += gridDim.x) {
        const WorkItem<Config> work(problem, item);
        WaveTile<Config> wave;
        main_loop(work, wave, lds.buffers);
        if (split_k.finish(work, 0, wave, lds.last_slice))
            epilogue(work, wave, lds.epilogue);

        if (!Config::Persistent) return;
        lds_barrier();  // everybody is done with this tile's LDS before the next one fills it
    }
}
