// A Window in plain C++, for where the hardware's own range check does not reach.
#pragma once
#include "../types.hpp"

template <class OffsetType> struct PointerWindow {
    using Offset = OffsetType;
    char* base;
    Offset bytes;

    PointerWindow() = default;
    __device__ PointerWindow(const void* base, Offset bytes) : base((char*)base), bytes(bytes) {}

    template <int Bytes> __device__ Bits<Bytes> load(Offset offset) const {
        Bits<Bytes> bits = {};
        if (offset < bytes) bits = *reinterpret_cast<const Bits<Bytes>*>(base + offset);
        return bits;
    }
    template <class T> __device__ void store(Offset offset, T bits) const {
        if (offset < bytes) *reinterpret_cast<T*>(base + offset) = bits;
    }
};

using WideWindow = PointerWindow<unsigned long long>;
