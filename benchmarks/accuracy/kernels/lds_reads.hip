// The published LDS microbenchmarks, for gfx950.
#include "parts.hpp"

#define READ "ds_read_b128 v[40:43], %0\n"
#define FOUR(text) text text text text
#define RUN(text, address) asm volatile(text::"v"(address) : "v40", "v41", "v42", "v43")

// Sixty-four reads in a row, of fp8 fragments whose rows are 1,024 bytes apart before padding.
__global__ void back_to_back(int pad_per_1024, int pad_per_2048) {
    const unsigned row = lane() % 16;
    const unsigned address =
        row * (1024 + pad_per_1024) + row / 2 * pad_per_2048 + lane() / 16 * 32;
    RUN(FOUR(FOUR(FOUR(READ))), address);
    wait_for_lds();
}

// Two lanes read the same banks, and the rest sit out.
__global__ void two_lanes(int first, int second) {
    if (lane() == first || lane() == second) RUN(READ, lane() == first ? 0 : 256);
    wait_for_lds();
}
