"""A throughput, with the verdict that earned it."""

from dataclasses import dataclass

from .baselines import Baseline, baselines
from .errors import ArgumentError
from .problem import Shape
from .sim.report import LaunchReport
from .sim.timing.result import Timing
from .verdict import Verdict, launch_text

__all__ = ["Baseline", "Result"]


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

    @property
    def report(self) -> LaunchReport:
        """The simulator's report on the check's launch that ran longest along K."""
        reports = self.verdict.reports
        if not reports:
            raise ArgumentError(f"The simulator did not run {self.name}, so it has no report.")
        return max(reports, key=lambda each: each.counts.instructions / each.grid[0] / each.grid[1])

    def baselines(self) -> list[Baseline]:
        shape = None if self.grouped else self.shapes[0]
        return list(baselines(self.device, shape, self.dtype, self.layout))
