// Eight waves, 2×4, two to a SIMD. The second four run one barrier behind the first, so that one
// wave of each SIMD multiplies while the other moves data.
#include "parts.hpp"

INLINE void fall_behind(bool behind) {
    if (behind) barrier();
}

template <class T, class Quadrants>
INLINE void store_quadrants(const Quadrants& sums, Result<T>* C, int N, int half, int top,
                            int left) {
    unrolled<4>([&](auto q) { sums[q].store(C, N, top + q / 2 * half, left + q % 2 * half); });
}

// gfx950: the tile as four quadrants, with each half of A and B loaded straight into LDS, up to
// two steps ahead. The last step of AMD's fp8 ladder, and HipKittens' bf16 kernel.
template <class T, int Size, int Run, int Height>
__global__ __launch_bounds__(512, 2) void direct(GEMM_PARAMETERS) {
    constexpr int Half = Size / 2, Rows = Half / 32, Cols = Half / 64, Passes = Half / 64;
    __shared__ Panel<Half, ByRowPair> a[2][2], b[2][2];  // by buffer, then half
    const Tile corner = my_corner<Size, Run, Height>(M, N);
    const Operand from_a[] = {{A, corner.row, K}, {A, corner.row + Half, K}};
    const Operand from_b[] = {{B, corner.col, K}, {B, corner.col + Half, K}};
    const int top = wave() / 4 * Rows * 16, left = wave() % 4 * Cols * 16;
    const int steps = K * sizeof(T) / RowBytes;  // even
    Sums<T, Rows, Cols, false> sums[4];

    for (int step = 0; step < 2; ++step) {
        from_b[0].template copy<512>(b[step][0], step),
            from_a[0].template copy<512>(a[step][0], step);
        from_b[1].template copy<512>(b[step][1], step);
        if (step == 0) from_a[1].template copy<512>(a[0][1], 0);
    }
    wait_for_loads<3 * Passes>();
    barrier();
    fall_behind(wave() >= 4);

    const auto one_step = [&](int step, int now, int remaining) __attribute__((always_inline)) {
        Fragments<Rows> x;
        Fragments<Cols> y0, y1;
        y0.read(b[now][0], left), pin(), x.read(a[now][0], top);
        if (remaining > 0) from_a[1].template copy<512>(a[!now][1], step + 1);
        pin(), __builtin_amdgcn_s_waitcnt(0xC07F | 2 * Rows << 8);  // B's first half has been read
        take_turn([&] { wait_for_lds(), sums[0].multiply(x, y0); });
        y1.read(b[now][1], left);
        if (remaining > 1) from_b[0].template copy<512>(b[now][0], step + 2);
        take_turn([&] { wait_for_lds(), sums[1].multiply(x, y1); });
        x.read(a[now][1], top);
        if (remaining > 1) from_a[0].template copy<512>(a[now][0], step + 2);
        take_turn([&] { wait_for_lds(), sums[2].multiply(x, y0); });
        if (remaining > 1)
            from_b[1].template copy<512>(b[now][1], step + 2), wait_for_loads<3 * Passes>();
        else
            wait_for_loads<0>();
        take_turn([&] { sums[3].multiply(x, y1); });
    };
    for (int step = 0; step < steps - 2; step += 2) one_step(step, 0, 2), one_step(step + 1, 1, 2);
    one_step(steps - 2, 0, 1), one_step(steps - 1, 1, 0);
    fall_behind(wave() < 4);
    store_quadrants<T>(sums, C, N, Half, corner.row + top, corner.col + left);
}

// gfx942: one 256×256×64 buffer fills LDS, so the next step waits in registers. The Gluon
// tutorial's eight-wave kernel.
template <class T, Swizzle S> __global__ __launch_bounds__(512, 2) void staged(GEMM_PARAMETERS) {
    __shared__ Panel<256, S> a, b;
    const Tile corner = my_corner<256, -1, 4>(M, N);
    const Operand from_a(A, corner.row, K), from_b(B, corner.col, K);
    const int top = wave() / 4 * 64, left = wave() % 4 * 32;
    Sums<T, 4, 2, true> sums[4];
    Staged<256, 512> next_a, next_b;
    Fragments<4> x;
    Fragments<2> y0, y1;

    next_b.load(from_b, 0), next_a.load(from_a, 0);
    next_b.write(b), next_a.write(a);
    wait_for_lds(), barrier();
    y0.read(b, left), wait_for_lds();
    fall_behind(wave() >= 4);

    const auto one_step = [&](int step, bool more) __attribute__((always_inline)) {
        if (more) next_b.load(from_b, step + 1);
        x.read(a, top), wait_for_lds();
        take_turn([&] { sums[0].multiply(x, y0); });
        if (more) next_a.load(from_a, step + 1);
        y1.read(b, 128 + left), wait_for_lds();
        take_turn([&] { sums[1].multiply(x, y1); });
        x.read(a, 128 + top);
        if (more) next_b.write(b);
        wait_for_lds();
        take_turn([&] { sums[2].multiply(x, y0); });
        if (more) y0.read(b, left), next_a.write(a), wait_for_lds();
        take_turn([&] { sums[3].multiply(x, y1); });
    };
    for (int step = 0; step < K / 64 - 1; ++step) one_step(step, true);
    one_step(0, false);
    fall_behind(wave() < 4);
    store_quadrants<T>(sums, C, N, 128, corner.row + top, corner.col + left);
}

