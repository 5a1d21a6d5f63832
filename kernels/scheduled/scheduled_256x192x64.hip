// Generated from a schedule by gemm_tutorial.tuning.schedule. Change the schedule, not this file.
#include "scheduled_gemm.hpp"

struct RcrPath0 {
    static constexpr int LoadsInFlight = 14;

    // The prologue loads in the loop's order, so that the loop's waits count right.
    template <class W> static __device__ __forceinline__ void load_tile(W w) {
        load_a<0>(w);
        load_a<1>(w);
        load_a<2>(w);
        load_a<3>(w);
        load_a<4>(w);
        load_a<5>(w);
        load_a<6>(w);
        load_a<7>(w);
        load_b<0>(w);
        load_b<1>(w);
        load_b<2>(w);
        load_b<3>(w);
        load_b<4>(w);
        load_b<5>(w);
    }

    // Each line is a slot. A wait's second count is for the drain, which issues less.
    template <class W> static __device__ __forceinline__ void iteration(W w) {
        wait_lds<5, 5>(w);
        mfma<0>(w); read_a_second<0>(w);
        mfma<1>(w); read_a_second<1>(w);
        mfma<2>(w); read_a_second<2>(w);
        mfma<3>(w); read_a_second<3>(w);
        mfma<4>(w); read_a_second<4>(w);
        mfma<5>(w); read_a_second<5>(w);
        mfma<6>(w); read_a_second<6>(w);
        mfma<7>(w); wait_lds<8, 8>(w); advance_a(w);
        mfma<8>(w); read_a_second<7>(w);
        mfma<9>(w); read_b_second<0>(w);
        mfma<10>(w); read_b_second<1>(w);
        mfma<11>(w); read_b_second<2>(w);
        mfma<12>(w); read_b_second<3>(w);
        mfma<13>(w); read_b_second<4>(w);
        mfma<14>(w); read_b_second<5>(w);
        mfma<15>(w); swap_read_a(w);
        mfma<16>(w); swap_read_b(w);
        mfma<17>(w); advance_b(w);
        mfma<18>(w);
        mfma<19>(w);
        mfma<20>(w);
        mfma<21>(w);
        mfma<22>(w); wait_lds<0, 0>(w); barrier(w);
        mfma<23>(w); load_a<0>(w);
        mfma<24>(w);
        mfma<25>(w);
        mfma<26>(w);
        mfma<27>(w);
        mfma<28>(w); load_a<1>(w);
        mfma<29>(w);
        mfma<30>(w);
        mfma<31>(w);
        mfma<32>(w);
        mfma<33>(w);
        mfma<34>(w); load_a<2>(w);
        mfma<35>(w);
        mfma<36>(w);
        mfma<37>(w);
        mfma<38>(w);
        mfma<39>(w); load_a<3>(w);
        mfma<40>(w);
        mfma<41>(w);
        mfma<42>(w);
        mfma<43>(w);
        mfma<44>(w);
        mfma<45>(w); load_a<4>(w);
        mfma<46>(w);
        mfma<47>(w);
        mfma<48>(w);
        mfma<49>(w);
        mfma<50>(w); load_a<5>(w);
        mfma<51>(w);
        mfma<52>(w);
        mfma<53>(w);
        mfma<54>(w);
        mfma<55>(w); load_a<6>(w);
        mfma<56>(w);
        mfma<57>(w);
        mfma<58>(w);
        mfma<59>(w);
        mfma<60>(w);
        mfma<61>(w); load_a<7>(w);
        mfma<62>(w); swap_write_a(w);
        mfma<63>(w);
        mfma<64>(w);
        mfma<65>(w);
        mfma<66>(w); load_b<0>(w);
        mfma<67>(w);
        mfma<68>(w);
        mfma<69>(w);
        mfma<70>(w); wait_loads<9, 0>(w); barrier(w); read_a_next<0>(w);
        mfma<71>(w); load_b<1>(w);
        mfma<72>(w); read_a_next<1>(w);
        mfma<73>(w); read_a_next<2>(w);
        mfma<74>(w);
        mfma<75>(w); read_a_next<3>(w);
        mfma<76>(w); read_a_next<4>(w);
        mfma<77>(w); load_b<2>(w);
        mfma<78>(w); read_a_next<5>(w);
        mfma<79>(w);
        mfma<80>(w); read_a_next<6>(w);
        mfma<81>(w); read_a_next<7>(w);
        mfma<82>(w); load_b<3>(w);
        mfma<83>(w); read_b_next<0>(w);
        mfma<84>(w);
        mfma<85>(w); read_b_next<1>(w);
        mfma<86>(w); read_b_next<2>(w);
        mfma<87>(w);
        mfma<88>(w); read_b_next<3>(w); load_b<4>(w);
        mfma<89>(w); read_b_next<4>(w);
        mfma<90>(w);
        mfma<91>(w); read_b_next<5>(w);
        mfma<92>(w);
        mfma<93>(w); load_b<5>(w);
        mfma<94>(w); swap_write_b(w);
        mfma<95>(w);
    }
};

template <class T>
__global__ __launch_bounds__(256)
void scheduled_256x192x64_rcr(const T* A, const T* B, T* C, int M, int N, int K) {
    using Config = ScheduledConfig<T, 256, 192, 64, Major::Row, Major::Column>;
    scheduled_gemm<Config, RcrPath0>(A, B, C, M, N, K);
}

struct CcrPath0 {
    static constexpr int LoadsInFlight = 14;

