// The device side of HIP, for a clang with no ROCm beside it. Names and meanings are ROCm's.
#pragma once
#include <assert.h>

#include "detail/atomics.h"
#include "detail/host.h"
#include "detail/integers.h"
#include "detail/language.h"
#include "detail/maths.h"
#include "detail/memory.h"
#include "detail/printing.h"
#include "detail/threads.h"
#include "detail/vector_types.h"
#include "detail/waves.h"
