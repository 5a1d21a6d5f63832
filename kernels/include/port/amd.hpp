// port.hpp on AMD.
#pragma once
#include "../types.hpp"
#include "pointer_window.hpp"

// A buffer instruction takes a descriptor, held in four scalar registers, and a 32-bit offset from
// each lane. It checks the offsets against the descriptor's size for free.
using Descriptor = Vector<unsigned, 4>;
using LdsPointer = __attribute__((address_space(3))) void*;

// ROCm 6 has no builtins for these, so we call the compiler's intrinsics by name.
#define BUFFER_ACCESS(bytes, type)                                                         \
    __device__ Bits<bytes> buffer_load_##bytes(Descriptor, unsigned offset, int, int)      \
        __asm("llvm.amdgcn.raw.buffer.load." type);                                        \
    __device__ void buffer_store(Bits<bytes>, Descriptor, unsigned offset, int, int)       \
        __asm("llvm.amdgcn.raw.buffer.store." type);
BUFFER_ACCESS(1, "i8")
BUFFER_ACCESS(2, "i16")
BUFFER_ACCESS(4, "i32")
BUFFER_ACCESS(8, "v2i32")
BUFFER_ACCESS(16, "v4i32")
#undef BUFFER_ACCESS
__device__ void buffer_load_lds(Descriptor, LdsPointer, int bytes, unsigned offset, int, int, int)
    __asm("llvm.amdgcn.raw.buffer.load.lds");

#ifdef __gfx950__
constexpr int DirectBytes = 16;
#else
constexpr int DirectBytes = 4;
#endif

constexpr bool UnalignedLoads = true;

struct Window {
    using Offset = unsigned;
    Descriptor descriptor;

    Window() = default;
    __device__ Window(const void* base, unsigned bytes) {
        const auto address = reinterpret_cast<unsigned long long>(base);
        constexpr unsigned RawWords = 0x00020000;  // the data format: 32 bits, unconverted
        descriptor = {unsigned(address), unsigned(address >> 32) & 0xffff, bytes, RawWords};
    }

    template <int Bytes> __device__ Bits<Bytes> load(unsigned offset) const {
        if constexpr (Bytes == 1) return buffer_load_1(descriptor, offset, 0, 0);
        if constexpr (Bytes == 2) return buffer_load_2(descriptor, offset, 0, 0);
        if constexpr (Bytes == 4) return buffer_load_4(descriptor, offset, 0, 0);
        if constexpr (Bytes == 8) return buffer_load_8(descriptor, offset, 0, 0);
        if constexpr (Bytes == 16) return buffer_load_16(descriptor, offset, 0, 0);
    }
    template <class T> __device__ void store(unsigned offset, T bits) const {
        buffer_store(bits, descriptor, offset, 0, 0);
    }
    __device__ void copy_to_lds(unsigned offset, void* lds) const {
        buffer_load_lds(descriptor, (LdsPointer)lds, DirectBytes, offset, 0, 0, 0);
    }
};

// No memory access moves across this, though it is no instruction. A C++ fence is not enough:
// clang 22 will sink an LDS read past one, and past the barrier too, to be nearer to its use.
__device__ inline void compiler_fence() { asm volatile("" : : : "memory"); }

// s_waitcnt: until no more than this many global and LDS accesses are under way. Each kind
// finishes in order. The largest counts, 63 and 15, mean "do not wait".
template <int Global, int Lds> __device__ void wait_counts() {
    compiler_fence();
    __builtin_amdgcn_s_waitcnt(Global / 16 << 14 | Lds << 8 | 7 << 4 | Global % 16);
    compiler_fence();
}

template <int Tiles, int CopiesPerTile> __device__ void wait_for_copies() {
    wait_counts<smaller(Tiles * CopiesPerTile, 62), 15>();
}

__device__ inline void lds_barrier() {
    wait_counts<63, 0>();  // s_barrier by itself waits for no memory access
    __builtin_amdgcn_s_barrier();
    compiler_fence();
}

// A wave's LDS accesses happen in program order, so only the compiler needs telling.
__device__ inline void wave_barrier() { compiler_fence(); }

__device__ inline void keep_order() { __builtin_amdgcn_sched_barrier(0); }

template <int Priority> __device__ void set_priority() { __builtin_amdgcn_s_setprio(Priority); }

__device__ inline unsigned wave_index() { return __builtin_amdgcn_readfirstlane(threadIdx.x / 64); }

// Loads from the constant address space are scalar, which is where a descriptor has to be.
template <class T> __device__ const T* unchanging(const T* pointer) {
    using Constant = const __attribute__((address_space(4))) T*;
    return (const T*)(Constant)(unsigned long long)pointer;
}

template <class T> __device__ T& workgroup_memory() {
    __shared__ T memory;
    return memory;
}
