// No include guard: as in C, each inclusion looks at NDEBUG afresh.
#include <hip/detail/printing.h>

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __hip_assert_failed(#__VA_ARGS__))
#endif
