// The Gluon tutorial's four-wave kernels: 2×2 waves on a 256×256×64 tile, one to a SIMD.
#include "parts.hpp"

// An fp16 MFMA into four named AGPRs. The sums fill all 256, and left to itself clang shuffles and
// spills them inside the loop. The originals pin theirs too.
template <int First> INLINE void mfma_into(const Chunk (&a)[2], const Chunk (&b)[2], int part) {
#ifdef __gfx950__
    asm volatile("v_mfma_f32_16x16x32_f16 a[%2:%3], %0, %1, a[%2:%3]" ::"v"(a[part]), "v"(b[part]),
                 "n"(First), "n"(First + 3));
#else
    const Chunk x = a[part / 2], y = b[part / 2];
    const Bits<8> first = part % 2 ? x.hi : x.lo, second = part % 2 ? y.hi : y.lo;
    asm volatile("v_mfma_f32_16x16x16_f16 a[%2:%3], %0, %1, a[%2:%3]" ::"v"(first), "v"(second),
                 "n"(First), "n"(First + 3));
#endif
}
template <int First>
INLINE void bf16_mfma_into(const Chunk (&a)[2], const Chunk (&b)[2], int part) {
    const Chunk x = a[part / 2], y = b[part / 2];
    const Bits<8> first = part % 2 ? x.hi : x.lo, second = part % 2 ? y.hi : y.lo;
    asm volatile("v_mfma_f32_16x16x16_bf16 a[%2:%3], %0, %1, a[%2:%3]" ::"v"(first), "v"(second),
                 "n"(First), "n"(First + 3));
}
template <int Register> INLINE void clear_agpr() {
    asm volatile("v_accvgpr_write_b32 a[%0], 0" ::"n"(Register) : "a255");
}
template <int Register> INLINE float read_agpr() {
    float value;
    asm volatile("v_accvgpr_read_b32 %0, a[%1]" : "=v"(value) : "n"(Register));
    return value;
}

// The tile as four quadrants. The four half panels are B's left, A's top, A's bottom and B's right.
// Each region multiplies one quadrant, reads the next half that it will need, and refills another.
template <class T> struct Quadrants {
    Tile corner;
    Operand from[4];
    int first[4];  // this wave's first row of each half
    Fragments<4> halves[4];

    INLINE Quadrants(const T* A, const T* B, int K, Tile at)
        : corner(at),
          from{{B, at.col, K}, {A, at.row, K}, {A, at.row + 128, K}, {B, at.col + 128, K}},
          first{wave() % 2 * 64, wave() / 2 * 64, wave() / 2 * 64, wave() % 2 * 64} {
        unrolled<256>([](auto i) { clear_agpr<i>(); });
    }

    // `between(i)` goes before the ith MFMA.
    template <int R, class Between> INLINE void region(Between between) {
        unrolled<16 * MfmasPerRow<T>>([&](auto i) {
            constexpr int tile = i / MfmasPerRow<T>, part = i % MfmasPerRow<T>;
            const auto &x = halves[1 + R % 2].chunks[tile / 4],
                       &y = halves[R / 2 * 3].chunks[tile % 4];
            between(i), pin();
            if constexpr (same<T, half>)
                mfma_into<R * 64 + tile * 4>(y, x, part);
            else
                bf16_mfma_into<R * 64 + tile * 4>(y, x, part);
            pin();
        });
    }
    INLINE void store(Result<T>* C, int N) const {
        asm volatile("s_nop 15");  // the compiler cannot see that the last MFMAs must finish
        unrolled<4>([&](auto r) {
            Sums<T, 4, 4, true> quadrant;
            unrolled<64>([&](auto i) {
                quadrant.sums[i / 16][i / 4 % 4][i % 4] = read_agpr<decltype(r){} * 64 + i>();
            });
            const int top = corner.row + r % 2 * 128 + first[1];
            quadrant.store(C, N, top, corner.col + r / 2 * 128 + first[0]);
            pin();
        });
    }
};

