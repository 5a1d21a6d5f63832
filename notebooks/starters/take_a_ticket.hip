#include <hip/hip_runtime.h>

// Job j adds 1 to x[starts[j]] up to x[starts[j + 1] - 1]. Like tiles, jobs differ in length.
// A few workgroups of 128 threads share them. *next_job is 0 when the kernel starts.
__global__ void tickets(float* x, const int* starts, int job_count, int* next_job) {
    // Replace this stride with tickets from next_job (about 7 lines).
    for (int job = blockIdx.x; job < job_count; job += gridDim.x) {
        for (int i = starts[job] + threadIdx.x; i < starts[job + 1]; i += blockDim.x) x[i] += 1;
    }
}
