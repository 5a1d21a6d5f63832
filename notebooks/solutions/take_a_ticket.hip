#include <hip/hip_runtime.h>

// Job j adds 1 to x[starts[j]] up to x[starts[j + 1] - 1]. Like tiles, jobs differ in length.
// A few workgroups of 128 threads share them. *next_job is 0 when the kernel starts.
__global__ void tickets(float* x, const int* starts, int job_count, int* next_job) {
    __shared__ int ticket;
    while (true) {
        if (threadIdx.x == 0) ticket = atomicAdd(next_job, 1);
        __syncthreads();  // nobody reads the ticket until it is there
        const int job = ticket;
        __syncthreads();  // nobody draws another until everybody has read this one
        if (job >= job_count) return;
        for (int i = starts[job] + threadIdx.x; i < starts[job + 1]; i += blockDim.x) x[i] += 1;
    }
}
