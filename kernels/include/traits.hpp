// The choices that make one instance of the GEMM template. Python's GemmConfig writes a struct like
// DefaultConfig. In HIP, derive from it and restate what should differ:
//
//     struct Mine : DefaultConfig { static constexpr int BM = 192, BN = 256; };
//     ... pipelined<Mine> ...
#pragma once
#include "operations.hpp"
#include "tile_order.hpp"
#include "types.hpp"

enum class Major { Row, Column };
enum class LdsLayout { Plain, KFirst, MnFirst, Xor };  // lds_layouts.hpp
enum class Pipelines { Mem, Compv3, Compv4 };          // pipelines.hpp
enum class Schedulers { Intrawave, Interwave };        // pipelines.hpp
enum class Epilogues { Default, Cshuffle };            // epilogues.hpp

struct DefaultConfig {
    using Input = half;
    using Op = Identity;  // operations.hpp

    static constexpr int BM = 128, BN = 128, BK = 64;      // the workgroup's tile, and its K step
    static constexpr int WavesM = 2, WavesN = 2;           // how its waves share the tile
    static constexpr int MmaM = 16, MmaN = 16, MmaK = 32;  // the warp tile: see mma.hpp

    // A is M×K and B is K×N, so with these both run along K.
    static constexpr auto MajorA = Major::Row, MajorB = Major::Column;

    static constexpr auto Layout = LdsLayout::Xor;
    static constexpr auto Pipeline = Pipelines::Compv3;
    static constexpr auto Scheduler = Schedulers::Intrawave;
    static constexpr auto Epilogue = Epilogues::Cshuffle;
    static constexpr int LdsBuffers = 1;
    static constexpr bool DirectToLds = false;
    static constexpr int MinWorkgroupsPerCu = 1;  // the compiler leaves registers for this many

    static constexpr auto Order = TileOrder::Xcd;
    static constexpr int Strip = 4;            // tiles high
    static constexpr bool Persistent = false;  // a workgroup takes tile after tile
    static constexpr int SplitK = 1;           // workgroups that share each tile: see split_k.hpp

    // Whether M, N and K may end partway through a tile.
    static constexpr bool PadM = true, PadN = true, PadK = true;
    // Every row of A and B starts and ends on a multiple of LoadBytes, and of C and the Ds on a
    // multiple of StoreBytes. No access is wider than that.
    static constexpr int LoadBytes = 16, StoreBytes = 16;
    // Whether the rows of one tile can span 2 GiB. A tile's own address is always 64 bits.
    static constexpr bool WideOffsets = false;
};

template <class Config> constexpr int Waves = Config::WavesM * Config::WavesN;
template <class Config> constexpr int Threads = Waves<Config> * 64;
// What HIP's __launch_bounds__ wants as its second argument. A CU has four SIMDs.
template <class Config>
constexpr int MinWavesPerSimd = ceil_div(Config::MinWorkgroupsPerCu * Waves<Config>, 4);
