// The main loop, three ways. Each K step moves a tile of A and B from global memory to LDS, from
// LDS to fragments, and through the matrix core. A pipeline overlaps the stages of several steps.
#pragma once
#include "loader.hpp"
#include "wave_tile.hpp"

template <class Config> using LdsBuffers = LdsBuffer<Config>[Config::LdsBuffers];

// Each wave reads as much of the step as its registers hold, and multiplies at its own pace.
template <class Config>
__device__ __forceinline__ void intrawave(WaveTile<Config>& wave, const LdsBuffer<Config>& buffer) {
    using Wave = WaveTile<Config>;
    unrolled<(Wave::Parts + 1) / 2>([&](auto pair) {
        constexpr int First = 2 * pair, Last = smaller(First + 2, Wave::Parts);
        unrolled<Last - First, First>([&](auto part) { wave.template read<part>(buffer); });
        keep_order();
        wave.template multiply<First * Wave::PartMultiplies, Last * Wave::PartMultiplies>();
        keep_order();
    });
}

// The workgroup's waves read together and multiply together. While they read, the matrix cores are
// free for another workgroup on the CU, and the other way round.
template <class Config>
__device__ __forceinline__ void interwave(WaveTile<Config>& wave, const LdsBuffer<Config>& buffer) {
    using Wave = WaveTile<Config>;
    unrolled<Wave::Parts>([&](auto part) {
        wave.template read<part>(buffer);
        keep_order();
        lds_barrier();  // keeps the waves in step, and after the last part frees the buffer
        set_priority<1>();
        wave.template multiply<part * Wave::PartMultiplies, (part + 1) * Wave::PartMultiplies>();
        keep_order();
        set_priority<0>();
    });
}

// mem, for GEMMs that wait on memory. A ring of registers keeps 32 KiB of loads in flight, and
// fragments are read just before they are needed.
template <class Config, class Loader>
__device__ __forceinline__ void mem(Loader& loader, WaveTile<Config>& wave,
                                    LdsBuffers<Config>& buffers) {
    constexpr int Ring = smaller(larger(ceil_div(32 * 1024, Loader::StepBytes), 2), 8);
    typename Loader::Registers ring[Ring];
    unrolled<Ring>([&](auto slot) { loader.load(ring[slot], buffers[0]); });

    unsigned step = 0;
    const auto one_step = [&](auto slot) {
        auto& buffer = buffers[step % Config::LdsBuffers];
        loader.refill(ring[slot], buffer);
        lds_barrier();  // nobody reads the buffer until everybody has written their part
        if constexpr (Config::Scheduler == Schedulers::Interwave) {
            interwave(wave, buffer);
        } else {
            intrawave(wave, buffer);
            if (Config::LdsBuffers == 1) lds_barrier();  // all have read it before it is refilled
        }
        return ++step < loader.steps;
    };
    // Registers cannot be indexed at run time, so the loop is unrolled once round the ring.
    while (unrolled_while<Ring>(one_step)) {}
}

// How compv3 and compv4 start: with every buffer full, and the first fragments read.
template <class Config, class Loader>
__device__ __forceinline__ void fill(Loader& loader, typename Loader::Registers& registers,
                                     WaveTile<Config>& wave, LdsBuffers<Config>& buffers) {
    loader.load(registers, buffers[0]);
    unrolled<Config::LdsBuffers>([&](auto i) {
        loader.refill(registers, buffers[i]);
        loader.template wait<Config::LdsBuffers - 1>();  // for the first buffer
    });
    lds_barrier();  // nobody reads the buffer until everybody has written their part
    wave.template read<0>(buffers[0]);
}

// Multiplies 0 to Last, while reading the rest of the step's fragments, each a part ahead.
template <int Last, class Config>
__device__ __forceinline__ void multiply_and_drain(WaveTile<Config>& wave,
                                                   const LdsBuffer<Config>& buffer) {
    using Wave = WaveTile<Config>;
    unrolled<Wave::Parts - 1>([&](auto part) {
        constexpr int Next = part + 1, First = part * Wave::PartMultiplies;
        constexpr int End = smaller(First + Wave::PartMultiplies, Last);
        wave.template multiply_while<First, End, Wave::PartReads>(
            [&](auto fragment) { wave.template read<Next, fragment>(buffer); });
    });
}

