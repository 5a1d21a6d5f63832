// Enough of the host's side that a file with a main() and <<<>>> launches compiles unchanged.
// None of it is ever run: only the kernels are compiled, and Python launches them.
#pragma once
#include "threads.h"

enum hipError_t { hipSuccess = 0 };
enum hipMemcpyKind {
    hipMemcpyHostToHost,
    hipMemcpyHostToDevice,
    hipMemcpyDeviceToHost,
    hipMemcpyDeviceToDevice,
    hipMemcpyDefault,
};
typedef struct ihipStream_t* hipStream_t;
typedef struct ihipEvent_t* hipEvent_t;
#define hipStreamDefault 0

extern "C" {
// What clang turns <<<>>> into, under its newer and its older convention.
hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t = 0, hipStream_t = 0);
hipError_t hipConfigureCall(dim3 grid, dim3 block, size_t = 0, hipStream_t = 0);

hipError_t hipFree(void*);
hipError_t hipHostFree(void*);
hipError_t hipMemcpy(void* to, const void* from, size_t, hipMemcpyKind);
hipError_t hipMemcpyAsync(void* to, const void* from, size_t, hipMemcpyKind, hipStream_t = 0);
hipError_t hipMemset(void*, int, size_t);
hipError_t hipMemsetAsync(void*, int, size_t, hipStream_t = 0);
hipError_t hipSetDevice(int);
hipError_t hipDeviceSynchronize();
hipError_t hipStreamCreate(hipStream_t*);
hipError_t hipStreamSynchronize(hipStream_t);
hipError_t hipStreamDestroy(hipStream_t);
hipError_t hipEventCreate(hipEvent_t*);
hipError_t hipEventRecord(hipEvent_t, hipStream_t = 0);
hipError_t hipEventSynchronize(hipEvent_t);
hipError_t hipEventElapsedTime(float*, hipEvent_t, hipEvent_t);
hipError_t hipEventDestroy(hipEvent_t);
hipError_t hipGetLastError();
const char* hipGetErrorString(hipError_t);
}
template <typename T> hipError_t hipMalloc(T**, size_t);
template <typename T> hipError_t hipHostMalloc(T**, size_t, unsigned flags = 0);
template <typename T> hipError_t hipMallocManaged(T**, size_t);

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...) \
    (kernel)<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__)

// ROCm's hip_runtime.h brings in these parts of the C library.
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX __INT_MAX__
struct FILE;
extern FILE *stdout, *stderr;
int printf(const char*, ...);
int fprintf(FILE*, const char*, ...);
int puts(const char*);
void* malloc(size_t);
void* calloc(size_t, size_t);
void free(void*);
[[noreturn]] void abort();
[[noreturn]] void exit(int);
int atoi(const char*);
int rand();
void srand(unsigned);
