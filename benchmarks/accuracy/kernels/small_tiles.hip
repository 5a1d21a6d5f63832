// The first six steps of AMD's fp8 ladder. Workgroups go along the rows of C.
#include "parts.hpp"

INLINE float widen(fp8 x) { return __builtin_amdgcn_cvt_f32_fp8(x.bits, 0); }

// 16×16 threads, one output each.
template <class T> __global__ void naive(GEMM_PARAMETERS) {
    const Tile corner = my_corner<16, 0, 1>(M, N);
    const int row = corner.row + threadIdx.x / 16, col = corner.col + threadIdx.x % 16;
    float sum = 0;
    for (int k = 0; k < K; ++k) sum += widen(A[row * K + k]) * widen(B[col * K + k]);
    C[row * N + col] = sum;
}

// The same, through fp32 tiles in LDS. Each wave keeps its own four rows of A and its own copy of
// B.
template <class T> __global__ void tiled(GEMM_PARAMETERS) {
    __shared__ float a[16][16], b[4][16][16];
    const Tile corner = my_corner<16, 0, 1>(M, N);
    const int y = threadIdx.x / 16, x = threadIdx.x % 16;
    float sum = 0;
    for (int first = 0; first < K; first += 16) {
        a[y][x] = widen(A[(corner.row + y) * K + first + x]);
        for (int i = 0; i < 4; ++i) {
            const int k = y % 4 + 4 * i;
            b[y / 4][k][x] = widen(B[(corner.col + x) * K + first + k]);
        }
        __syncthreads();
        for (int k = 0; k < 16; ++k) sum += a[y][k] * b[y / 4][k][x];
        __syncthreads();
    }
    C[(corner.row + y) * N + corner.col + x] = sum;
}

enum Loads { Bytes, Chunks, Direct };

// One guarded byte a lane at a time, in a loop whose step is only known at run time.
template <class T, Swizzle S>
INLINE void copy_bytes(Panel<16, S>& panel, const T* matrix, int top, int rows, int first, int K) {
    for (int i = lane(); i < 16 * RowBytes; i += blockDim.x / 4) {
        const int row = top + i / RowBytes, k = first + i % RowBytes;
        ((T*)panel.chunks)[i] = row < rows && k < K ? matrix[row * K + k] : T{};
    }
}

// 2×2 waves. Each has one 16×16 tile of C, and loads all that it needs for itself.
template <class T, Loads How, Swizzle S> __global__ void one_mfma_a_wave(GEMM_PARAMETERS) {
    __shared__ Panel<16, S> a[4], b[4];
    const Tile corner = my_corner<32, 0, 1>(M, N);
    const int w = wave(), top = corner.row + w / 2 * 16, left = corner.col + w % 2 * 16;
    const Operand from_a(A, top, K), from_b(B, left, K);
    Sums<T, 1, 1, false> sums;
    for (int step = 0; step < K / RowBytes; ++step) {
        if constexpr (How == Bytes) {
            copy_bytes(a[w], A, top, M, step * RowBytes, K);
            copy_bytes(b[w], B, left, N, step * RowBytes, K);
        } else if constexpr (How == Chunks) {
            Staged<16, 64> staged;
            staged.load(from_a, step), staged.write(a[w]);
            staged.load(from_b, step), staged.write(b[w]);
        } else {
            from_a.copy<64>(a[w], step), from_b.copy<64>(b[w], step);
            wait_for_loads<0>();
        }
        __syncthreads();
        Fragments<1> x, y;
        x.read(a[w], 0), y.read(b[w], 0);
        sums.multiply(x, y);
        __syncthreads();
    }
    sums.store(C, N, top, left);
}
