// The tuned GEMM for NVIDIA's Hopper (H100, H200): E = op(A·B, D0, ...), in fp16 or bf16.
// One persistent workgroup on each SM. Its first warpgroup loads, and the others multiply.
//
// T gives: Input and Op; the tile, BM (64 or 128) by BN (64 to 256, in 16s); KInA and KInB, whether
// K is contiguous in A and in B; and Cluster, 2 for workgroups that share loads in pairs, else 1.
#include "port/hopper/consumer.hpp"
#include "port/hopper/producer.hpp"

template <class T> __device__ __forceinline__ void run(const Schedule<T>& schedule) {
    using S = Sizes<T>;
    if (threadIdx.x < S::Slots) Ring<T>{int(threadIdx.x)}.start_barriers();
    const Work first = schedule.work(0);
    __syncthreads();                         // nobody uses a barrier before it is set up,
    if (T::Cluster == 2) cluster_barrier();  // here or in the other workgroup

    // Three warpgroups start with 168 registers a thread. The producer hands most of its own over.
    const int warp = uniform(threadIdx.x / 32);
    if (warp < 4) {
        if (S::Consumers == 2) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (warp == 0 && elected()) produce(schedule, first);
        __syncwarp();
    } else {
        if (S::Consumers == 2) asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        consume<T>(warp - 4);
    }
    if (T::Cluster == 2) cluster_barrier();  // the other workgroup may still release slots here
}

template <class T> struct Plain {
    Maps<T> maps;
    Shape shape;
    int tile_count;
};

template <class T>
__global__ void __launch_bounds__(Sizes<T>::Threads, 1)
hopper_gemm(const __grid_constant__ Plain<T> problem) {
    if (threadIdx.x == 32) {
        prefetch(problem.maps[MatrixA]);
        prefetch(problem.maps[MatrixB]);
    }
    run<T>({&problem.maps, &problem.shape, 1, problem.tile_count});
}

template <class T>
__global__ void __launch_bounds__(Sizes<T>::Threads, 1)
hopper_grouped(const Maps<T>* maps, const Shape* __restrict__ shapes, int group_count,
               int tile_count) {
    const Schedule<T> schedule{maps, shapes, group_count, tile_count};
    // Bring the table into L1 all at once, or a binary search would miss time after time. The
    // vote is there only to give the loads a use.
    __syncthreads_or(shapes[min(2 * int(threadIdx.x), group_count - 1)].m);
    // Each thread looks ahead to another round. Neighbouring rounds go to different warps.
    const int warps = blockDim.x / 32;
    for (int round = threadIdx.x / 32 + threadIdx.x % 32 * warps;; round += blockDim.x) {
        const Work work = schedule.work(round);
        if (work.steps == 0) break;
        for (int matrix = 0; matrix < FirstD + T::Op::DCount; ++matrix) refresh(work.maps[matrix]);
    }
    run(schedule);
}
