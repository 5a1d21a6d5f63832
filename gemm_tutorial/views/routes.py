"""Ways to do the same work in different numbers of launches, on one axis of time."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.ticker import StrMethodFormatter

from ..errors import ArgumentError
from ..sim.timing.result import Timing
from . import style
from .markup import figure


def launches(routes: Mapping[str, Any], floor: float | None = None) -> style.Picture:
    """A bar for each route, made of its launches end to end. Shorter is better.

    A route is a Timing or a Result, or a list of them. `floor` draws a line at so many seconds.
    """
    timings = {str(name): _timings(name, route) for name, route in routes.items()}
    sources = {(each.predicted, each.device) for route in timings.values() for each in route}
    if len(sources) != 1:
        raise ArgumentError(
            "Routes need launches from one device, either all measured or all predicted."
        )
    ((predicted, device),) = sources
    where = f"{'predicted for' if predicted else 'measured on'} {device}"
    times = {name: [1e6 * each.seconds for each in route] for name, route in timings.items()}
    totals = [sum(route) for route in times.values()]
    spread = max(each.spread for route in timings.values() for each in route)
    remarks = [
        f"{figure(total)} µs" + f" in {len(route)} launches" * (len(route) > 1)
        for total, route in zip(totals, times.values(), strict=True)
    ]
    told = [f"{name}, {remark}" for name, remark in zip(times, remarks, strict=True)]
    if floor:
        told.append(f"the floor, {figure(1e6 * floor)} µs")

    alt = f"Time {where}: {'; '.join(told)}."
    with style.canvas(alt, 0.95 + 0.34 * len(times)) as (picture, axes):
        boxes = [
            (end - time, row - 0.34, time, 0.68, None)
            for row, route in enumerate(times.values())
            for time, end in zip(route, np.cumsum(route), strict=True)
        ]
        colour = style.PREDICTED if predicted else style.MEASURED
        style.draw_boxes(axes, boxes, [colour] * len(boxes))
        band = "the model's error" if predicted else "spread"
        axes.barh(
            range(len(totals)), np.multiply(totals, 2 * spread), 0.2,
            np.multiply(totals, 1 - spread), label=f"{band}, ±{spread:.0%}",
            color=style.SKY if predicted else style.INK, zorder=2,
        )  # fmt: skip
        for row, (total, remark) in enumerate(zip(totals, remarks, strict=True)):
            end = (total * (1 + spread), row)
            axes.annotate(remark, end, (4, 0), textcoords="offset points", va="center")
        if floor:
            axes.axvline(1e6 * floor, color=style.ORANGE, linewidth=1.5, label=told[-1])
        axes.set(xlim=(0, 1.5 * max(totals)), ylim=(len(times) - 0.5, -0.5))
        axes.set_yticks(range(len(times)), list(times))
        axes.tick_params(axis="y", length=0)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axes.set_xlabel(f"µs, {where}; one box for each launch")
        picture.legend(loc="outside upper right", ncols=2, fontsize=7.5, handlelength=1)
    return picture


def _timings(name: str, route: Any) -> list[Timing]:
    parts = route if isinstance(route, Iterable) else [route]
    timings: list[Any] = [getattr(part, "timing", part) for part in parts]
    if not timings or not all(isinstance(each, Timing) for each in timings):
        raise ArgumentError(f"The route {name!r} must be a Timing, a Result or a list of them.")
    return timings
