"""Gives the reference an epilogue that the learner wrote in HIP.

Only a compiler knows what such text means. So it is compiled alone, into a kernel that applies it
to one element per thread, and is run on the float64 product. That shares nothing else with the
kernel under test: its sums, its Ds and its stores are all still judged.
"""

from collections.abc import Sequence

import numpy as np

from . import dtypes, reference
from .devices.base import Device, Source
from .kernel import Kernel

_KERNEL = """\
#include "types.hpp"
using Number = {number};
__global__ void epilogue(const Number* inputs, Number* outputs, long long count) {{
    const long long element = blockIdx.x * 256LL + threadIdx.x;
    if (element >= count) return;
    const Number {variables};
    outputs[element] = (
        {expression}
    );
}}
"""


def epilogue_for(op: str, d_count: int, dtype: str, device: Device) -> reference.Epilogue:
    if op in reference.EPILOGUES:
        return reference.EPILOGUES[op]
    number = dtypes.numpy_dtype(dtypes.accumulator_of(dtype))
    names = ["c", *(f"d{index}" for index in range(d_count))]
    text = _KERNEL.format(
        number="int" if number.kind == "i" else "float",
        variables=", ".join(f"{x} = inputs[{i} * count + element]" for i, x in enumerate(names)),
        expression=op,
    )
    kernel = Kernel.build(Source(text, "op", "epilogue"), device)

    def apply(c: np.ndarray, ds: Sequence[np.ndarray]) -> np.ndarray:
        outputs = np.empty(c.shape, number)
        if c.size:
            inputs = np.array([c, *ds], number, order="C")
            kernel.launch(-(-c.size // 256), 256, inputs, outputs, c.size)
        return outputs.astype(np.float64)

    return apply