// compv3, for GEMMs that keep the matrix core busy. Fragments are read so early that the buffer is
// free halfway through a step, and can be refilled while the MFMAs go on:
//
//   MFMAs   |------------------------ this step -------------------------|
//   memory  | read last part ┃  store next tile, load one more  ┃ read first part of next step
//                         barrier                            barrier
template <class Config, class Loader>
__device__ __forceinline__ void compv3(Loader& loader, WaveTile<Config>& wave,
                                       LdsBuffers<Config>& buffers) {
    using Wave = WaveTile<Config>;
    constexpr int Refilled = Wave::Multiplies - Wave::PartMultiplies / 2;
    constexpr int Drained = larger(Refilled - Wave::PartMultiplies, 0);

    typename Loader::Registers registers;
    fill(loader, registers, wave, buffers);

    for (unsigned step = 0; step != loader.steps; ++step) {
        auto& buffer = buffers[step % Config::LdsBuffers];
        auto& next = buffers[(step + 1) % Config::LdsBuffers];  // with one buffer, the same

        multiply_and_drain<Drained>(wave, buffer);
        lds_barrier();  // nobody refills the buffer until everybody has read it

        wave.template multiply_while<Drained, Refilled, Loader::Jobs>(
            [&](auto job) { loader.template refill<job>(registers, buffer); });
        loader.template wait<Config::LdsBuffers - 1>();  // for the next step's buffer
        lds_barrier();  // nobody reads that until everybody's part has arrived

        wave.template multiply_while<Refilled, Wave::Multiplies, Wave::PartReads>(
            [&](auto fragment) { wave.template read<Wave::Parts, fragment>(next); });
        wave.next_step();
    }
}

// compv4 plays ping-pong with two buffers. One is refilled while the other is read, so a single
// barrier does the work of compv3's two.
template <class Config, class Loader>
__device__ __forceinline__ void compv4(Loader& loader, WaveTile<Config>& wave,
                                       LdsBuffers<Config>& buffers) {
    static_assert(Config::LdsBuffers == 2);
    using Wave = WaveTile<Config>;
    constexpr int Drained = Wave::Multiplies - Wave::PartMultiplies;
    constexpr int Reads = Wave::PartReads, Refills = Loader::Jobs, Jobs = Reads + Refills;

    typename Loader::Registers registers;
    fill(loader, registers, wave, buffers);

    for (unsigned step = 0; step != loader.steps; ++step) {
        auto& buffer = buffers[step % 2];
        auto& next = buffers[(step + 1) % 2];

        multiply_and_drain<Drained>(wave, buffer);
        loader.template wait<0>();  // for the next step's buffer
        lds_barrier();              // everybody has read this buffer, and has filled the next

        // Reads and refills take turns, in proportion to their numbers.
        wave.template multiply_while<Drained, Wave::Multiplies, Jobs>([&](auto job) {
            constexpr int Refill = job * Refills / Jobs;
            if constexpr ((job + 1) * Refills / Jobs > Refill)
                loader.template refill<Refill>(registers, buffer);
            else
                wave.template read<Wave::Parts, job - Refill>(next);
        });
        wave.next_step();
    }
}

template <class Config, class Loader>
__device__ __forceinline__ void pipeline(Loader loader, WaveTile<Config>& wave,
                                         LdsBuffers<Config>& buffers) {
    if constexpr (Config::Pipeline == Pipelines::Mem) mem(loader, wave, buffers);
    if constexpr (Config::Pipeline == Pipelines::Compv3) compv3(loader, wave, buffers);
    if constexpr (Config::Pipeline == Pipelines::Compv4) compv4(loader, wave, buffers);
    loader.template wait<0>();  // a copy from past the end of K still writes its zeros to LDS
}

// One stage after another, as in the first lessons. It is for a step or two at a ragged edge.
template <class Config, class Loader>
__device__ __forceinline__ void unpipelined(Loader loader, WaveTile<Config>& wave,
                                            LdsBuffer<Config>& buffer) {
    for (int step = 0; step != loader.steps; ++step) {
        typename Loader::Registers registers;
        loader.load(registers, buffer);
        lds_barrier();  // nobody overwrites the buffer until everybody has read it
        loader.store(registers, buffer);
        lds_barrier();  // nobody reads the buffer until everybody has written their part
        intrawave(wave, buffer);
    }
}

// Adds the work item's stretch of K to the wave's sums.
template <class Config>
__device__ __forceinline__ void main_loop(const WorkItem<Config>& work, WaveTile<Config>& wave,
                                          LdsBuffers<Config>& buffers) {
    using Narrow = Loader<Config, Config::LoadBytes>;
    if constexpr (Config::LoadBytes == ChunkBytes || !UnalignedLoads || Config::WideOffsets) {
        pipeline(Narrow(work, 0, work.k), wave, buffers);
    } else {
        // AMD can load a chunk from any address, so only a chunk that might hang over the end of
        // its row needs narrow loads. For rows that run along K, those are all in the last step.
        const bool overhangs =
            (Config::MajorA == Major::Column && work.problem.m - work.row < Config::BM) ||
            (Config::MajorB == Major::Row && work.problem.n - work.col < Config::BN);
        const int whole_k = overhangs ? 0 : work.k - work.k % Config::BK;
        if (whole_k > 0) pipeline(Loader<Config, ChunkBytes>(work, 0, whole_k), wave, buffers);
        if (whole_k < work.k) unpipelined(Narrow(work, whole_k, work.k), wave, buffers[0]);
    }
}
