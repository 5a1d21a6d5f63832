"""What a check found. The text holds no figure that depends on the random data."""

from dataclasses import dataclass

import numpy as np

from .errors import Error, KernelFault
from .problem import Shape, shape_text
from .sim.report import LaunchReport


@dataclass(frozen=True, eq=False)
class Mismatch:
    """A wrong result, element by element. Each array is M×N."""

    shape: Shape
    tile: tuple[int, int]
    wrong: np.ndarray
    unwritten: np.ndarray
    got: np.ndarray
    expected: np.ndarray
    allowed: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    kernel: str
    device: str
    shapes: tuple[tuple[Shape, ...], ...]  # the groups of each launch, up to the first that failed
    seed: int  # give it to `gt.check` for the same data again
    reasons: tuple[str, ...] = ()  # why it failed; none if it passed
    notes: tuple[str, ...] = ()
    fault: KernelFault | None = None
    mismatch: Mismatch | None = None
    reports: tuple[LaunchReport, ...] = ()  # of the launches that the simulator finished

    def __bool__(self) -> bool:
        return not self.reasons

    def __repr__(self) -> str:
        if self:
            shapes = ", ".join(dict.fromkeys(map(launch_text, self.shapes)))
            headline = f"Passed: {self.kernel} on {self.device}, at {shapes}."
        else:
            headline = f"FAILED: {self.kernel} on {self.device}, at {launch_text(self.shapes[-1])}."
        return "\n".join((headline, *self.reasons, *self.notes))


class CheckFailed(Error):
    """A kernel that fails its check gets no throughput."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict


def launch_text(groups: tuple[Shape, ...]) -> str:
    return shape_text(groups[0]) if len(groups) == 1 else f"{len(groups):,} groups"
