"""Write a schedule out as HIP: one line per slot, over the pieces in scheduled_loop.hpp."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from .description import Schedule, Step
from .loop import WAITS, wait_for

_MAJORS = {"r": "Major::Row", "c": "Major::Column"}
_PREAMBLE = """\
// Generated from a schedule by gemm_tutorial.tuning.schedule. Change the schedule, not this file.
#include "scheduled_gemm.hpp"
"""
_KERNEL = """
template <class T>
__global__ __launch_bounds__(256)
void {name}(const T* A, const T* B, T* C, int M, int N, int K) {{
    using Config = ScheduledConfig<T, {m}, {n}, {k}, {layout}>;
    scheduled_gemm<Config, {paths}>(A, B, C, M, N, K);
}}
"""


def kernel_name(schedule: Schedule) -> str:
    return "scheduled_{}x{}x{}_{}".format(*schedule.loop.tile, schedule.loop.layout)


def generate(schedules: Schedule | Sequence[Schedule]) -> str:
    """HIP source with one kernel template for each schedule. It is not validated here."""
    parts = [_PREAMBLE]
    for schedule in [schedules] if isinstance(schedules, Schedule) else schedules:
        loop = schedule.loop
        names = [f"{loop.layout.capitalize()}Path{path}" for path in range(len(schedule.paths))]
        parts += [_path(name, schedule, path) for path, name in enumerate(names)]
        parts.append(
            _KERNEL.format(
                name=kernel_name(schedule),
                **dict(zip("mnk", loop.tile, strict=True)),
                layout=", ".join(_MAJORS[order] for order in loop.layout[:2]),
                paths=", ".join(names),
            )
        )
    return "".join(parts)


def _path(name: str, schedule: Schedule, path: int) -> str:
    steps = schedule.steps(path)
    loads = [step for step in steps if wait_for(step.stream) == "wait_loads"]
    lines = [
        "",
        f"struct {name} {{",
        f"    static constexpr int LoadsInFlight = {_loads_in_flight(steps)};",
        "",
        "    // The prologue loads in the loop's order, so that the loop's waits count right.",
        "    template <class W> static __device__ __forceinline__ void load_tile(W w) {",
        *(f"        {_call(step, steps)}" for step in loads),
        "    }",
        "",
        "    // Each line is a slot. A wait's second count is for the drain, which issues less.",
        "    template <class W> static __device__ __forceinline__ void iteration(W w) {",
        *_slots(steps),
        "    }",
        "};",
        "",
    ]
    return "\n".join(lines)


def _slots(steps: list[Step]) -> Iterator[str]:
    for _, slot in groupby(steps, key=lambda step: step.slot):
        yield "        " + " ".join(_call(step, steps) for step in slot)


def _call(step: Step, steps: list[Step]) -> str:
    if step.stream in WAITS:
        return f"wait_{step.stream[5:]}<{step.allowed}, {_allowed_in_drain(step, steps)}>(w);"
    if step.stream == "mfma" or wait_for(step.stream):
        return f"{step.stream}<{step.number}>(w);"
    return f"{step.stream}(w);"


def _allowed_in_drain(wait: Step, steps: list[Step]) -> int:
    """The count that finishes the same instructions once the loads, or the next reads, stop."""
    earlier = [s.stream for s in steps[: steps.index(wait)] if wait_for(s.stream) == wait.stream]
    in_flight = earlier[::-1][: wait.allowed]
    return wait.allowed - sum(not stream.endswith("second") for stream in in_flight)


def _loads_in_flight(steps: list[Step]) -> int:
    """How many of an iteration's loads its own waits leave unfinished."""
    count = 0
    for step in steps:
        if step.stream == "wait_loads":
            count = min(count, step.allowed)
        count += wait_for(step.stream) == "wait_loads"
    return count
