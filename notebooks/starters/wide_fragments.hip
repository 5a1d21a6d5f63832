#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

using Half4 = _Float16 __attribute__((ext_vector_type(4)));
using Half8 = _Float16 __attribute__((ext_vector_type(8)));  // its .lo and .hi are each a Half4
using Float4 = float __attribute__((ext_vector_type(4)));

// A workgroup is one wave, and owns 16×16 of C. M and N are multiples of 16, and K of 32.
__global__ __launch_bounds__(64)
void wide_fragments(const half* A, const half* B, half* C, int M, int N, int K) {
    const int tile_row = blockIdx.x % (M / 16) * 16, tile_col = blockIdx.x / (M / 16) * 16;
    const int lane = threadIdx.x;

    // Change this loop.
    Float4 sums = {};
    for (int k = 0; k < K; k += 16) {
        const Half4 a = *(const Half4*)&A[(tile_row + lane % 16) * K + k + lane / 16 * 4];
        const Half4 b = *(const Half4*)&B[(tile_col + lane % 16) * K + k + lane / 16 * 4];
        sums = __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, sums, 0, 0, 0);
    }

    for (int i = 0; i < 4; ++i)
        C[(tile_row + lane / 16 * 4 + i) * N + tile_col + lane % 16] = __float2half(sums[i]);
}
