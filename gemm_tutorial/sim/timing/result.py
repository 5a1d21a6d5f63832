"""How long a launch takes: measured on a GPU, or predicted by the model, with the reasons."""

from dataclasses import dataclass, field

import numpy as np

# What a wave is doing in any one cycle. It is at work in the first three and waits in the rest.
STATES = (
    "matrix core",  # issuing an MFMA, or waiting for the core to take it
    "vector ALU",
    "scalar",  # scalar arithmetic, branches, s_nop
    "LDS",  # issuing to LDS, or waiting for it
    "memory queue",  # issuing to memory: the CU's queue is full when its L1 cannot keep up
    "memory latency",  # waiting for data that was asked for
    "barrier",
)


@dataclass(frozen=True)
class InstructionTime:
    text: str
    line: int | None  # in the learner's source
    runs: float  # by one wave, on average
    cycles: dict[str, float]  # by state, for one run: its own issue and whatever held it up
    in_main_loop: bool


@dataclass(frozen=True)
class LineTime:
    line: int | None
    source: str
    share: float  # of all the cycles of all waves
    states: dict[str, float]  # that share, by state


@dataclass(frozen=True)
class Timeline:
    """The waves of the busiest CU from the launch's start: one entry per stretch in a state."""

    wave: np.ndarray  # the row: an index into `simd` and `slot`
    start: np.ndarray  # in cycles
    end: np.ndarray
    state: np.ndarray  # an index into STATES
    simd: np.ndarray  # by row
    slot: np.ndarray  # by row: which of the CU's resident workgroups
    iterations: np.ndarray  # when row 0 began each trip of the main loop


@dataclass(frozen=True)
class Placement:
    """Where and when each workgroup runs. A very large grid is thinned by whole rounds."""

    workgroup: np.ndarray
    cu: np.ndarray  # numbered XCD by XCD
    slot: np.ndarray
    start: np.ndarray  # in seconds
    end: np.ndarray
    compute_units: int
    xcds: int
    workgroups_per_cu: int


@dataclass(frozen=True)
class Roofline:
    flops: float  # of the instructions that ran, so padding counts
    peak_flops_per_second: float  # of the instructions used, at the peak clock
    # Asked of "L1", "L2", "Infinity Cache" (if there is one) and "HBM". For L1 it is what the same
    # cycles would have moved if coalesced, so scattered loads count for much more than their size.
    bytes: dict[str, float]
    bytes_per_second: dict[str, float]  # the most that each of those can deliver

    def intensity(self, level: str = "HBM") -> float:
        """Operations per byte."""
        return self.flops / max(self.bytes[level], 1.0)


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """Why a predicted launch takes as long as it does."""

    # "matrix core", "vector ALU", "LDS", "L1 cache", "bandwidth", "memory latency", "idle CUs"
    # or "launch cost"
    limited_by: str
    cycles: float  # of the busiest CU
    ghz: float  # the clock that the power limit allows
    launch_seconds: float
    # The share of the time that each unit of the busiest CU works: "matrix core", "vector ALU",
    # "LDS", "L1 cache", and its part of the "L2 bandwidth" and the "memory bandwidth".
    busy: dict[str, float]
    fill: float  # the work of the average CU over that of the busiest
    states: dict[str, float]  # the share of all waves' cycles in each of STATES
    loop_cycles: float | None  # one wave's trip round the main loop, as compiled (unrolled)
    loop_matrix_busy: float | None
    lines: tuple[LineTime, ...]  # in source order
    instructions: tuple[InstructionTime, ...]  # those that ran, in program order
    timeline: Timeline
    placement: Placement
    roofline: Roofline

    @property
    def matrix_busy(self) -> float:
        """Over the whole launch and the whole chip."""
        return self.busy["matrix core"] * self.fill

    def __repr__(self) -> str:
        def shares(parts: dict[str, float]) -> str:
            ranked = sorted(parts.items(), key=lambda part: -part[1])
            return ", ".join(f"{name} {share:.0%}" for name, share in ranked if share >= 0.005)

        rows = [
            f"Limited by: {self.limited_by}",
            f"{self.cycles:,.0f} cycles at {self.ghz:.2f} GHz, with the CUs {self.fill:.0%} filled",
            f"Units busy: {shares(self.busy)}",
            f"Waves' time: {shares(self.states)}",
        ]
        if self.loop_cycles:
            rows.append(
                f"Main loop: {self.loop_cycles:,.0f} cycles a trip, "
                f"matrix core busy {self.loop_matrix_busy:.0%}"
            )
        for line in sorted(self.lines, key=lambda line: -line.share)[:5]:
            mostly = max(line.states, key=line.states.__getitem__)
            where = f"line {line.line or '?'}"
            rows.append(f"{line.share:5.0%}  {mostly:<14}  {where:<8}  {line.source[:60]}".rstrip())
        return "\n".join(rows)


@dataclass(frozen=True)
class Timing:
    seconds: float
    predicted: bool
    device: str  # "MI300X", or a GPU's own name
    # Half the interquartile range of the measurements, or the model's error, as a share of seconds.
    spread: float = 0.0
    why: Explanation | None = field(default=None, repr=False, compare=False)  # only if predicted

    @property
    def limited_by(self) -> str | None:
        return self.why.limited_by if self.why else None
