"""How long a prediction takes, for each course kernel. Compiling is left out.

python benchmarks/accuracy/speed.py
"""

import time

import numpy as np
import psutil

import gemm_tutorial as gt
from gemm_tutorial.catalog import LADDER
from gemm_tutorial.selection import GROUPED_DEFAULTS, choose

RANDOM = np.random.default_rng(0)
WORKLOADS = {
    "4096³": [(4096,) * 3],
    "16384³": [(16384,) * 3],
    "8 growing groups": [(256 + 256 * i, 256 + 512 * i, 512 + 384 * i) for i in range(8)],
    "64 experts": [(m, 2048, 512) for m in RANDOM.multinomial(16384, RANDOM.dirichlet([1] * 64))],
    "1,000 small groups": RANDOM.integers(1, [512, 17, 12], (1000, 3)) * [1, 64, 64],
}


def report(name: str, workload: str, kernel: str | None, options: dict) -> None:
    shapes = [tuple(map(int, shape)) for shape in WORKLOADS[workload]]
    chosen = choose(kernel, shapes, "sim:mi300x", options)
    wall, cpu = time.perf_counter(), time.process_time()
    timing = chosen.time_groups(shapes)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    tflops = 2e-12 * np.prod(shapes, axis=1, dtype=float).sum() / timing.seconds
    print(
        f"{name:20}{workload:20}{wall:6.2f} s{cpu:6.2f} s of CPU"
        f"{psutil.Process().memory_info().rss >> 20:5} MiB"
        f"{tflops:8.1f} TFLOP/s predicted, limited by {timing.limited_by}",
        flush=True,
    )


def main() -> None:
    gt.course_kernel("mfma_32x32x8", "sim:mi300x").time(256, 128, 32)  # loads Numba's code
    for workload, shapes in WORKLOADS.items():
        for name in LADDER if len(shapes) == 1 else ():
            report(name, workload, name, {})
        for name, persistent in (("grouped", False), ("persistent grouped", True)):
            report(
                name, workload, None, GROUPED_DEFAULTS | {"persistent": persistent, "d_count": 2}
            )


if __name__ == "__main__":
    main()
