// One wave's share of the tile: its sums, and the fragments that feed them.
//
// A K step is cut into `Parts`, and there are registers for the fragments of two. So one part can
// be read from LDS while the part before it is multiplied. A step's multiplies are numbered from 0
// to `Multiplies`, part after part, so that a pipeline can say where in them each thing happens.
#pragma once
#include "lds_layouts.hpp"
#include "mma.hpp"
#include "port.hpp"
#include "traits.hpp"

template <class Config> struct WaveTile {
    using Mfma = Mma<typename Config::Input, Config::MmaM, Config::MmaN, Config::MmaK>;
    static constexpr int WM = Config::BM / Config::WavesM, WN = Config::BN / Config::WavesN;
    static constexpr int TM = WM / Mfma::M, TN = WN / Mfma::N, TK = Config::BK / Mfma::K;
    static_assert(TM * Mfma::M * Config::WavesM == Config::BM &&
                      TN * Mfma::N * Config::WavesN == Config::BN && TK * Mfma::K == Config::BK,
                  "the tile must be a whole number of warp tiles for each wave");

    // The fragments for one warp tile's K.
    struct Slice {
        typename Mfma::A a[TM];
        typename Mfma::B b[TN];
    };
    // A part is half of the step, or less if that would take more than 64 registers.
    static constexpr int PartSlices = largest_divisor(TK, smaller(TK / 2, 64 * 4 / sizeof(Slice)));
    static constexpr int Parts = TK / PartSlices;
    static constexpr int PartReads = PartSlices * (TM + TN);
    static constexpr int PartMultiplies = PartSlices * TM * TN, Multiplies = Parts * PartMultiplies;

    typename Mfma::C sums[TM][TN];
    Slice fragments[2][PartSlices];

    __device__ WaveTile() { clear(); }
    __device__ void clear() {
        unrolled<TM * TN>([&](int i) { sums[i / TN][i % TN] = typename Mfma::C{}; });
    }

    // Where the wave's share starts in the workgroup's tile.
    __device__ static unsigned row() { return threadIdx.x / 64 / Config::WavesN * WM; }
    __device__ static unsigned col() { return threadIdx.x / 64 % Config::WavesN * WN; }

    // Reads one fragment of a part. Part number `Parts` is the first part of the next step.
    template <int Part, int Fragment> __device__ void read(const LdsBuffer<Config>& buffer) {
        constexpr int InPart = Fragment / (TM + TN), I = Fragment % (TM + TN);
        constexpr int K = (Part % Parts * PartSlices + InPart) * Mfma::K;
        Slice& into = fragments[Part % 2][InPart];
        if constexpr (I < TN) {
            constexpr int Col = I * Mfma::N, Down = decltype(buffer.b)::whole_periods(Col);
            into.b[I] = Mfma::load_b(buffer.b.from_row(Down), col() + (Col - Down), K);
        } else {
            constexpr int Row = (I - TN) * Mfma::M, Down = decltype(buffer.a)::whole_periods(Row);
            into.a[I - TN] = Mfma::load_a(buffer.a.from_row(Down), row() + (Row - Down), K);
        }
    }

    template <int Part> __device__ __forceinline__ void read(const LdsBuffer<Config>& buffer) {
        unrolled<PartReads>([&](auto fragment) { read<Part, fragment>(buffer); });
    }

    // A step expects its first part in set 0, and an odd number of parts leaves that in set 1.
    __device__ __forceinline__ void next_step() {
        unrolled<Parts % 2 * PartSlices>([&](int i) { fragments[0][i] = fragments[1][i]; });
    }

    template <int First, int Last> __device__ __forceinline__ void multiply() {
        unrolled<Last - First, First>([&](int index) {
            const int j = index % TN, i = index / TN % TM, k = index / (TM * TN);
            const Slice& from = fragments[k / PartSlices % 2][k % PartSlices];
            Mfma::multiply(from.a[i], from.b[j], sums[i][j]);
        });
    }

    // The same, with job(0) to job(Jobs - 1) dealt out among the multiplies. The matrix core works
    // on by itself once an MFMA has been issued, so a job that fits in the gap costs nothing.
    template <int First, int Last, int Jobs, class Job>
    __device__ __forceinline__ void multiply_while(const Job& job) {
        constexpr int Count = Last - First;
        constexpr int Turns = Jobs + Jobs / 4 + 1;  // the spare turns let the last jobs finish
        unrolled<Jobs>([&](auto turn) {
            job(turn);
            keep_order();
            multiply<First + turn * Count / Turns, First + (turn + 1) * Count / Turns>();
            keep_order();
        });
        multiply<First + Jobs * Count / Turns, Last>();
        keep_order();
    }
};
