// What the validation kernels share. All compute C = A Bᵀ for whole tiles, with A stored M×K and B
// stored N×K, and take 128 bytes of every row at each step along K.
#pragma once
#include "tile_order.hpp"
#include "types.hpp"

#define INLINE __device__ __forceinline__

constexpr int RowBytes = 128;
using Chunk = Vector<unsigned, 4>;
using Sum = Vector<float, 4>;
template <class T> using Result = If<same<T, half>, half, bfloat16>;

INLINE int lane() { return threadIdx.x % 64; }
INLINE int wave() { return __builtin_amdgcn_readfirstlane(threadIdx.x / 64); }

// Keeps the compiler from moving anything across this point.
INLINE void pin() {
    asm volatile("" ::: "memory");
    __builtin_amdgcn_sched_barrier(0);
}
INLINE void barrier() { pin(), __builtin_amdgcn_s_barrier(), pin(); }
INLINE void wait_for_lds() { pin(), __builtin_amdgcn_s_waitcnt(0xC07F), pin(); }
template <int Left> INLINE void wait_for_loads() {
    asm volatile("s_waitcnt vmcnt(%0)" ::"n"(Left) : "memory");
}

// A wave's turn on the matrix core in a ping-pong kernel, while the wave beside it moves data.
template <class Multiply> INLINE void take_turn(Multiply multiply) {
    barrier();
    __builtin_amdgcn_s_setprio(1);
    multiply();
    __builtin_amdgcn_s_setprio(0);
    barrier();
}

// Each XCD takes `Run` tiles in a row (0: the hardware's order; -1: its whole share), and tiles go
// down strips that are `Height` tiles high.
template <int Size, int Run, int Height> INLINE Tile my_corner(int M, int N) {
    const unsigned rows = M / Size, cols = N / Size;
    unsigned index = blockIdx.x;
    if constexpr (Run < 0) index = xcd_remap(index, rows * cols);
    if constexpr (Run > 0) {
        const unsigned first = index / (Xcds * Run) * (Xcds * Run);
        if (first + Xcds * Run <= rows * cols) index = first + xcd_remap(index - first, Xcds * Run);
    }
    const Tile tile = tile_in_strips(index, rows, cols, Height);
    return {tile.row * Size, tile.col * Size};
}

enum Swizzle { Plain, ByRow, ByRowPair };

// Rows of an operand in LDS, as eight chunks each.
template <int Rows, Swizzle S> struct Panel {
    Chunk chunks[Rows][8];
    static INLINE int place(int row, int chunk) {
        return chunk ^ (S == Plain ? 0 : S == ByRow ? row % 8 : row / 2 % 8);
    }
};

// Rows of an operand in global memory. A pass of `Threads` threads covers Threads / 8 of them.
struct Operand {
    __amdgpu_buffer_rsrc_t rows;
    unsigned stride;  // in bytes
    template <class T>
    INLINE Operand(const T* matrix, int top, int K)
        : rows(__builtin_amdgcn_make_buffer_rsrc((void*)(matrix + int64(top) * K), 0, 1 << 30,
                                                 0x20000)),
          stride(K * sizeof(T)) {}

    INLINE Chunk load_row(int step, unsigned row, unsigned rows_above = 0) const {
        const unsigned offset = row * stride + threadIdx.x % 8 * 16;
        return __builtin_amdgcn_raw_buffer_load_b128(rows, offset,
                                                     step * RowBytes + rows_above * stride, 0);
    }
    template <int Threads> INLINE Chunk load(int step, int pass) const {
        return load_row(step, threadIdx.x % Threads / 8, pass * (Threads / 8));
    }

    // Straight to LDS. It is assembly so that the kernel, not the compiler, chooses when to wait.
    template <int Threads, int Rows, Swizzle S>
    INLINE void copy_pass(Panel<Rows, S>& panel, int step, int pass) const {
        const unsigned thread = threadIdx.x % Threads, row = thread / 8 + pass * Threads / 8;
        const unsigned offset = row * stride + panel.place(row, thread % 8) * 16;
        using InLds = __attribute__((address_space(3))) Chunk*;
        const InLds to = (InLds)panel.chunks[pass * Threads / 8 + wave() % (Threads / 64) * 8];
        asm volatile("s_mov_b32 m0, %0\n s_nop 0\n buffer_load_dwordx4 %1, %2, %3 offen lds"
                     :
                     : "s"(to), "v"(offset), "s"(rows), "s"(step * RowBytes)
                     : "memory");
    }
    template <int Threads, int Rows, Swizzle S>
    INLINE void copy(Panel<Rows, S>& panel, int step) const {
        unrolled<Rows * 8 / Threads>([&](auto pass) { copy_pass<Threads>(panel, step, pass); });
    }
};

