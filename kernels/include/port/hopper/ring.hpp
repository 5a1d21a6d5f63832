// Double buffering, grown up: a ring of slots in shared memory that one warp fills and the others
// empty. Each slot has two barriers in place of __syncthreads(), so nobody waits for a whole
// workgroup. A slot holds one K step of A and B, or 64 columns of each D.
#pragma once
#include "schedule.hpp"
#include "wgmma.hpp"

constexpr int SharedBytes = 227 * 1024;  // all that a workgroup can have
extern __shared__ __align__(1024) unsigned char shared_memory[];  // the swizzle's period

template <class T> struct Sizes {
    static constexpr int Consumers = T::BM / WgmmaM;  // warpgroups, each with 64 rows of the tile
    static constexpr int Threads = (1 + Consumers) * WarpgroupThreads;

    // The epilogue moves the tile in panels, one box wide. If BN is no multiple of that, the last
    // panel overlaps the one before, and a few columns are stored twice.
    static constexpr int Panels = ceil_div(T::BN, BoxWidth);
    static constexpr int PanelBytes = T::BM * RowBytes;
    __device__ static constexpr int panel_start(int panel) {
        return smaller(panel * BoxWidth, T::BN - BoxWidth);
    }

    static constexpr int ABytes = T::BM * RowBytes;
    static constexpr int BBytes = (T::KInB ? T::BN : Panels * BoxWidth) * RowBytes;
    static constexpr int DBytes = T::Op::DCount * PanelBytes;
    static constexpr int SlotBytes = larger(ABytes + BBytes, DBytes);

    // As many slots as fit beside one panel of E on its way out. What is left holds more panels.
    static constexpr int MostSlots = 8, Room = SharedBytes - MostSlots * (sizeof(Work) + 16);
    static constexpr int Slots = smaller((Room - PanelBytes) / SlotBytes, MostSlots);
    static constexpr int OutPanels = largest_divisor(Panels, (Room - Slots * SlotBytes) / PanelBytes);

    static constexpr int OutAt = Slots * SlotBytes;
    static constexpr int NotesAt = OutAt + OutPanels * PanelBytes;
    static constexpr int BarriersAt = NotesAt + Slots * sizeof(Work);
};

__device__ inline unsigned shared_address(int offset) {
    return __cvta_generic_to_shared(shared_memory) + offset;
}

// One warp's place in the ring.
template <class T> struct Ring {
    using S = Sizes<T>;
    int slot = 0;
    unsigned lap = 0;  // even or odd

    __device__ unsigned data() const { return shared_address(slot * S::SlotBytes); }
    __device__ Barrier full() const { return {shared_address(S::BarriersAt + 16 * slot)}; }
    __device__ Barrier empty() const { return {full().address + 8}; }
    // A tile's first slot carries a note that says which tile it is.
    __device__ Work& note() const { return ((Work*)(shared_memory + S::NotesAt))[slot]; }

    // For a whole warp. Only the lane that will release the slot reads it, and tells the others.
    __device__ Work read_note() const {
        const Work work = threadIdx.x % 32 == 0 ? note() : Work{};
        return {(const TensorMap*)uniform(uint64_t(work.maps)), uniform(work.row),
                uniform(work.col), uniform(work.rows), uniform(work.steps)};
    }

    __device__ void start_barriers() const {
        full().start(1);  // the producer
        // Every consumer warp of the cluster, since the producer may write to both workgroups.
        empty().start(4 * S::Consumers * T::Cluster);
    }

    // On the first lap this waits for the phase before the first, and so returns at once.
    __device__ void wait_until_empty() const { empty().wait(lap ^ 1); }
    __device__ void wait_until_full() const { full().wait(lap); }

    // Called by a whole warp, once it has finished reading the slot.
    __device__ void release() const {
        const unsigned lane = threadIdx.x % 32;
        __syncwarp();  // one lane speaks for all, so all must be done
        if (T::Cluster == 1 && lane == 0) empty().arrive();
        if (T::Cluster == 2 && lane < 2) empty().arrive_at(lane ^ blockIdx.x % 2);
    }

    __device__ void advance() {
        if (++slot == S::Slots) {
            slot = 0;
            lap ^= 1;
        }
    }
};
