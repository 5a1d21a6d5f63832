// Hopper's matrix instruction. A warpgroup (four warps) multiplies 64×16 of A by 16×N of B, both
// read straight from shared memory, and goes on with other work while the tensor cores do so.
#pragma once
#include "bulk_copy.hpp"
#include "types.hpp"

constexpr int WarpgroupThreads = 128, WgmmaM = 64, WgmmaK = 16;

// One thread's share of a 64×N result, with room for the widest N. The compiler drops the rest.
// Each warp owns 16 rows, and sums[8j] to sums[8j + 7] lie in columns 16j to 16j + 15.
using Sums = float[128];

// Describes K slice `slice` of an operand that bulk copies have left at `address`.
// With K contiguous, a slice is 32 bytes of every row. Otherwise it is 16 rows of each 64×64 box.
template <bool KContiguous> __device__ uint64_t describe(unsigned address, int slice) {
    constexpr uint64_t Swizzle128 = 1, ToNextEightRows = 8 * RowBytes, ToNextBox = 64 * RowBytes;
    constexpr int SliceBytes = KContiguous ? 2 * WgmmaK : WgmmaK * RowBytes;
    const unsigned start = address % (1 << 18) / 16 + slice * SliceBytes / 16;
    return start | ToNextBox / 16 << 16 | ToNextEightRows / 16 << 32 | Swizzle128 << 62;
}

// The instruction lists every register that it writes, so each N needs a text of its own.
#define SUMS_16 "%0, %1, %2, %3, %4, %5, %6, %7"
#define SUMS_32 SUMS_16 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define SUMS_48 SUMS_32 ", %16, %17, %18, %19, %20, %21, %22, %23"
#define SUMS_64 SUMS_48 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define SUMS_80 SUMS_64 ", %32, %33, %34, %35, %36, %37, %38, %39"
#define SUMS_96 SUMS_80 ", %40, %41, %42, %43, %44, %45, %46, %47"
#define SUMS_112 SUMS_96 ", %48, %49, %50, %51, %52, %53, %54, %55"
#define SUMS_128 SUMS_112 ", %56, %57, %58, %59, %60, %61, %62, %63"
#define SUMS_144 SUMS_128 ", %64, %65, %66, %67, %68, %69, %70, %71"
#define SUMS_160 SUMS_144 ", %72, %73, %74, %75, %76, %77, %78, %79"
#define SUMS_176 SUMS_160 ", %80, %81, %82, %83, %84, %85, %86, %87"
#define SUMS_192 SUMS_176 ", %88, %89, %90, %91, %92, %93, %94, %95"
#define SUMS_208 SUMS_192 ", %96, %97, %98, %99, %100, %101, %102, %103"
#define SUMS_224 SUMS_208 ", %104, %105, %106, %107, %108, %109, %110, %111"
#define SUMS_240 SUMS_224 ", %112, %113, %114, %115, %116, %117, %118, %119"
#define SUMS_256 SUMS_240 ", %120, %121, %122, %123, %124, %125, %126, %127"
#define BIND_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define BIND_16(i) BIND_4(i), BIND_4(i + 4), BIND_4(i + 8), BIND_4(i + 12)
#define BIND_64(i) BIND_16(i), BIND_16(i + 16), BIND_16(i + 32), BIND_16(i + 48)
#define WGMMA(n, types)                                                          \
    asm volatile("{ .reg .pred add; setp.ne.b32 add, %130, 0;\n"                 \
                 "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." types         \
                 " {" SUMS_##n "}, %128, %129, add, 1, 1, %131, %132; }"         \
                 : BIND_64(0), BIND_64(64)                                       \
                 : "l"(a), "l"(b), "r"(int(add)), "n"(int(!KInA)), "n"(int(!KInB)))
#define WIDTH(n)                                           \
    if constexpr (N == n) {                                \
        if constexpr (same<T, half>) WGMMA(n, "f16.f16");  \
        else WGMMA(n, "bf16.bf16");                        \
    }

// Starts sums = A·B, or sums += A·B. KInA and KInB say whether K is contiguous in each.
template <class T, int N, bool KInA, bool KInB>
__device__ __forceinline__ void wgmma(Sums& sums, uint64_t a, uint64_t b, bool add) {
    static_assert(N % 16 == 0 && 64 <= N && N <= 256);
    WIDTH(64) WIDTH(80) WIDTH(96) WIDTH(112) WIDTH(128) WIDTH(144) WIDTH(160)
    WIDTH(176) WIDTH(192) WIDTH(208) WIDTH(224) WIDTH(240) WIDTH(256)
}

// Multiplies are started in batches, and waited for by the batch.
__device__ inline void open_batch() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void close_batch() {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
template <int Left> __device__ void wait_for_batches() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Left) : "memory");
}

// Waits for them all. The empty statement stops the compiler from reading the sums any sooner.
__device__ __forceinline__ void wait_for_sums(Sums& sums) {
    wait_for_batches<0>();
    asm volatile("" : BIND_64(0), BIND_64(64) : : "memory");
}