    // The prologue loads in the loop's order, so that the loop's waits count right.
    template <class W> static __device__ __forceinline__ void load_tile(W w) {
        load_a<0>(w);
        load_a<1>(w);
        load_a<2>(w);
        load_a<3>(w);
        load_a<4>(w);
        load_a<5>(w);
        load_a<6>(w);
        load_a<7>(w);
        load_b<0>(w);
        load_b<1>(w);
        load_b<2>(w);
        load_b<3>(w);
        load_b<4>(w);
        load_b<5>(w);
    }

    // Each line is a slot. A wait's second count is for the drain, which issues less.
    template <class W> static __device__ __forceinline__ void iteration(W w) {
        wait_lds<5, 5>(w);
        mfma<0>(w); read_a_second<0>(w);
        mfma<1>(w); read_a_second<1>(w);
        mfma<2>(w); read_a_second<2>(w);
        mfma<3>(w); read_a_second<3>(w);
        mfma<4>(w); read_a_second<4>(w);
        mfma<5>(w); read_a_second<5>(w);
        mfma<6>(w); read_a_second<6>(w);
        mfma<7>(w); wait_lds<8, 8>(w); read_a_second<7>(w);
        mfma<8>(w); read_a_second<8>(w);
        mfma<9>(w); read_a_second<9>(w);
        mfma<10>(w); read_a_second<10>(w);
        mfma<11>(w); advance_a(w);
        mfma<12>(w); read_a_second<11>(w);
        mfma<13>(w); read_a_second<12>(w);
        mfma<14>(w); read_a_second<13>(w);
        mfma<15>(w); read_a_second<14>(w);
        mfma<16>(w); read_a_second<15>(w);
        mfma<17>(w); read_b_second<0>(w);
        mfma<18>(w); read_b_second<1>(w);
        mfma<19>(w); read_b_second<2>(w);
        mfma<20>(w); read_b_second<3>(w);
        mfma<21>(w); read_b_second<4>(w);
        mfma<22>(w); read_b_second<5>(w);
        mfma<23>(w); swap_read_a(w);
        mfma<24>(w); swap_read_b(w);
        mfma<25>(w); advance_b(w);
        mfma<26>(w);
        mfma<27>(w);
        mfma<28>(w);
        mfma<29>(w);
        mfma<30>(w); wait_lds<5, 5>(w); barrier(w);
        mfma<31>(w); load_a<0>(w);
        mfma<32>(w);
        mfma<33>(w);
        mfma<34>(w);
        mfma<35>(w);
        mfma<36>(w); load_a<1>(w);
        mfma<37>(w);
        mfma<38>(w);
        mfma<39>(w);
        mfma<40>(w);
        mfma<41>(w); load_a<2>(w);
        mfma<42>(w);
        mfma<43>(w);
        mfma<44>(w);
        mfma<45>(w); load_a<3>(w);
        mfma<46>(w);
        mfma<47>(w);
        mfma<48>(w);
        mfma<49>(w);
        mfma<50>(w); load_a<4>(w);
        mfma<51>(w);
        mfma<52>(w);
        mfma<53>(w);
        mfma<54>(w);
        mfma<55>(w); wait_lds<0, 0>(w); load_a<5>(w);
        mfma<56>(w);
        mfma<57>(w);
        mfma<58>(w);
        mfma<59>(w);
        mfma<60>(w); wait_loads<6, 0>(w); barrier(w); read_a_next<0>(w); load_a<6>(w);
        mfma<61>(w); read_a_next<1>(w);
        mfma<62>(w);
        mfma<63>(w); read_a_next<2>(w);
        mfma<64>(w); read_a_next<3>(w); load_a<7>(w);
        mfma<65>(w); swap_write_a(w);
        mfma<66>(w); read_a_next<4>(w);
        mfma<67>(w); read_a_next<5>(w);
        mfma<68>(w);
        mfma<69>(w); read_a_next<6>(w); load_b<0>(w);
        mfma<70>(w); read_a_next<7>(w);
        mfma<71>(w);
        mfma<72>(w); read_a_next<8>(w);
        mfma<73>(w); read_a_next<9>(w);
        mfma<74>(w); load_b<1>(w);
        mfma<75>(w); read_a_next<10>(w);
        mfma<76>(w); read_a_next<11>(w);
        mfma<77>(w);
        mfma<78>(w); read_a_next<12>(w);
        mfma<79>(w); read_a_next<13>(w); load_b<2>(w);
        mfma<80>(w);
        mfma<81>(w); read_a_next<14>(w);
        mfma<82>(w); read_a_next<15>(w);
        mfma<83>(w); load_b<3>(w);
        mfma<84>(w); read_b_next<0>(w);
        mfma<85>(w); read_b_next<1>(w);
        mfma<86>(w);
        mfma<87>(w); read_b_next<2>(w);
        mfma<88>(w); read_b_next<3>(w); load_b<4>(w);
        mfma<89>(w);
        mfma<90>(w); read_b_next<4>(w);
        mfma<91>(w); read_b_next<5>(w);
        mfma<92>(w);
        mfma<93>(w); load_b<5>(w);
        mfma<94>(w); swap_write_b(w);
        mfma<95>(w);
    }
};

template <class T>
__global__ __launch_bounds__(256)
void scheduled_256x192x64_ccr(const T* A, const T* B, T* C, int M, int N, int K) {
    using Config = ScheduledConfig<T, 256, 192, 64, Major::Column, Major::Column>;
    scheduled_gemm<Config, CcrPath0>(A, B, C, M, N, K);
}
