// Everything around a hand-scheduled main loop: the prologue that fills both LDS buffers, the
// drain, and the template's own tile order and epilogue. A `Path` is one SIMD's generated schedule.
#pragma once
#include "epilogues.hpp"
#include "scheduled_loop.hpp"

template <class Config> struct WithNarrowStores : Config {
    static constexpr int StoreBytes = 2;
};

// On entry, the first K tile is on its way into the first buffer.
template <class Path, class Config>
__device__ __forceinline__ void run_path(LoopState<Config>& state, int tiles) {
    const Iteration<Config, Phase::Steady> steady{state};
    if (tiles > 1) {
        state.a.point_at(0), state.b.point_at(0);
        Path::load_tile(steady);
        state.a.swap_write(), state.b.swap_write();
    }
    state.hold_sums();
    // The loop counts on finding no more in flight than one of its own iterations would leave.
    if (tiles > 1) loads_in_flight_at_most<Path::LoadsInFlight>();
    else loads_in_flight_at_most<0>();
    lds_barrier();
    unrolled<decltype(state.a)::Reads>([&](auto i) { state.a.template read<0, i>(); });
    unrolled<decltype(state.b)::Reads>([&](auto i) { state.b.template read<0, i>(); });
    lds_in_flight_at_most<0>();

#pragma nounroll
    for (int left = tiles; left > 2; --left) Path::iteration(steady);
    if (tiles > 1) Path::iteration(Iteration<Config, Phase::NoLoads>{state});
    Path::iteration(Iteration<Config, Phase::Last>{state});

    // The compiler cannot see that the assembly held MFMAs, so the pause for the last is ours.
    asm volatile("s_nop 15");
    state.hold_sums();
}

template <class Config, class First, class... Others>
__device__ __forceinline__ void run_own_path(LoopState<Config>& state, int tiles, unsigned path) {
    if (sizeof...(Others) == 0 || path == 0) run_path<First>(state, tiles);
    else if constexpr (sizeof...(Others) > 0) run_own_path<Config, Others...>(state, tiles, path - 1);
}

template <class Config, class First, class... Others, class T>
__device__ __forceinline__ void scheduled_gemm(const T* A, const T* B, T* C, int M, int N, int K) {
    // Offsets have 32 bits. Stopping is better than a wrong answer.
    if (int64(max(M, N)) * K >= 1ll << 31 || int64(N) * Config::BM >= 1 << 30) __builtin_trap();

    constexpr int BytesOfA = Config::BM * Config::BK * 2, BytesOfB = Config::BN * Config::BK * 2;
    // Aligned so that no address in the first buffer has the bit that the swaps flip.
    __shared__ __attribute__((aligned(2 * Config::BufferBytes)))
    char lds[Config::BufferBytes + BytesOfA + BytesOfB];
    const unsigned lds_address = size_t(LdsPointer(lds));

    Group<T> problem = {};
    problem.e = C, problem.lde = N, problem.m = M, problem.n = N, problem.k = K;
    const WorkItem<Config> work(problem, blockIdx.x);
    using Wave = WaveTile<Config>;
    LoopState<Config> state{
        {A, unsigned(M), unsigned(K), unsigned(work.row), Wave::row(), lds_address},
        {B, unsigned(N), unsigned(K), unsigned(work.col), Wave::col(), lds_address + BytesOfA}};

    // The last K tile goes first. It alone can be ragged, and so the loop never has to ask.
    const int tiles = ceil_div(K, Config::BK);
    if (state.a.last_tile_is_ragged(K) || state.b.last_tile_is_ragged(K)) {
        state.a.copy_ragged_tile((tiles - 1) * Config::BK, K);
        state.b.copy_ragged_tile((tiles - 1) * Config::BK, K);
    } else {
        state.a.point_at(tiles - 1), state.b.point_at(tiles - 1);
        First::load_tile(Iteration<Config, Phase::Steady>{state});
    }
    state.a.swap_write(), state.b.swap_write();

    // A workgroup's four waves sit on the four SIMDs, so a path for each wave is one for each SIMD.
    run_own_path<Config, First, Others...>(state, tiles, wave_index() % (1 + sizeof...(Others)));

    if (N % 8 == 0 && size_t(C) % 16 == 0) {
        epilogue(work, state.wave, reinterpret_cast<typename EpilogueOf<Config>::Lds&>(lds));
    } else {
        using Narrow = WithNarrowStores<Config>;
        WaveTile<Narrow> wave;
        unrolled<Wave::TM * Wave::TN>([&](int i) {
            wave.sums[i / Wave::TN][i % Wave::TN] = state.wave.sums[i / Wave::TN][i % Wave::TN];
        });
        epilogue(WorkItem<Narrow>(problem, blockIdx.x), wave,
                 reinterpret_cast<typename EpilogueOf<Narrow>::Lds&>(lds));
    }
}