// A panel on its way from global memory to LDS through registers.
template <int Rows, int Threads> struct Staged {
    static constexpr int Passes = Rows * 8 / Threads;
    Chunk chunks[Passes];
    INLINE void load(const Operand& from, int step) {
        unrolled<Passes>([&](auto pass) { chunks[pass] = from.load<Threads>(step, pass); });
    }
    template <Swizzle S> INLINE void write_pass(Panel<Rows, S>& panel, int pass) const {
        const unsigned thread = threadIdx.x % Threads, row = thread / 8 + pass * Threads / 8;
        panel.chunks[row][panel.place(row, thread % 8)] = chunks[pass];
    }
    template <Swizzle S> INLINE void write(Panel<Rows, S>& panel) const {
        unrolled<Passes>([&](auto pass) { write_pass(panel, pass); });
    }
};

// 16 × Count rows of a panel, as the matrix core takes them: two chunks a lane for each 16.
template <int Count> struct Fragments {
    Chunk chunks[Count][2];
    template <int Rows, Swizzle S>
    INLINE void read_one(const Panel<Rows, S>& panel, int top, int i) {
        const int row = lane() % 16, chunk = lane() / 16 + i % 2 * 4;
        chunks[i / 2][i % 2] = panel.chunks[top + i / 2 * 16 + row][panel.place(row, chunk)];
    }
    template <int Rows, Swizzle S> INLINE void read(const Panel<Rows, S>& panel, int top) {
        unrolled<2 * Count>([&](auto i) { read_one(panel, top, i); });
    }
};

#ifdef __gfx950__
template <class T> constexpr int MfmasPerRow = sizeof(T);
#else
template <class T> constexpr int MfmasPerRow = 4;
#endif

template <class T> INLINE Sum mfma_16x16x16(Bits<8> a, Bits<8> b, Sum c) {
    using Four = Vector<If<same<T, half>, _Float16, short>, 4>;
    if constexpr (same<T, half>)
        return __builtin_amdgcn_mfma_f32_16x16x16f16(bits_as<Four>(a), bits_as<Four>(b), c, 0, 0,
                                                     0);
    else
        return __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(bits_as<Four>(a), bits_as<Four>(b), c, 0,
                                                         0, 0);
}

INLINE Vector<int, 8> joined(const Chunk (&two)[2]) {
    return bits_as<Vector<int, 8>>(Array<Chunk, 2>{two[0], two[1]});
}

// One of the MfmasPerRow instructions that multiply a fragment by another.
template <class T> INLINE Sum mfma(const Chunk (&a)[2], const Chunk (&b)[2], Sum c, int part) {
#ifdef __gfx950__
    using Eight = Vector<If<same<T, half>, _Float16, __bf16>, 8>;
    if constexpr (sizeof(T) == 1)
        return __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(joined(a), joined(b), c, 0, 0, 0, 0,
                                                                0, 0);
    else if constexpr (same<T, half>)
        return __builtin_amdgcn_mfma_f32_16x16x32_f16(bits_as<Eight>(a[part]),
                                                      bits_as<Eight>(b[part]), c, 0, 0, 0);
    else
        return __builtin_amdgcn_mfma_f32_16x16x32_bf16(bits_as<Eight>(a[part]),
                                                       bits_as<Eight>(b[part]), c, 0, 0, 0);
#else
    const Chunk x = a[part / 2], y = b[part / 2];
    return mfma_16x16x16<T>(part % 2 ? x.hi : x.lo, part % 2 ? y.hi : y.lo, c);
#endif
}

// A wave's 16·Rows × 16·Cols sums. Transposed, a lane holds four neighbours in a row of C and
// stores them at once; otherwise it holds four in a column.
template <class T, int Rows, int Cols, bool Transposed> struct Sums {
    Sum sums[Rows][Cols] = {};

    INLINE void multiply(const Fragments<Rows>& a, const Fragments<Cols>& b) {
        unrolled<Rows * Cols * MfmasPerRow<T>>([&](auto i) {
            const int part = i % MfmasPerRow<T>, tile = i / MfmasPerRow<T>;
            const auto &x = a.chunks[tile / Cols], &y = b.chunks[tile % Cols];
            Sum& sum = sums[tile / Cols][tile % Cols];
            sum = Transposed ? mfma<T>(y, x, sum, part) : mfma<T>(x, y, sum, part);
        });
    }
    INLINE void store(Result<T>* C, int N, int top, int left) const {
        const unsigned across = lane() % 16, along = lane() / 16 * 4;
        char* corner = (char*)(C + int64(top) * N + left);
        unrolled<Rows * Cols>([&](auto tile) {
            const int row = tile / Cols * 16, col = tile % Cols * 16;
            Array<Result<T>, 4> four;
            for (int i = 0; i < 4; ++i) four[i] = sums[tile / Cols][tile % Cols][i];
            if constexpr (Transposed)
                *(Bits<8>*)(corner + 2 * ((row + across) * N + along) + 2 * col) =
                    bits_as<Bits<8>>(four);
            else
                for (int i = 0; i < 4; ++i)
                    *(Result<T>*)(corner + 2 * ((row + along + i) * N + across) + 2 * col) =
                        four[i];
        });
    }
};

#define GEMM_PARAMETERS const T *A, const T *B, Result<T>*C, int M, int N, int K
