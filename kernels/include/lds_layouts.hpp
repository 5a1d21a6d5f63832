// Four ways to keep a Rows×BK tile in LDS. All keep each 16-byte chunk along K in one piece, and
// differ only in where they put it.
#pragma once
#include "traits.hpp"

// `Transposed` says that the tile is filled from a matrix that does not run along K.
template <class T, int Rows, int BK, LdsLayout Layout, bool Transposed = false> struct LdsTile {
    static constexpr unsigned PerChunk = ChunkBytes / sizeof(T), RowChunks = BK / PerChunk;
    static constexpr int Padding = Layout == LdsLayout::KFirst    ? Rows
                                   : Layout == LdsLayout::MnFirst ? RowChunks
                                                                  : 0;
    Bits<ChunkBytes> chunks[Rows * RowChunks + Padding];

    // For XOR. A line of eight chunks covers 32 banks, so short rows share a line. Sixteen cover
    // all 64 of gfx950's. The pattern repeats after `Period` rows.
    static constexpr unsigned Factor = RowChunks & -RowChunks;  // the largest power of two in it
    static constexpr unsigned Line = larger(Factor, 8), Keys = smaller(Line, 16);
    static constexpr int Period = larger(Keys * Line / Factor, Transposed ? 4 * PerChunk : 1);

    // Where chunk number `chunk` of a row is kept.
    __device__ static unsigned place(unsigned row, unsigned chunk) {
        if constexpr (Layout == LdsLayout::Plain) {
            return row * RowChunks + chunk;
        } else if constexpr (Layout == LdsLayout::KFirst) {
            return row * (RowChunks + 1) + chunk;  // a spare chunk after each row
        } else if constexpr (Layout == LdsLayout::MnFirst) {
            return chunk * (Rows + 1) + row;  // every row's first chunk, a spare, every second...
        } else {
            // Chunks swap places within a line, differently in each line.
            const unsigned plain = row * RowChunks + chunk;
            const unsigned line = Line % RowChunks == 0 ? row / (Line / RowChunks) : plain / Line;
            unsigned key = line % Keys;
            // Transposing lanes write rows that are PerChunk apart, which would share a key.
            if (Transposed) key ^= row / PerChunk % 4 * 2;
            return line * Line + (plain % Line ^ key);
        }
    }

    __device__ const T* at(unsigned row, unsigned k) const {
        return reinterpret_cast<const T*>(&chunks[place(row, k / PerChunk)]) + k % PerChunk;
    }
    template <class Values> __device__ void store(unsigned row, unsigned k, Values values) {
        *(Bits<sizeof(Values)>*)at(row, k) = bits_as<Bits<sizeof(Values)>>(values);
    }

    // The same tile, from a whole number of periods down. Accesses that differ only in this share
    // an address register, because the instruction itself has room for a constant offset.
    __device__ LdsTile& from_row(int row) const { return *(LdsTile*)at(row, 0); }
    __host__ __device__ static constexpr int whole_periods(int row) { return row - row % Period; }
};

// One K step's tiles of A and B.
template <class Config> struct LdsBuffer {
    template <int Rows, bool Transposed>
    using TileOf = LdsTile<typename Config::Input, Rows, Config::BK, Config::Layout, Transposed>;

    TileOf<Config::BM, Config::MajorA == Major::Column> a;
    TileOf<Config::BN, Config::MajorB == Major::Row> b;
};
