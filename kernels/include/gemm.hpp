// Everything that the templated kernels are made of.
#pragma once
#include "types.hpp"

// Sums and fragments can stay in registers only if no call is left, not even to a lambda.
#ifdef __HIP__
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#endif
#include "epilogues.hpp"
#include "groups.hpp"
#include "pipelines.hpp"
#include "split_k.hpp"
#include "traits.hpp"
#include "work_item.hpp"
#ifdef __HIP__
#pragma clang attribute pop
#endif

// A workgroup's LDS. These take turns, so they share the space.
template <class Config> union Lds {
    LdsBuffers<Config> buffers;
    bool last_slice;
    typename EpilogueOf<Config>::Lds epilogue;
};

template <class Config> using InputOf = typename Config::Input;
template <class Config> using OutputOf = Output<InputOf<Config>>;
template <class Config> using SumOf = Accumulator<InputOf<Config>>;
