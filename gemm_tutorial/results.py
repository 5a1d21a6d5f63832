"""A throughput, with the verdict that earned it."""

from dataclasses import dataclass
from functools import cached_property
from math import lcm

from .baselines import Baseline, baselines
from .errors import ArgumentError
from .gemm_kernel import GemmKernel
from .problem import Shape
from .sim.report import LaunchReport
from .sim.timing.result import Timing
from .verdict import Verdict, launch_text

__all__ = ["Baseline", "Result"]

WHOLE_LINES_K = 128  # rows this long start on cache lines, as those of a large problem do


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    name: str
    shapes: tuple[Shape, ...]  # one, unless the kernel is grouped
    dtype: str
    layout: str
    grouped: bool
    flops: int
    bytes: int  # each matrix counted once
    device: str
    timing: Timing
    verdict: Verdict
    kernel: GemmKernel  # the one that was checked and timed

    def __repr__(self) -> str:
        figure = f"{self.tflops:,.{0 if self.tflops >= 100 else 1 if self.tflops >= 10 else 2}f}"
        return (
            f"{self.name} at {launch_text(self.shapes)}, {self.dtype}: {figure} TFLOP/s "
            f"in {self.seconds * 1e6:,.0f} µs, "
            f"{'predicted for' if self.predicted else 'measured on'} {self.timing.device}"
        )

    @property
    def seconds(self) -> float:
        return self.timing.seconds

    @property
    def predicted(self) -> bool:
        return self.timing.predicted

    @property
    def tflops(self) -> float:
        return self.flops / self.seconds / 1e12

    @cached_property
    def report(self) -> LaunchReport:
        """The simulator's report on one whole tile, for a few K steps."""
        if not self.verdict.reports:
            raise ArgumentError(f"The simulator did not run {self.name}, so it has no report.")
        return self.kernel.report(k=lcm(self.kernel.small_shape()[2], WHOLE_LINES_K))

    def baselines(self) -> list[Baseline]:
        shape = None if self.grouped else self.shapes[0]
        return list(baselines(self.device, shape, self.dtype, self.layout))
