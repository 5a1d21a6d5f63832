"""What run.py gives to compute-sanitizer: every course kernel that this GPU can run.

With --planted it launches a faulty kernel instead, to show that the tool sees our launches.
"""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from workloads import HEADLINE_SHAPES, LADDER, LADDER_SHAPE, grouped

import gemm_tutorial as gt
from gemm_tutorial import catalog, check_shapes
from gemm_tutorial.selection import GROUPED_DEFAULTS, choose

PLANTED = """
__global__ void planted(float* out) {
    __shared__ float shared[64];
    shared[threadIdx.x] = threadIdx.x;
    out[threadIdx.x + 1] = shared[63 - threadIdx.x];  // no barrier, and one element too far
}
"""


def requests() -> Iterator[tuple]:
    """The kernel, the work that its instance is chosen for, and its parameters."""
    portable = [name for name, entry in catalog.ENTRIES.items() if not entry.targets]
    for name, parameters in [*LADDER.values(), *((n, {}) for n in portable if n not in LADDER)]:
        yield name, [LADDER_SHAPE], parameters
    for shape in HEADLINE_SHAPES:
        yield None, [shape], {"dtype": "bf16"}
    yield None, [(256, 256, 256)], {"dtype": "bf16", "layout": "crr"}
    for traits in ({"pipeline": "mem"}, {"pipeline": "compv4"}, {"split_k": 2}, {"dtype": "int8"}):
        yield gt.GemmConfig(**traits), None, {}
    two_ds = GROUPED_DEFAULTS | {"d_count": 2}
    for persistent in (False, True):
        yield gt.GemmConfig(), None, two_ds | {"persistent": persistent}
    for shapes in grouped().values():
        yield None, shapes, two_ds


def main() -> None:
    device = gt.device("nvidia")
    if "--planted" in sys.argv:
        gt.compile(PLANTED, device=device).launch(1, 64, np.zeros(64, np.float32))
        print("ran planted")
        return
    with ThreadPoolExecutor(8) as pool:
        kernels = list(pool.map(lambda r: choose(r[0], r[1], device, r[2]), requests()))
    random = np.random.default_rng(0)
    for kernel in kernels:
        few = replace(kernel, workgroups=2) if kernel.persistent else kernel
        for shapes in check_shapes.launches(kernel)[-2:]:
            few.run([kernel.problem(shape).sample(random, device.target) for shape in shapes])
        print("ran", kernel.name)


if __name__ == "__main__":
    main()
