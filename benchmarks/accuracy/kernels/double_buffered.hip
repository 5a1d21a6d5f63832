// Steps seven to ten of AMD's fp8 ladder: the next step loads straight into a second LDS buffer
// while this one is multiplied. A wave reads B, then reads and multiplies A in batches; with two
// wave tiles it does all that twice.
#include "parts.hpp"

template <class T, int Size, int WavesM, int WavesN, int WaveTiles, int Batches, Swizzle S>
__global__ __launch_bounds__(WavesM * WavesN * 64) void double_buffered(GEMM_PARAMETERS) {
    constexpr int Threads = WavesM * WavesN * 64;
    constexpr int Rows = Size / WavesM / WaveTiles / Batches / 16, Cols = Size / WavesN / 16;
    __shared__ Panel<Size, S> a[2], b[2];
    const Tile corner = my_corner<Size, 0, 1>(M, N);
    const Operand from_a(A, corner.row, K), from_b(B, corner.col, K);
    const int top = wave() / WavesN * (Size / WavesM), left = wave() % WavesN * Cols * 16;
    const int steps = K * sizeof(T) / RowBytes;
    Sums<T, Rows, Cols, false> sums[WaveTiles * Batches];

    from_a.copy<Threads>(a[0], 0), from_b.copy<Threads>(b[0], 0);
#pragma nounroll
    for (int step = 0; step < steps; ++step) {
        const int now = step % 2;
        wait_for_loads<0>();
        barrier();
        if (step + 1 < steps) {
            from_a.copy<Threads>(a[!now], step + 1), from_b.copy<Threads>(b[!now], step + 1);
        }
        Fragments<Cols> y;
        unrolled<WaveTiles * Batches>([&](auto batch) {
            if (batch % Batches == 0) y.read(b[now], left);
            Fragments<Rows> x;
            x.read(a[now], top + batch * Rows * 16);
            wait_for_lds();
            sums[batch].multiply(x, y);
            pin();
        });
    }
    unrolled<WaveTiles * Batches>([&](auto batch) {
        sums[batch].store(C, N, corner.row + top + batch * Rows * 16, corner.col + left);
    });
}
