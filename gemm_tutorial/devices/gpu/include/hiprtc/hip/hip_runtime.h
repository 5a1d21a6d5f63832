// hiprtc has HIP's device headers built in, and no standard library. ROCm's own files must not be
// included on top of them, so this folder answers for those names and adds what is missing.
#pragma once

// ROCm 6 declares some of these, as these same types; ROCm 7 declares none.
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;

#ifndef INFINITY
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#endif
#ifndef assert
#define assert(condition) ((condition) ? void() : __builtin_trap())
#endif
