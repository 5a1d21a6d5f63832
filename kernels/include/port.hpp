// What the template asks of the hardware, apart from Mma. port/ has one body for each maker.
//
//   Window(base, bytes)        a stretch of global memory. Outside it loads give zeros and stores
//     .load<Bytes>(offset)     do nothing, and neither touches memory.
//     .store(offset, bits)
//     .copy_to_lds(offset, p)  lane l's DirectBytes go to p + l * DirectBytes, past the registers
//   UnalignedLoads             whether a Window can load a chunk from any address
//   wait_for_copies<T, C>()    until only this wave's last T tiles, of C copies each, are under way
//   lds_barrier()              __syncthreads for LDS alone: it leaves loads and copies in flight
//   wave_barrier()             the same among the lanes of one wave
//   keep_order()               the compiler moves no instruction past this point
//   set_priority<P>()          of the waves that are ready, the highest priority issues first
//   wave_index()               threadIdx.x / 64, known to be the same in every lane
//   unchanging(pointer)        promises that nothing writes there while the kernel runs
//   workgroup_memory<T>()      the kernel's LDS
#pragma once

#ifdef __HIP__
#include "port/amd.hpp"
#else
#include "port/nvidia.hpp"
#endif