// No pipeline. Guarded loads go to registers. As in the original's published assembly, they then
// pass through a small LDS buffer 32 rows at a time, with two barriers for each.
template <class T> __global__ __launch_bounds__(256) void baseline(GEMM_PARAMETERS) {
    __shared__ Panel<32, ByRowPair> panel;
    Quadrants<T> q(A, B, K, my_corner<256, 0, 1>(M, N));
    const int first[] = {wave() % 2 * 16, wave() / 2 * 16, wave() / 2 * 16, wave() % 2 * 16};
    for (int step = 0; step * 64 < K; ++step) {
        Staged<32, 256> staged[16] = {};
        unrolled<16>([&](auto i) {
            int k = step * 64 + threadIdx.x % 8 * 8;
            asm volatile("" : "+v"(k));  // every load has its own branch
            // Rows 0 to 15 of a pass are for one wave's fragment, and the rest for the other's.
            const unsigned row = threadIdx.x / 128 * 64 + i % 4 * 16 + threadIdx.x / 8 % 16;
            if (k < K) staged[i].chunks[0] = q.from[i / 4].load_row(step, row);
        });
        unrolled<16>([&](auto i) {
            wait_for_lds(), barrier();
            staged[i].write(panel);
            wait_for_lds(), barrier();
            Fragments<1> one;
            one.read(panel, first[i / 4]);
            __builtin_memcpy(q.halves[i / 4].chunks[i % 4], one.chunks, sizeof(one));
        });
        unrolled<4>([&](auto r) { q.template region<r>([](int) {}); });
    }
    q.store(C, N);
}

// A whole step is loaded straight to LDS, read, then multiplied. With two buffers, the loads are
// for the next step.
template <class T, int Buffers, Swizzle S>
__global__ __launch_bounds__(256) void direct(GEMM_PARAMETERS) {
    __shared__ Panel<128, S> panels[Buffers][4];
    Quadrants<T> q(A, B, K, my_corner<256, 0, 1>(M, N));
    const auto copy = [&](int step) __attribute__((always_inline)) {
        unrolled<4>([&](auto h) { q.from[h].template copy<256>(panels[step % Buffers][h], step); });
    };
    const auto multiply = [&](int step) __attribute__((always_inline)) {
        barrier();
        unrolled<4>([&](auto h) { q.halves[h].read(panels[step % Buffers][h], q.first[h]); });
        unrolled<4>([&](auto r) { q.template region<r>([](int) {}); });
        barrier();
    };
    if (Buffers == 2) copy(0);
#pragma nounroll
    for (int step = 0; step < K / 64 - (Buffers - 1); ++step) {
        copy(step + Buffers - 1), wait_for_loads<16 * (Buffers - 1)>(), multiply(step);
    }
    if (Buffers == 2) wait_for_loads<0>(), multiply(K / 64 - 1);
    q.store(C, N);
}

