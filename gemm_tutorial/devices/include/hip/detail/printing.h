// printf and assert. On a GPU these call the host. Here they hand their values to the simulator
// through traps (see sim/instructions/printing.py), so they touch no memory and disturb no check.
#pragma once
#include "language.h"

namespace __hip {
enum trap { PRINT_ARGUMENT = 16, PRINT = 17, ASSERT_FAILED = 18 };

template <trap Kind, typename T> __HIP_DEVICE void tell_simulator(T value) {
    static_assert(!__is_class(T), "printf takes numbers and pointers: cast this, say to float");
    uint64_t bits;
    if constexpr (__is_floating_point(T)) bits = __builtin_bit_cast(uint64_t, double(value));
    else bits = (uint64_t)value;
    asm volatile("s_trap %1" : : "{v[0:1]}"(bits), "n"(Kind));
}
}  // namespace __hip

template <typename... Values> __HIP_DEVICE int printf(const char* format, Values... values) {
    (__hip::tell_simulator<__hip::PRINT_ARGUMENT>(values), ...);
    __hip::tell_simulator<__hip::PRINT>(format);
    return 0;
}

__HIP_DEVICE void __hip_assert_failed(const char* condition) {
    __hip::tell_simulator<__hip::ASSERT_FAILED>(condition);
}
__host__ void __hip_assert_failed(const char* condition);

[[noreturn]] __HIP_DEVICE void abort() { __builtin_trap(); }
