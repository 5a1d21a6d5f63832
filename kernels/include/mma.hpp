// Mma<T, M, N, K>: one wave multiplies an M×K piece of A by a K×N piece of B on the matrix core.
// The pieces live in registers, a few elements in each of the 64 lanes.
//
//   A, B                   a lane's share of each piece: its "fragment"
//   C                      a lane's share of the M×N sums, `Outputs` of them
//   load_a(tile, row, k)   reads the piece that starts at (row, k) of an LDS tile. The tile can be
//   load_b(tile, col, k)   anything whose at(row, k) points into 16-byte chunks that run along K.
//   multiply(a, b, c)      c += a·b
//   row(i), col(i)         where this lane's c[i] belongs in the M×N result
//   Run                    how many of c's elements in a row are neighbouring columns
//
// port/amd_mma.hpp has the MFMA instructions and their lane maps.
#pragma once

#ifdef __HIP__
#include "port/amd_mma.hpp"
#else
#include "port/nvidia_mma.hpp"
#endif
