// Atomics on global memory and LDS. Each returns the old value, and orders no other access.
#pragma once
#include "vector_types.h"

// Like hipcc's -munsafe-fp-atomics: allows the hardware's floating-point atomics, which are right
// for the ordinary device memory that kernels get here.
#define __HIP_HARDWARE_ATOMICS [[clang::atomic(no_fine_grained_memory, ignore_denormal_mode)]]

#define __HIP_ATOMIC(name, operation, scope)                                             \
    template <typename T>                                                                \
    __HIP_DEVICE __hip::for_numbers<T, T> name(T* address,                               \
                                               typename __hip::same<T>::type value) {    \
        __HIP_HARDWARE_ATOMICS {                                                         \
            return __hip_atomic_##operation(address, value, __ATOMIC_RELAXED, scope);    \
        }                                                                                \
    }
#define __HIP_ATOMICS(suffix, scope)                                                     \
    __HIP_ATOMIC(atomicAdd##suffix, fetch_add, scope)                                    \
    __HIP_ATOMIC(atomicSub##suffix, fetch_sub, scope)                                    \
    __HIP_ATOMIC(atomicMin##suffix, fetch_min, scope)                                    \
    __HIP_ATOMIC(atomicMax##suffix, fetch_max, scope)                                    \
    __HIP_ATOMIC(atomicAnd##suffix, fetch_and, scope)                                    \
    __HIP_ATOMIC(atomicOr##suffix, fetch_or, scope)                                      \
    __HIP_ATOMIC(atomicXor##suffix, fetch_xor, scope)                                    \
    __HIP_ATOMIC(atomicExch##suffix, exchange, scope)                                    \
    template <typename T>                                                                \
    __HIP_DEVICE T atomicCAS##suffix(T* address, typename __hip::same<T>::type expected, \
                                     typename __hip::same<T>::type value) {              \
        __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, \
                                             __ATOMIC_RELAXED, scope);                   \
        return expected;                                                                 \
    }
__HIP_ATOMICS(, __HIP_MEMORY_SCOPE_AGENT)
__HIP_ATOMICS(_system, __HIP_MEMORY_SCOPE_SYSTEM)
__HIP_ATOMIC(unsafeAtomicAdd, fetch_add, __HIP_MEMORY_SCOPE_AGENT)
__HIP_ATOMIC(unsafeAtomicMin, fetch_min, __HIP_MEMORY_SCOPE_AGENT)
__HIP_ATOMIC(unsafeAtomicMax, fetch_max, __HIP_MEMORY_SCOPE_AGENT)
__HIP_ATOMIC(safeAtomicAdd, fetch_add, __HIP_MEMORY_SCOPE_AGENT)
#undef __HIP_ATOMICS
#undef __HIP_ATOMIC

// These count from 0 to `limit`, or back, and wrap around.
__HIP_DEVICE unsigned atomicInc(unsigned* address, unsigned limit) {
    return __builtin_amdgcn_atomic_inc32(address, limit, __ATOMIC_RELAXED, "agent");
}
__HIP_DEVICE unsigned atomicDec(unsigned* address, unsigned limit) {
    return __builtin_amdgcn_atomic_dec32(address, limit, __ATOMIC_RELAXED, "agent");
}
