// MultiD: an elementwise operation on the finished sum and on up to four D tensors.
// An operation is a struct with `DCount` and a call operator that takes c and that many Ds:
//
//     struct BiasAndRelu {
//         static constexpr int DCount = 1;
//         __device__ float operator()(float c, float d0) const { return fmaxf(c + d0, 0.0f); }
//     };
#pragma once

constexpr int MostDs = 4;

struct Identity {
    static constexpr int DCount = 0;
    template <class T> __device__ T operator()(T c) const { return c; }
};

template <class Op, class T> __device__ T apply(T c, const T (&d)[MostDs]) {
    static_assert(Op::DCount <= MostDs);
    if constexpr (Op::DCount == 0) return Op()(c);
    else if constexpr (Op::DCount == 1) return Op()(c, d[0]);
    else if constexpr (Op::DCount == 2) return Op()(c, d[0], d[1]);
    else if constexpr (Op::DCount == 3) return Op()(c, d[0], d[1], d[2]);
    else return Op()(c, d[0], d[1], d[2], d[3]);
}
