// One operand of a hand-scheduled loop: its tile's layout in LDS, and a function for each
// instruction that moves it. Loads and reads are inline assembly, so the compiler does not know
// that they finish later and adds no waits. Every wait is the schedule's.
#pragma once
#include "port.hpp"
#include "types.hpp"

struct Element {
    int row, k;
};

// Rows of eight fragment-sized chunks, XOR-swizzled so that a fragment read has no conflicts.
template <int Rows, int BK> struct KContiguousTile {
    static constexpr int Chunk = BK / 8, ReadsPerFragment = 1, Patterns = 2;

    __device__ static constexpr unsigned offset(unsigned row, unsigned k) {
        return row * BK + (k ^ row / 2 % 8 * Chunk);
    }
    __device__ static Element element_at(unsigned offset) {
        return {int(offset / BK), int(offset % BK ^ offset / BK / 2 % 8 * Chunk)};
    }
    // Where a lane's first read starts, and how much further on each other read is.
    __device__ static Element first_read(int lane) { return {lane % 16, lane / 16 * Chunk}; }
    __device__ static constexpr Element step(int read, int half) {
        return {16 * read, half * BK / 2};
    }
    // The XOR leaves a few patterns of lane addresses. Every read is one of them plus a constant.
    __device__ static constexpr int pattern(int, int half) { return half; }
    __device__ static constexpr Element pattern_step(int pattern) { return step(0, pattern); }
};

// Panels of 64 rows (or 32), each stored one k after another, for gfx950's transposing read.
// LDS serves that half a wave at a time: 16 rows at each of k = 0 to 3 and 8 to 11.
template <int Rows, int BK> struct RowContiguousTile {
    static constexpr int Panel = Rows % 64 ? 32 : 64, ReadsPerFragment = 2, Patterns = Panel / 16;

    __device__ static constexpr unsigned swizzle(unsigned k) {
        return 16 * (k / 8 % 2) + (Panel == 64 ? 32 * (k / 2 % 2) : 0);
    }
    __device__ static constexpr unsigned offset(unsigned row, unsigned k) {
        return (row / Panel * BK + k) * Panel + (row % Panel ^ swizzle(k));
    }
    __device__ static Element element_at(unsigned offset) {
        const unsigned k = offset / Panel % BK;
        return {int(offset / (Panel * BK) * Panel + (offset % Panel ^ swizzle(k))), int(k)};
    }
    __device__ static Element first_read(int lane) {
        return {lane % 4 * 4, lane / 16 * 8 + lane / 4 % 4};
    }
    __device__ static constexpr Element step(int read, int half) {
        return {16 * (read / 2), half * BK / 2 + read % 2 * 4};
    }
    __device__ static constexpr int pattern(int read, int) { return read / 2 % Patterns; }
    __device__ static constexpr Element pattern_step(int pattern) { return step(2 * pattern, 0); }
};

