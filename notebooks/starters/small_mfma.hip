#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>

using Half4 = _Float16 __attribute__((ext_vector_type(4)));
using Float4 = float __attribute__((ext_vector_type(4)));

// A workgroup is one wave, and owns 16×16 of C. All sizes are multiples of 16.
__global__ __launch_bounds__(64)
void small_mfma(const half* A, const half* B, half* C, int M, int N, int K) {
    const int tile_row = blockIdx.x % (M / 16) * 16, tile_col = blockIdx.x / (M / 16) * 16;
    const int lane = threadIdx.x;

    Float4 sums = {};
    for (int k = 0; k < K; k += 16) {
        // Load a and b, and give them to __builtin_amdgcn_mfma_f32_16x16x16f16 (about 3 lines).
    }

    // Store this lane's four sums (about 2 lines).
}
