// Feeds the main loop with tiles of A and B, one K step after another.
//
// Past the end of K it gives zeros and touches no memory. So a pipeline can fetch as far ahead as
// it likes, and needs no special code for its last steps or for a short K.
#pragma once
#include "copiers.hpp"
#include "lds_layouts.hpp"
#include "tile_view.hpp"
#include "work_item.hpp"

// One operand's path along K. It has `Rows` rows in each tile: rows of A, or columns of B.
template <class Config, int Rows, bool AlongK, bool PadRows, int LoadBytes> struct Operand {
    using T = typename Config::Input;
    static constexpr int BK = Config::BK;
    using View = TileView<T, AlongK ? Rows : BK, AlongK ? PadRows : Config::PadK,
                          AlongK ? Config::PadK : PadRows, LoadBytes, Config::WideOffsets>;
    using Copier = If<Config::DirectToLds, DirectCopier<T, Rows, BK, Threads<Config>, View>,
                      If<AlongK, ChunkCopier<T, Rows, BK, Threads<Config>, View>,
                         TransposingCopier<T, Rows, BK, Threads<Config>, View>>>;
    static_assert(AlongK || !Config::DirectToLds, "direct-to-LDS cannot transpose");

    const T* corner;
    int64 stride;
    int rows_left;

    __device__ Operand(const T* matrix, int64 stride, int rows, int row, int k)
        : corner(matrix + (AlongK ? row * stride + k : k * stride + row)),
          stride(stride),
          rows_left(rows - row) {}

    __device__ View view(int k_left) const {
        return AlongK ? View(corner, stride, rows_left, k_left)
                      : View(corner, stride, k_left, rows_left);
    }
    __device__ void advance() { corner += AlongK ? BK : BK * stride; }
};

template <class Config, int LoadBytes> class Loader {
    using A = Operand<Config, Config::BM, Config::MajorA == Major::Row, Config::PadM, LoadBytes>;
    using B = Operand<Config, Config::BN, Config::MajorB == Major::Column, Config::PadN, LoadBytes>;
    static constexpr int JobsA = A::Copier::Jobs;

    A a;
    B b;
    int k_left;

public:
    static constexpr int Jobs = JobsA + B::Copier::Jobs;
    static constexpr int StepBytes = (Config::BM + Config::BN) * Config::BK * sizeof(typename A::T);

    // The registers that hold one step's tiles on their way to LDS. Direct-to-LDS has none.
    struct Registers {
        typename A::Copier a;
        typename B::Copier b;
    };

    // Even an empty K gets a step, of zeros. That spares the kernel a path around its main loop.
    const int steps;

    // For the work item's k from `begin` up to `end`.
    __device__ Loader(const WorkItem<Config>& work, int begin, int end)
        : a(work.problem.a, work.problem.lda, work.problem.m, work.row, work.first_k + begin),
          b(work.problem.b, work.problem.ldb, work.problem.n, work.col, work.first_k + begin),
          k_left(end - begin),
          steps(ceil_div(larger(end - begin, 1), Config::BK)) {}

    // Job after job, puts the next step's tiles in `buffer`, and loads the registers again.
    template <int Job> __device__ void refill(Registers& registers, LdsBuffer<Config>& buffer) {
        if constexpr (Job < JobsA) registers.a.template run<Job>(a.view(k_left), buffer.a);
        else registers.b.template run<Job - JobsA>(b.view(k_left), buffer.b);
        if constexpr (Job == Jobs - 1) {
            a.advance();
            b.advance();
            k_left -= Config::BK;
        }
    }

    __device__ __forceinline__ void refill(Registers& registers, LdsBuffer<Config>& buffer) {
        unrolled<Jobs>([&](auto job) { refill<job>(registers, buffer); });
    }

    // The two halves of a refill. A direct copy is all store: it leaves nothing in registers.
    __device__ __forceinline__ void load(Registers& registers, LdsBuffer<Config>& buffer) {
        unrolled<Jobs>([&](auto job) {
            if constexpr (is_load(job)) refill<job>(registers, buffer);
        });
    }
    __device__ __forceinline__ void store(Registers& registers, LdsBuffer<Config>& buffer) {
        unrolled<Jobs>([&](auto job) {
            if constexpr (!is_load(job)) refill<job>(registers, buffer);
        });
    }

    // Waits until this wave's part of every refill but the last `Refills` has reached LDS. The
    // compiler sees to that for loads into registers, but it cannot follow a direct copy.
    template <int Refills> __device__ static void wait() {
        if constexpr (Config::DirectToLds)
            wait_for_copies<Refills, A::Copier::CopiesByEveryWave + B::Copier::CopiesByEveryWave>();
    }

private:
    __host__ __device__ static constexpr bool is_load(int job) {
        return job < JobsA ? A::Copier::is_load(job) : B::Copier::is_load(job - JobsA);
    }
};