// A wave's sums for `sliced`, on 16x16x16 or 32x32x8 MFMAs, a slice of 16 values of K at a time.
template <class T, int Size, int Edge> struct Slices {
    static constexpr int Rows = Size / 2 / Edge, Cols = Size / 4 / Edge, Parts = Edge / 16;
    using Lds = Bits<8>[Size][16];  // eight bytes at a time, XORed with the row
    Vector<float, Edge * Edge / 64> sums[Rows][Cols] = {};
    Bits<8> x[4][Rows][Parts], y[4][Cols][Parts];

    template <int Count>
    static INLINE void read(Bits<8> (&to)[Count][Parts], Lds& lds, int top, int slice) {
        unrolled<Count * Parts>([&](auto i) {
            const int row = lane() % Edge, unit = slice * 4 + i % Parts * 2 + lane() / Edge;
            to[i / Parts][i % Parts] = lds[top + i / Parts * Edge + row][unit ^ row % 16];
        });
    }
    INLINE void multiply(int slice) {
        unrolled<Parts * Rows * Cols>([&](auto i) {
            const int part = i / (Rows * Cols), row = i / Cols % Rows, col = i % Cols;
            const Bits<8> a = x[slice][row][part], b = y[slice][col][part];
            auto& sum = sums[row][col];
            using Four = Vector<_Float16, 4>;
            if constexpr (Edge == 16)
                sum = mfma_16x16x16<T>(a, b, sum);
            else
                sum = __builtin_amdgcn_mfma_f32_32x32x8f16(bits_as<Four>(b), bits_as<Four>(a), sum,
                                                           0, 0, 0);
        });
    }
    INLINE void store(Result<T>* C, int N, int top, int left) const {
        if constexpr (Edge == 16) {
            Sums<T, Rows, Cols, false> copy;
            __builtin_memcpy(copy.sums, sums, sizeof(sums));
            copy.store(C, N, top, left);
        } else
            unrolled<Rows * Cols * 4>([&](auto i) {  // transposed: four neighbours in a row
                const int row = i / 4 / Cols, col = i / 4 % Cols;
                Array<Result<T>, 4> four;
                for (int j = 0; j < 4; ++j) four[j] = sums[row][col][i % 4 * 4 + j];
                Result<T>* to =
                    C + int64(top + row * 32 + lane() % 32) * N + left + lane() / 32 * 4;
                *(Bits<8>*)(to + col * 32 + i % 4 * 8) = bits_as<Bits<8>>(four);
            });
    }
};

// gfx942 again, but with each step cut along K into four turns, and eight-byte LDS accesses.
// HipKittens' CDNA3 kernel, and what Triton's ping-pong pass makes.
template <class T, int Size, int Edge, int Run>
__global__ __launch_bounds__(512, 2) void sliced(GEMM_PARAMETERS) {
    __shared__ Bits<8> a[Size][16], b[Size][16];
    const Tile corner = my_corner<Size, Run, 4>(M, N);
    const Operand from_a(A, corner.row, K), from_b(B, corner.col, K);
    const int top = wave() / 4 * (Size / 2), left = wave() % 4 * (Size / 4);
    Slices<T, Size, Edge> slices;
    Staged<Size, 512> next_a, next_b;

    const auto write = [&]() __attribute__((always_inline)) {
        unrolled<Size / 64>([&](auto pass) {
            const int row = threadIdx.x / 8 % 64, unit = threadIdx.x % 8 * 2 ^ row % 16;
            a[pass * 64 + row][unit] = next_a.chunks[pass].lo;
            a[pass * 64 + row][unit ^ 1] = next_a.chunks[pass].hi;
            b[pass * 64 + row][unit] = next_b.chunks[pass].lo;
            b[pass * 64 + row][unit ^ 1] = next_b.chunks[pass].hi;
        });
        wait_for_lds();
    };
    const auto read_a = [&](int slice) { slices.read(slices.x[slice], a, top, slice); };
    const auto read_b = [&](int slice) { slices.read(slices.y[slice], b, left, slice); };
    const auto one_step = [&](int step, bool more) __attribute__((always_inline)) {
        if (more) next_a.load(from_a, step + 1);
        read_a(0), read_b(0);
        take_turn([&] { wait_for_lds(), slices.multiply(0); });
        read_a(1), read_b(1), read_a(2);
        take_turn([&] { wait_for_lds(), slices.multiply(1); });
        if (more) next_b.load(from_b, step + 1);
        read_b(2), read_a(3), read_b(3), wait_for_lds();
        take_turn([&] { slices.multiply(2); });
        if (more) write();
        take_turn([&] { slices.multiply(3); });
    };
    next_a.load(from_a, 0), next_b.load(from_b, 0);
    write();
    barrier();
    fall_behind(wave() >= 4);
    for (int step = 0; step < K / 64 - 1; ++step) one_step(step, true);
    one_step(0, false);
    fall_behind(wave() < 4);
    slices.store(C, N, corner.row + top, corner.col + left);
}
