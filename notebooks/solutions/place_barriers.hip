#include <hip/hip_runtime.h>

// Subtracts from each row of an M×N matrix its largest element, as softmax does. N is at most 256.
// One workgroup of 256 threads does every row in turn.
__global__ __launch_bounds__(256)
void subtract_largest(const float* in, float* out, int M, int N) {
    __shared__ float largest[256];
    const int x = threadIdx.x;

    for (int row = 0; row < M; ++row) {
        const float mine = in[row * N + min(x, N - 1)];
        largest[x] = mine;
        __syncthreads();  // the first round reads what other waves have just written

        // In each round, the first half of those still in play take on the second half.
        for (int left = 128; left > 0; left /= 2) {
            if (x < left) {
                largest[x] = fmaxf(largest[x], largest[x + left]);
            }
            __syncthreads();  // so does each later round, and the subtraction
        }

        if (x < N) out[row * N + x] = mine - largest[0];
        __syncthreads();  // the next row overwrites what slower waves may still be reading
    }
}
