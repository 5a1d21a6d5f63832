#include "gemm.hpp"

// The course's grouped kernel calls this for each finished sum. Make it do what NumPy would with
//     x = c * d0 + d1                   a scale and a bias
//     x = np.where(x > 0, x, 0.1 * x)   a "leaky" ReLU
//     e = x + d2                        a residual
struct Operation {
    static constexpr int DCount = 3;
    __device__ float operator()(float c, float d0, float d1, float d2) const {
        const float x = c * d0 + d1;
        return (x > 0 ? x : 0.1f * x) + d2;
    }
};
