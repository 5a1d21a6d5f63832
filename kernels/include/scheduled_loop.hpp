// The state of a hand-scheduled main loop, and the instructions that a schedule can name.
#pragma once
#include "scheduled_operand.hpp"
#include "traits.hpp"
#include "wave_tile.hpp"

template <class T, int M, int N, int K, Major OfA, Major OfB>
struct ScheduledConfig : DefaultConfig {
    using Input = T;
    static constexpr int BM = M, BN = N, BK = K, MmaK = K / 2;
    static constexpr auto MajorA = OfA, MajorB = OfB;
    static constexpr int BufferBytes = (256 + 256) * K * 2;  // a power of two that fits any tile
    static_assert(sizeof(T) == 2, "scheduled loops take fp16 or bf16");
};

template <class Config> struct LoopState {
    template <int Rows, bool AlongK>
    using Operand = ScheduledOperand<Rows, Config::BK, AlongK, Config::BufferBytes>;

    Operand<Config::BM, Config::MajorA == Major::Row> a;
    Operand<Config::BN, Config::MajorB == Major::Column> b;
    WaveTile<Config> wave;  // only its sums are used

    // Makes the sums exist in their registers here: neither set up later, nor read any earlier.
    __device__ __forceinline__ void hold_sums() {
#pragma unroll
        for (auto& row : wave.sums)
#pragma unroll
            for (auto& sums : row) asm volatile("" : "+a"(sums));
    }
};

// The last two iterations have no tile to load, and the very last has none to read ahead in.
enum class Phase { Steady, NoLoads, Last };

// Volatile assembly statements stay in the order in which they are written. That is all the
// pinning there is. The MFMA is one too: around the builtin, clang shuffles sums between registers.
template <class Config, Phase P> struct Iteration {
    static constexpr bool Loads = P == Phase::Steady, ReadsAhead = P != Phase::Last;
    LoopState<Config>& state;

    template <int I> __device__ __forceinline__ void multiply() const {
        using Wave = WaveTile<Config>;
        constexpr int Half = I / (Wave::TM * Wave::TN);
        constexpr int Row = I % Wave::TM, Col = I / Wave::TM % Wave::TN;
        const auto a = state.a.template fragment<Half, Row>();
        const auto b = state.b.template fragment<Half, Col>();
        auto& sums = state.wave.sums[Row][Col];
        constexpr bool Fp16 = same<typename Config::Input, half>;
#define MFMA(opcode) asm volatile(opcode " %0, %1, %2, %0" : "+a"(sums) : "v"(b), "v"(a))
        if constexpr (Config::BK == 64 && Fp16) MFMA("v_mfma_f32_16x16x32_f16");
        else if constexpr (Config::BK == 64) MFMA("v_mfma_f32_16x16x32_bf16");
        else if constexpr (Fp16) MFMA("v_mfma_f32_16x16x16_f16");
        else MFMA("v_mfma_f32_16x16x16_bf16");
#undef MFMA
    }
};

template <int Allowed> __device__ void lds_in_flight_at_most() {
    asm volatile("s_waitcnt lgkmcnt(%0)" : : "n"(Allowed) : "memory");
}
template <int Allowed> __device__ void loads_in_flight_at_most() {
    asm volatile("s_waitcnt vmcnt(%0)" : : "n"(Allowed) : "memory");
}

// One function for each stream. `W` is an Iteration, which says what the drain leaves out.
#define STEP template <class W> __device__ __forceinline__ void
#define NUMBERED template <int I, class W> __device__ __forceinline__ void
#define WAIT template <int Allowed, int InDrain, class W> __device__ __forceinline__ void

NUMBERED mfma(W w) { w.template multiply<I>(); }
NUMBERED read_a_second(W w) { w.state.a.template read<1, I>(); }
NUMBERED read_b_second(W w) { w.state.b.template read<1, I>(); }
NUMBERED read_a_next(W w) { if constexpr (W::ReadsAhead) w.state.a.template read<0, I>(); }
NUMBERED read_b_next(W w) { if constexpr (W::ReadsAhead) w.state.b.template read<0, I>(); }
NUMBERED load_a(W w) { if constexpr (W::Loads) w.state.a.template load<I>(); }
NUMBERED load_b(W w) { if constexpr (W::Loads) w.state.b.template load<I>(); }
STEP swap_read_a(W w) { if constexpr (W::ReadsAhead) w.state.a.swap_read(); }
STEP swap_read_b(W w) { if constexpr (W::ReadsAhead) w.state.b.swap_read(); }
STEP swap_write_a(W w) { if constexpr (W::Loads) w.state.a.swap_write(); }
STEP swap_write_b(W w) { if constexpr (W::Loads) w.state.b.swap_write(); }
STEP advance_a(W w) { if constexpr (W::Loads) w.state.a.advance(); }
STEP advance_b(W w) { if constexpr (W::Loads) w.state.b.advance(); }

WAIT wait_lds(W) { lds_in_flight_at_most<W::ReadsAhead ? Allowed : InDrain>(); }
WAIT wait_loads(W) {
    if constexpr (W::ReadsAhead) loads_in_flight_at_most<W::Loads ? Allowed : InDrain>();
}
// Unlike __syncthreads(), this waits for no read or load.
STEP barrier(W) { if constexpr (W::ReadsAhead) asm volatile("s_barrier" : : : "memory"); }

#undef STEP
#undef NUMBERED
#undef WAIT
