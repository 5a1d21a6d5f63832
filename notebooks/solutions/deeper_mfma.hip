#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

using Half8 = _Float16 __attribute__((ext_vector_type(8)));
using Float16 = float __attribute__((ext_vector_type(16)));

// For gfx950. A workgroup is one wave, and owns 32×32 of C.
// M and N are multiples of 32, and K of 16.
__global__ __launch_bounds__(64)
void deeper_mfma(const half* A, const half* B, half* C, int M, int N, int K) {
    const int tile_row = blockIdx.x % (M / 32) * 32, tile_col = blockIdx.x / (M / 32) * 32;
    const int lane = threadIdx.x;

    Float16 sums = {};
    for (int k = 0; k < K; k += 16) {
        const Half8 a = *(const Half8*)&A[(tile_row + lane % 32) * K + k + lane / 32 * 8];
        const Half8 b = *(const Half8*)&B[(tile_col + lane % 32) * K + k + lane / 32 * 8];
        sums = __builtin_amdgcn_mfma_f32_32x32x16_f16(a, b, sums, 0, 0, 0);
    }

    for (int i = 0; i < 16; ++i) {
        const int row = i / 4 * 8 + lane / 32 * 4 + i % 4, col = lane % 32;
        C[(tile_row + row) * N + tile_col + col] = __float2half(sums[i]);
    }
}
