// How Hopper's warps wait for each other and for the copy engine, without __syncthreads().
// Places in shared memory (NVIDIA's LDS) are 32-bit addresses here, as the instructions want them.
#pragma once

// A counter in shared memory. It opens once all expected arrivals and bytes have come, and then
// starts over. Its phase flips each time, so a waiter names the phase that it wants to see end.
struct Barrier {
    unsigned address;

    __device__ void start(int arrivals) const {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals));
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }

    __device__ void wait(unsigned phase) const {
        asm volatile("{ .reg .pred open;\n"
                     "again: mbarrier.try_wait.parity.shared::cta.b64 open, [%0], %1;\n"
                     "@!open bra again; }" ::"r"(address), "r"(phase) : "memory");
    }

    // Arrives, and keeps the barrier shut until bulk copies have delivered this many bytes.
    __device__ void arrive_expecting(int bytes) const {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     ::"r"(address), "r"(bytes) : "memory");
    }

    __device__ void arrive() const {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address) : "memory");
    }

    // Arrives at this barrier's twin in workgroup `rank` of the cluster.
    __device__ void arrive_at(unsigned rank) const {
        asm volatile("{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1;\n"
                     "mbarrier.arrive.shared::cluster.b64 _, [twin]; }"
                     ::"r"(address), "r"(rank) : "memory");
    }
};

// A cluster is a few workgroups on neighbouring SMs that can reach each other's shared memory.
__device__ inline void cluster_barrier() {
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

// True in one lane of the warp, always the same one. Unlike `lane == 0`, it tells the compiler
// that a single thread goes on, which the copy instructions need.
__device__ inline bool elected() {
    unsigned result;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
                 : "=r"(result));
    return result;
}

// For a value that all lanes share: lets the compiler keep it in a scalar register.
template <class Value> __device__ Value uniform(Value value) { return __shfl_sync(0xffffffff, value, 0); }
