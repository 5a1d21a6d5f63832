#include <hip/hip_runtime.h>

// The weights are n bytes of OCP E4M3, times ocp_scale. Write FNUZ E4M3 bytes and a scale that give
// exactly the same weights, with NaN where there was NaN. One thread for each byte.
__global__ void ocp_to_fnuz(const unsigned char* ocp, float ocp_scale,
                            unsigned char* fnuz, float* fnuz_scale, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    // Your code here (about 5 lines). So far this only copies.
    fnuz[i] = ocp[i];
    if (i == 0) *fnuz_scale = ocp_scale;
}
