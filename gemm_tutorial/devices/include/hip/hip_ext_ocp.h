// ROCm's storage types for the OCP formats. Convert with hip_fp8.h, or with clang's builtins.
#pragma once
#include "hip_fp8.h"

typedef uint8_t __amd_fp8_storage_t;
typedef uint16_t __amd_fp8x2_storage_t;
typedef uint8_t __amd_fp4x2_storage_t;
typedef uint32_t __amd_fp4x8_storage_t;
typedef uint32_t __amd_fp8x8_storage_t __attribute__((vector_size(8)));
typedef uint32_t __amd_fp6x32_storage_t __attribute__((ext_vector_type(6)));
typedef int8_t __amd_scale_t;
