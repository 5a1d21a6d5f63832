// hip_bfloat16: ROCm's older bfloat16, which holds its bits in `data` and computes through float.
#pragma once
#include "hip_runtime.h"

struct hip_bfloat16 {
    uint16_t data;
    enum truncate_t { truncate };

    hip_bfloat16() = default;
    __HIP_BOTH explicit hip_bfloat16(float x) : data(__builtin_bit_cast(uint16_t, __bf16(x))) {}
    // A NaN whose payload lies in the dropped bits must not turn into an infinity.
    __HIP_BOTH explicit hip_bfloat16(float x, truncate_t)
        : data(__builtin_bit_cast(uint32_t, x) >> 16 | (x != x)) {}
    __HIP_BOTH operator float() const { return __builtin_bit_cast(float, uint32_t(data) << 16); }
    __HIP_BOTH hip_bfloat16& operator=(float x) { return *this = hip_bfloat16(x); }

    static __HIP_BOTH hip_bfloat16 round_to_bfloat16(float x) { return hip_bfloat16(x); }
    static __HIP_BOTH hip_bfloat16 round_to_bfloat16(float x, truncate_t) {
        return hip_bfloat16(x, truncate);
    }

#define __HIP_ARITHMETIC(op)                                                     \
    friend __HIP_BOTH hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) { \
        return hip_bfloat16(float(a) op float(b));                               \
    }                                                                            \
    __HIP_BOTH hip_bfloat16& operator op##=(hip_bfloat16 b) { return *this = *this op b; }
    __HIP_ARITHMETIC(+) __HIP_ARITHMETIC(-) __HIP_ARITHMETIC(*) __HIP_ARITHMETIC(/)
#undef __HIP_ARITHMETIC
    __HIP_BOTH hip_bfloat16 operator-() const { return hip_bfloat16(-float(*this)); }
};