// `Rows` is the tile's M for A, and its N for B. Elements have 16 bits.
template <int Rows, int BK, bool AlongK, int BufferBytes> struct ScheduledOperand {
    using Tile = If<AlongK, KContiguousTile<Rows, BK>, RowContiguousTile<Rows, BK>>;
    static constexpr int LoadBytes = BK == 64 ? 16 : 4;  // gfx942 has no wider load into LDS
    static constexpr int Loads = Rows * BK * 2 / (256 * LoadBytes);
    static constexpr int Reads = Rows / 32 * Tile::ReadsPerFragment;
    static constexpr int ReadBytes = BK / 4 / Tile::ReadsPerFragment;

    Window window;  // from the tile's first row on
    unsigned rows, row_stride, k_stride;
    unsigned k_bytes;         // the pointer: how far along K the loads have got
    unsigned sources[Loads];  // where in a K tile each of this lane's loads starts
    unsigned tile_address, write_address, read_addresses[Tile::Patterns];
    Bits<ReadBytes> reads[2][Reads];  // the fragments of each half

    __device__ ScheduledOperand(const void* data, unsigned all_rows, unsigned K, unsigned first_row,
                                unsigned wave_row, unsigned lds_address)
        : rows(min(unsigned(Rows), all_rows - first_row)), row_stride(AlongK ? K : 1),
          k_stride(AlongK ? 1 : all_rows), tile_address(lds_address),
          write_address(lds_address + wave_index() * 64 * LoadBytes) {
        window = Window((const short*)data + size_t(first_row) * row_stride,
                        K ? 2 * (AlongK ? rows * K : all_rows * K - first_row) : 0);
        // A load fills LDS in lane order, so the swizzle acts on the source. Rows past the edge
        // load row 0 instead: they only reach outputs that are never stored.
        unrolled<Loads>([&](int i) {
            const Element e = Tile::element_at((i * 256 + threadIdx.x) * LoadBytes / 2);
            sources[i] = 2 * ((e.row < rows ? e.row : 0) * row_stride + e.k * k_stride);
        });
        const Element first = Tile::first_read(threadIdx.x % 64);
        unrolled<Tile::Patterns>([&](int p) {
            const Element step = Tile::pattern_step(p);
            read_addresses[p] =
                lds_address + 2 * Tile::offset(wave_row + first.row + step.row, first.k + step.k);
        });
    }

    __device__ void point_at(int k_tile) { k_bytes = 2 * BK * k_stride * k_tile; }
    __device__ void advance() {
        asm volatile("s_add_u32 %0, %0, %1" : "+s"(k_bytes) : "s"(2 * BK * k_stride) : "scc");
    }

    // The two buffers are a power of two apart, so an XOR swaps them.
    __device__ void swap_write() {
        asm volatile("s_xor_b32 %0, %0, %1" : "+s"(write_address) : "n"(BufferBytes) : "scc");
    }
    __device__ void swap_read() {
#pragma unroll
        for (unsigned& address : read_addresses)
            asm volatile("v_xor_b32 %0, %1, %0" : "+v"(address) : "n"(BufferBytes));
    }

    // M0 says where in LDS the load goes. Hardware needs a pause between writing M0 and using it.
    template <int I> __device__ void load() {
        const unsigned to = write_address + I * 256 * LoadBytes;
#define LOAD(opcode)                                          \
    asm volatile("s_nop 0\n\t" opcode " %0, %1, %2 offen lds" \
                 : : "v"(sources[I]), "s"(window.descriptor), "s"(k_bytes), "{m0}"(to) : "memory")
        if constexpr (LoadBytes == 16) LOAD("buffer_load_dwordx4");
        else LOAD("buffer_load_dword");
#undef LOAD
    }

    template <int Half, int I> __device__ void read() {
        constexpr int P = Tile::pattern(I, Half);
        constexpr Element from = Tile::pattern_step(P), to = Tile::step(I, Half);
        constexpr int Further = 2 * (Tile::offset(to.row, to.k) - Tile::offset(from.row, from.k));
        auto& result = reads[Half][I];
#define READ(opcode) \
    asm volatile(opcode " %0, %1 offset:%2" : "=v"(result) : "v"(read_addresses[P]), "n"(Further))
        if constexpr (!AlongK) READ("ds_read_b64_tr_b16");
        else if constexpr (ReadBytes == 16) READ("ds_read_b128");
        else READ("ds_read_b64");
#undef READ
    }

    template <int Half, int F> __device__ Bits<BK / 4> fragment() const {
        if constexpr (AlongK) return reads[Half][F];
        else return __builtin_shufflevector(reads[Half][2 * F], reads[Half][2 * F + 1], 0, 1, 2, 3);
    }

    // Whether whole loads of the last K tile would stray into the next row, or lose the last
    // element to the range check, which works on 32-bit words.
    __device__ bool last_tile_is_ragged(int K) const {
        return K == 0 || K % BK != 0 || (!AlongK && k_stride % 2 != 0);
    }

    // Copies that tile into the first buffer an element at a time, with zeros past K.
    __device__ void copy_ragged_tile(unsigned first_k, unsigned K) {
        const auto tile = (__attribute__((address_space(3))) Bits<2>*)size_t(tile_address);
#pragma unroll 8
        for (unsigned i = 0; i < Rows * BK / 256; ++i) {
            const unsigned offset = i * 256 + threadIdx.x;
            const Element e = Tile::element_at(offset);
            const unsigned source = 2 * (e.row * row_stride + (first_k + e.k) * k_stride);
            const bool inside = e.row < rows && first_k + e.k < K;
            tile[offset] = window.template load<2>(inside ? source : ~15u);
        }
    }
};
