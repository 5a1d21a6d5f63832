// From sums to stored results: E = op(sums, D0, D1, ...), rounded once, at the end.
//
// An epilogue deals the wave's sums out to its lanes in `Passes`. In each, a lane gets `Runs` runs
// of `Width` neighbouring columns. The two epilogues differ only in how they do that.
#pragma once
#include "tile_view.hpp"
#include "wave_tile.hpp"
#include "work_item.hpp"

// Each lane keeps the sums that the MFMA gave it. That needs no LDS, but the runs are short, and
// neighbouring lanes are in different rows, so each store touches many cache lines.
template <class Config> struct DefaultEpilogue {
    using Wave = WaveTile<Config>;
    using Mfma = typename Wave::Mfma;
    using Sum = Accumulator<typename Config::Input>;
    static constexpr int Width = Mfma::Run, RunsPerMfma = Mfma::Outputs / Width;
    static constexpr int Passes = Wave::TM, Runs = Wave::TN * RunsPerMfma;

    struct Lds {};

    __device__ static Place place(unsigned pass, unsigned run) {
        const int first = run % RunsPerMfma * Width;
        return {pass * Mfma::M, Wave::row() + Mfma::row(first),
                Wave::col() + run / RunsPerMfma * Mfma::N + Mfma::col(first)};
    }
    __device__ static bool has_run(int) { return true; }
    __device__ static void start(int, const Wave&, Lds&) {}
    __device__ static Array<Sum, Width> sums(int pass, int run, const Wave& wave, const Lds&) {
        Array<Sum, Width> values;
        const auto& of_mfma = wave.sums[pass][run / RunsPerMfma];
        unrolled<Width>([&](int i) { values[i] = of_mfma[run % RunsPerMfma * Width + i]; });
        return values;
    }
};

// The sums go through LDS, and come back with neighbouring lanes on neighbouring 16-byte runs.
// Every store and every load of a D then moves whole cache lines.
template <class Config> struct CshuffleEpilogue {
    using Wave = WaveTile<Config>;
    using Mfma = typename Wave::Mfma;
    using Sum = Accumulator<typename Config::Input>;

    // A pass is as many MFMAs side by side as fit in the main loop's LDS, up to 128 columns.
    static constexpr int Pad = 4;  // so that the rows start in different banks
    static constexpr int Room = sizeof(LdsBuffer<Config>) * Config::LdsBuffers / sizeof(Sum);
    static constexpr int MostCols = smaller(Room / Waves<Config> / Mfma::M - Pad, 2048 / Mfma::M);
    static constexpr int Mfmas = largest_divisor(Wave::TN, smaller(MostCols, 128) / Mfma::N);
    static constexpr int Cols = Mfmas * Mfma::N, PassesAcross = Wave::TN / Mfmas;
    static constexpr int Passes = Wave::TM * PassesAcross;

    static constexpr int Width =
        smaller(ChunkBytes / sizeof(Output<typename Config::Input>), Cols & -Cols);
    static constexpr int RowRuns = Cols / Width, Runs = ceil_div(Mfma::M * RowRuns, 64);

    struct alignas(16) Lds {
        Sum of_wave[Waves<Config>][Mfma::M][Cols + Pad];
    };

    __device__ static Place place(unsigned pass, unsigned run) {
        return {pass / PassesAcross * Mfma::M, Wave::row() + row_in_pass(run),
                Wave::col() + pass % PassesAcross * Cols + col_in_pass(run)};
    }
    // The last run may not need every lane.
    __device__ static bool has_run(int run) { return index(run) < Mfma::M * RowRuns; }

    __device__ __forceinline__ static void start(int pass, const Wave& wave, Lds& lds) {
        if (pass == 0) lds_barrier();  // the main loop's last reads come before LDS is reused
        else wave_barrier();           // and the last pass's: each wave has its own part of LDS
        using Held = DefaultEpilogue<Config>;  // the sums as the lanes hold them now
        constexpr int HeldRuns = Mfmas * Held::RunsPerMfma;
        unrolled<HeldRuns>([&](int run) {
            const int i = run % Held::RunsPerMfma * Held::Width;
            const int col = run / Held::RunsPerMfma * Mfma::N + Mfma::col(i);
            const auto values =
                Held::sums(pass / PassesAcross, pass % PassesAcross * HeldRuns + run, wave, {});
            using Run = Bits<sizeof(values)>;
            reinterpret_cast<Run&>(lds.of_wave[threadIdx.x / 64][Mfma::row(i)][col]) =
                bits_as<Run>(values);
        });
        wave_barrier();  // lanes read what other lanes wrote
    }

    __device__ static Array<Sum, Width> sums(int, int run, const Wave&, const Lds& lds) {
        using Chunks = Array<Bits<ChunkBytes>, Width * sizeof(Sum) / ChunkBytes>;
        const Sum& first = lds.of_wave[threadIdx.x / 64][row_in_pass(run)][col_in_pass(run)];
        return bits_as<Array<Sum, Width>>(reinterpret_cast<const Chunks&>(first));
    }

private:
    __device__ static unsigned index(int run) { return run * 64 + threadIdx.x % 64; }
    __device__ static unsigned row_in_pass(int run) { return index(run) / RowRuns % Mfma::M; }
    __device__ static unsigned col_in_pass(int run) { return index(run) % RowRuns * Width; }
};