// gfx950: two buffers, loaded directly, two steps ahead. Interleaved, an LDS read goes beside each
// of the first MFMAs and then a load beside every fourth; if not, they come in a clump.
template <class T, bool Interleaved, int Run, int Height>
__global__ __launch_bounds__(256) void direct_quadrants(GEMM_PARAMETERS) {
    __shared__ Panel<128, ByRowPair> panels[2][4];
    Quadrants<T> q(A, B, K, my_corner<256, Run, Height>(M, N));
    const int steps = K / 64;  // even
    unrolled<8>([&](auto i) { q.from[i % 4].template copy<256>(panels[i / 4][i % 4], i / 4); });
    wait_for_loads<24>(), barrier();
    unrolled<2>([&](auto h) { q.halves[h].read(panels[0][h], q.first[h]); });

    const auto two_steps = [&](int step, bool more) __attribute__((always_inline)) {
        unrolled<8>([&](auto n) {
            constexpr int r = n % 4, next = (n + 2) % 8;
            if (more)
                wait_for_loads<20>();
            else
                wait_for_loads<larger(20 - 4 * n, 0)>();
            wait_for_lds(), barrier();
            const auto move = [&](int i) __attribute__((always_inline)) {
                if (i < 8 && (more || n < 6))
                    q.halves[next % 4].read_one(panels[next / 4][next % 4], q.first[next % 4], i);
                if (i >= 8 && i < 24 && i % 4 == 0 && more)
                    q.from[r].template copy_pass<256>(panels[n / 4][r], step + 2 + n / 4,
                                                      i / 4 - 2);
            };
            if (!Interleaved) unrolled<24>(move), pin();
            q.template region<r>([&](int i) {
                if (Interleaved) move(i);
            });
        });
    };
    for (int step = 0; step < steps - 2; step += 2) two_steps(step, true);
    two_steps(0, false);
    q.store(C, N);
}

// gfx942: one buffer, refilled half by half from registers. Two MFMAs cover each LDS access.
template <class T, Swizzle S>
__global__ __launch_bounds__(256) void staged_quadrants(GEMM_PARAMETERS) {
    __shared__ Panel<128, S> panels[4];
    Quadrants<T> q(A, B, K, my_corner<256, -1, 4>(M, N));
    Staged<128, 256> staged[4];
    const int steps = K / 64;  // two or more
    unrolled<4>([&](auto h) { staged[h].load(q.from[h], 0); });
    unrolled<4>([&](auto h) { staged[h].write(panels[h]), staged[h].load(q.from[h], 1), pin(); });
    wait_for_lds(), barrier();
    unrolled<2>([&](auto h) { q.halves[h].read(panels[h], q.first[h]); });

    const auto one_step = [&](int step, int remaining) __attribute__((always_inline)) {
        unrolled<4>([&](auto r) {
            constexpr int next = (r + 2) % 4;
            wait_for_lds(), barrier();
            q.template region<decltype(r){}>([&](int i) __attribute__((always_inline)) {
                if (i < 16 && i % 2 == 0 && (remaining > 0 || r < 2))
                    q.halves[next].read_one(panels[next], q.first[next], i / 2);
                if (i >= 16 && i < 24 && i % 2 == 0 && remaining > 0)
                    staged[r].write_pass(panels[r], i / 2 - 8);
                if (i >= 24 && i < 40 && i % 4 == 0 && remaining > 1)
                    staged[r].chunks[i / 4 - 6] = q.from[r].template load<256>(step + 2, i / 4 - 6);
            });
        });
    };
    for (int step = 0; step < steps - 2; ++step) one_step(step, 2);
    one_step(0, 1), one_step(0, 0);
    q.store(C, N);
}

// An ordinary 128×128×64 kernel with the next step in registers, to hold against MI250X figures
// whose own configuration was not published.
template <class T> __global__ __launch_bounds__(256, 2) void ordinary(GEMM_PARAMETERS) {
    __shared__ Panel<128, ByRow> a, b;
    const Tile corner = my_corner<128, 0, 4>(M, N);
    const Operand from_a(A, corner.row, K), from_b(B, corner.col, K);
    const int top = wave() / 2 * 64, left = wave() % 2 * 64;
    Sums<T, 4, 4, true> sums;
    Staged<128, 256> next_a, next_b;
    next_a.load(from_a, 0), next_b.load(from_b, 0);
    for (int step = 0; step < K / 64; ++step) {
        next_a.write(a), next_b.write(b);
        __syncthreads();
        if (step + 1 < K / 64) next_a.load(from_a, step + 1), next_b.load(from_b, step + 1);
        Fragments<4> x, y;
        x.read(a, top), y.read(b, left);
        sums.multiply(x, y);
        __syncthreads();
    }
    sums.store(C, N, corner.row + top, corner.col + left);
}
