// The device side of HIP, for a clang with no ROCm beside it. Names and meanings are ROCm's.
#pragma once
#include "detail/language.h"
#include "detail/threads.h"
#include "detail/vector_types.h"

template <typename T> __HIP_BOTH constexpr T min(T a, T b) { return b < a ? b : a; }
template <typename T> __HIP_BOTH constexpr T max(T a, T b) { return a < b ? b : a; }