template <class Config>
using EpilogueOf =
    If<Config::Epilogue == Epilogues::Cshuffle, CshuffleEpilogue<Config>, DefaultEpilogue<Config>>;

template <class Config>
__device__ __forceinline__ void epilogue(const WorkItem<Config>& work, const WaveTile<Config>& wave,
                                         typename EpilogueOf<Config>::Lds& lds) {
    using Deal = EpilogueOf<Config>;
    using Sum = typename Deal::Sum;
    using Out = Output<typename Config::Input>;
    using View = TileView<Out, Config::BM, Config::PadM, Config::PadN, Config::StoreBytes,
                          Config::WideOffsets>;
    constexpr int Width = Deal::Width, DCount = Config::Op::DCount;

    const auto& problem = work.problem;
    const auto view_of = [&](const Out* matrix, int64 stride) {
        return View(matrix + work.row * stride + work.col, stride, problem.m - work.row,
                    problem.n - work.col);
    };
    const View e = view_of(problem.e, problem.lde);
    Array<View, DCount> d_views;
    unrolled<DCount>([&](int d) { d_views[d] = view_of(problem.d[d], problem.ldd[d]); });

    // Each pass loads the Ds of the next, so that they arrive while it works.
    Array<typename View::template Run<Width>, DCount> ds[2][Deal::Runs];
    const auto load_ds = [&](int pass) {
        unrolled<Deal::Runs * DCount>([&](int i) {
            const int run = i % Deal::Runs, d = i / Deal::Runs;
            ds[pass % 2][run][d] = d_views[d].template load<Width>(Deal::place(pass, run));
        });
    };
    const auto store = [&](int pass, int run) {
        const Array<Sum, Width> sums = Deal::sums(pass, run, wave, lds);
        Array<Out, Width> results;
        unrolled<Width>([&](int i) {
            Sum d_values[MostDs] = {};
            unrolled<DCount>([&](int d) {
                d_values[d] = Sum(bits_as<Array<Out, Width>>(ds[pass % 2][run][d])[i]);
            });
            results[i] = Out(apply<typename Config::Op>(sums[i], d_values));
        });
        if (Deal::has_run(run)) e.store(Deal::place(pass, run), results);
    };

    load_ds(0);
    unrolled<Deal::Passes>([&](int pass) {
        if (pass + 1 < Deal::Passes) load_ds(pass + 1);
        keep_order();
        Deal::start(pass, wave, lds);
        unrolled<Deal::Runs>([&](int run) { store(pass, run); });
    });
}
