"""How fast the simulator runs, with all its checks on: python benchmarks/simulator.py

Its peer, AMD's rocjitsu emulator, is not packaged, so its figure is the published one.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
from tabulate import tabulate

import gemm_tutorial as gt

# fp8 1024³ on gfx950, four threads: ROCm/rocm-systems, emulation/rocjitsu,
# docs/concurrent-dispatch-scaling.md
ROCJITSU_SECONDS = 1.48

FIRST_LAUNCH = """
import time, numpy as np, gemm_tutorial as gt
a, start = np.ones((256, 128), np.float16), time.perf_counter()
gt.gemm(a, a.T, kernel="mfma_32x32x8", device="sim:mi300x")
print(time.perf_counter() - start)
"""


def seconds(work: Callable[[], object], repeats: int = 9) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def launcher(
    kernel: str | None, m: int, n: int, k: int, dtype: str = "fp16", device: str = "sim:mi300x"
) -> Callable[[], object]:
    random, kind = np.random.default_rng(0), gt.numpy_dtype(dtype, gt.device(device).target)
    a, b = (random.normal(size=(rows, k)).astype(kind) for rows in (m, n))
    launch = partial(gt.gemm, a, b.T, kernel=kernel, device=device)
    launch()  # compiles it
    return launch


def edit_and_check() -> None:
    kernel = gt.course_kernel("padding_k_first", device="sim:mi300x")
    assert gt.check(kernel.with_source(f"{kernel.source}\n// edited at {time.time()}"))


def first_launch_penalty() -> float:
    """Numba compiles the simulator's inner loops once after installation."""
    with tempfile.TemporaryDirectory() as cache:
        command, environment = [sys.executable, "-c", FIRST_LAUNCH], {"NUMBA_CACHE_DIR": cache}
        cold, warm = (
            float(subprocess.check_output(command, env=os.environ | environment)) for _ in range(2)
        )
    return cold - warm


def main() -> None:
    mfma = seconds(launcher("mfma_32x32x8", 1024, 1024, 1024))
    fp8 = seconds(launcher(None, 1024, 1024, 1024, "fp8", "sim:mi355x"))
    rows = [
        ("1024³ fp16, mfma_32x32x8", mfma, ""),
        ("1024³ fp16, pipelined", seconds(launcher("pipelined", 1024, 1024, 1024)), ""),
        ("1024³ fp8 on gfx950", fp8, f"{ROCJITSU_SECONDS / fp8:.1f} times as fast as rocjitsu"),
        ("256³ fp16, naive", seconds(launcher("naive", 256, 256, 256)), ""),
        ("Edit, compile and check a kernel", seconds(edit_and_check), ""),
        ("Extra for the first launch ever", first_launch_penalty(), ""),
    ]
    for shape in ((2048, 5120, 1024), (1024, 1024, 10240)):
        launch = launcher("mfma_32x32x8", *shape)
        taken = seconds(launch, repeats=3)
        tracemalloc.start()
        launch()
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        note = f"{taken / mfma:.1f} times 1024³, in {peak:.0f} MiB"
        rows.append(("Ten times the work, " + "×".join(map(str, shape)), taken, note))
    print(tabulate(rows, ("Work", "Seconds", ""), "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
