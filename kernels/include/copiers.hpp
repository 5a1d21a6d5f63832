// Three ways to bring one operand's Rows×BK tile from global memory into LDS.
//
// Each splits the copy into `Jobs` of about one instruction, so that a pipeline can spread them
// among its MFMAs. A copier that goes through registers works a tile ahead: its jobs store the tile
// that it is holding, and load the next one into the registers that this frees.
#pragma once
#include "port.hpp"
#include "tile_view.hpp"
#include "types.hpp"

// Rows that run along K. Neighbouring threads take neighbouring chunks.
template <class T, int Rows, int BK, int Threads, class View> struct ChunkCopier {
    static constexpr int PerChunk = ChunkBytes / sizeof(T), RowChunks = BK / PerChunk;
    static constexpr int Chunks = Rows * RowChunks, Passes = ceil_div(Chunks, Threads);
    static constexpr int Jobs = 2 * Passes;

    typename View::template Run<PerChunk> held[Passes];

    __host__ __device__ static constexpr bool is_load(int job) { return job % 2 == 1; }

    template <int Job, class LdsTile> __device__ void run(const View& next, LdsTile& tile) {
        constexpr int Pass = Job / 2, First = Pass * Threads;
        constexpr int Down = LdsTile::whole_periods(First / RowChunks);
        // In the last pass there may be more threads than chunks.
        const bool spare = First + Threads > Chunks && First + threadIdx.x >= Chunks;
        const unsigned chunk = spare ? 0 : First - Down * RowChunks + threadIdx.x;
        const unsigned row = chunk / RowChunks, k = chunk % RowChunks * PerChunk;
        if constexpr (is_load(Job)) held[Pass] = next.template load<PerChunk>({Down, row, k});
        else if (!spare) tile.from_row(Down).store(row, k, held[Pass]);
    }
};

// Rows that run across K, as in a column-major A or a row-major B. Each thread loads a patch that
// is `Depth` values of k by `Width` rows, and turns it over in its registers.
template <class T, int Rows, int BK, int Threads, class View> struct TransposingCopier {
    static constexpr int PerChunk = ChunkBytes / sizeof(T);
    static constexpr int Width = smaller(PerChunk, Rows & -Rows);
    // As deep as leaves a patch for every thread, but enough to store a whole word at a time.
    static constexpr int Depth =
        larger(largest_divisor(PerChunk, Rows / Width * BK / Threads), 4 / sizeof(T));
    static constexpr int Across = Rows / Width, Down = BK / Depth, Patches = Across * Down;
    static constexpr int Passes = ceil_div(Patches, Threads), Jobs = Passes * (Width + Depth);

    typename View::template Run<Width> held[Passes][Depth];

    __host__ __device__ static constexpr bool is_load(int job) {
        return job % (Width + Depth) >= Width;
    }

    template <int Job, class LdsTile> __device__ void run(const View& next, LdsTile& tile) {
        constexpr int Pass = Job / (Width + Depth), I = Job % (Width + Depth);
        constexpr int First = Pass * Threads;
        const bool spare = First + Threads > Patches && First + threadIdx.x >= Patches;
        const unsigned patch = spare ? 0 : First + threadIdx.x;
        // Four lanes side by side share a cache line. The next four go along K, to other banks.
        constexpr int Quad = largest_divisor(Across, 4);
        const unsigned row = (patch / (Quad * Down) * Quad + patch % Quad) * Width;
        const unsigned k = patch / Quad % Down * Depth;
        if constexpr (is_load(Job)) {
            held[Pass][I - Width] = next.template load<Width>({I - Width, k, row});
        } else if (!spare) {
            using Element = Bits<sizeof(T)>;
            Vector<Element, Depth> column;
            unrolled<Depth>(
                [&](int d) { column[d] = bits_as<Vector<Element, Width>>(held[Pass][d])[I]; });
            tile.store(row + I, k, column);
        }
    }
};

// Direct-to-LDS, which needs no registers and no LDS store. A wave's bytes land side by side, so
// a lane cannot choose where it writes. It swizzles by choosing what it reads.
template <class T, int Rows, int BK, int Threads, class View> struct DirectCopier {
    static constexpr int PerChunk = ChunkBytes / sizeof(T), RowChunks = BK / PerChunk;
    static constexpr int Bytes = Rows * BK * sizeof(T), PassBytes = Threads * DirectBytes;
    static constexpr int Jobs = ceil_div(Bytes, PassBytes);
    static constexpr int CopiesByEveryWave = Bytes / PassBytes;

    __host__ __device__ static constexpr bool is_load(int) { return false; }

    template <int Job, class LdsTile> __device__ void run(const View& next, LdsTile& tile) {
        static_assert(sizeof(LdsTile) == Bytes && Bytes % (64 * DirectBytes) == 0);
        const unsigned wave_byte = Job * PassBytes + wave_index() * 64 * DirectBytes;
        if (Job >= CopiesByEveryWave && wave_byte >= Bytes) return;
        constexpr int RowBytes = BK * sizeof(T);
        constexpr int Down = LdsTile::whole_periods(Job * PassBytes / RowBytes);
        const unsigned byte = Job * PassBytes - Down * RowBytes + threadIdx.x * DirectBytes;
        // XOR undoes itself, so the map from a chunk to its place also leads back.
        const unsigned place = byte / ChunkBytes;
        const unsigned chunk = LdsTile::place(place / RowChunks, place % RowChunks);
        const unsigned k = chunk % RowChunks * PerChunk + byte % ChunkBytes / sizeof(T);
        next.copy_to_lds({Down, chunk / RowChunks, k}, reinterpret_cast<char*>(&tile) + wave_byte);
    }
};
