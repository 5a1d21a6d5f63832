"""Why a predicted launch takes as long as it does: its waves, its lines, its grid, its roofline."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, NullFormatter, StrMethodFormatter

from ..errors import ArgumentError
from ..sim.timing.result import STATES, Explanation, Timeline, Timing
from . import style
from .style import Picture

_COLOURS = (
    *(style.MATRIX, style.VECTOR, style.SCALAR, style.LDS),
    *(style.GLOBAL, style.TINTS[2], style.WAITING),
)
_LEVELS = {"L1": "^", "L2": "s", "HBM": "o"}  # and their markers


def timeline(timing: Any, trips: int | None = 2) -> Picture:
    """What each wave of the busiest CU does, over some trips from the middle of the main loop.

    `timing` is a predicted Timing or Result. `trips=None` shows the launch from its start.
    """
    timing, why = _explained(timing)
    waves = why.timeline
    start, end, title = 0, int(waves.end.max()), "from the start of the launch"
    if trips and len(waves.iterations) > 1:
        trips = min(trips, len(waves.iterations) - 1)
        first = _middle_of_a_run(waves.iterations, trips)
        start, end = waves.iterations[[first, first + trips]]
        title = f"over {trips} trip{'s' * (trips > 1)} of the main loop"
    order = np.lexsort((waves.slot, waves.simd))
    place = np.argsort(order) + 0.5 * waves.simd  # a gap between SIMDs
    seen = (waves.end > start) & (waves.start < end)
    alt = f"The waves of one CU {title}. Limited by {why.limited_by}."
    with style.canvas(alt, min(1.7 + 0.16 * len(order), 4.6)) as (picture, axes):
        extent = 0, end - start, place.max() + 0.5, -0.5
        image = _rasterise(waves, place, np.linspace(start, end, 1000, endpoint=False))
        axes.imshow(image, aspect="auto", extent=extent, interpolation="nearest")
        if trips:
            for begins in waves.iterations[(waves.iterations > start) & (waves.iterations < end)]:
                axes.axvline(begins - start, color=style.INK, linewidth=0.7, linestyle=":")
        simds = np.unique(waves.simd)
        axes.set_yticks(
            [place[waves.simd == s].mean() for s in simds], [f"SIMD {s}" for s in simds]
        )
        axes.set(xlim=(0, end - start), ylim=(place.max() + 0.6, -0.6))
        axes.set_xlabel(f"cycles, predicted for {timing.device}; one row per wave")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.set_title(f"One CU {title}: limited by {why.limited_by}")
        _state_legend(picture, set(waves.state[seen].tolist()))
    return picture


def cycles_by_line(timing: Any, most: int = 8) -> Picture:
    """The source lines at which waves spend most of their time, and what they wait for there."""
    timing, why = _explained(timing)
    ranked = sorted(why.lines, key=lambda line: -line.share)[:most]
    lines = [line for line in why.lines if line in ranked and line.share >= ranked[0].share / 100]
    mostly = max(ranked[0].states, key=ranked[0].states.__getitem__)
    alt = f"Cycles by source line. Most go to `{ranked[0].source}`, mainly as {mostly}."
    with style.canvas(alt, 1.3 + 0.26 * len(lines)) as (picture, axes):
        shares = 100 * np.array([list(line.states.values()) for line in lines])
        for state, colour in enumerate(_COLOURS):
            axes.barh(
                range(len(lines)), shares[:, state], 0.7, shares[:, :state].sum(1), color=colour
            )
        labels = [f"{line.line or '?':>4}  {line.source[:52] or '(no line)':<52}" for line in lines]
        axes.set_yticks(range(len(lines)), labels, family="DejaVu Sans Mono", size=7.5)
        axes.invert_yaxis()
        axes.set_xlim(0, 1.04 * shares.sum(1).max())
        axes.set_xlabel(f"% of all waves' cycles, predicted for {timing.device}")
        axes.set_title("Where the cycles go")
        _state_legend(picture, set(np.flatnonzero(shares.sum(0) > 0.2).tolist()))
    return picture


def grid_over_cus(timing: Any) -> Picture:
    """When each workgroup runs, and on which CU. What stays grey is idle."""
    timing, why = _explained(timing)
    placed = why.placement
    slots, per_xcd = placed.workgroups_per_cu, placed.compute_units // placed.xcds
    alt = f"Workgroups over {placed.compute_units} CUs and time. They fill {why.fill:.0%} of it."
    with style.canvas(alt, 3.6) as (picture, axes):
        # Shades alternate, so that a slot's successive workgroups can be told apart.
        order = np.lexsort((placed.start, placed.slot, placed.cu))
        lanes = (placed.cu * slots + placed.slot)[order]
        turn = np.empty(len(order), int)
        turn[order] = np.arange(len(order)) - lanes.searchsorted(lanes)
        colours = np.array([style.BLUE, style.SKY])[turn % 2]
        # Within an XCD, the slots that work longest come first.
        until = np.zeros(placed.compute_units * slots)
        np.maximum.at(until, lanes, placed.end[order])
        rows = np.argsort(np.lexsort((-until, np.arange(len(until)) // (per_xcd * slots))))
        top = rows[placed.cu * slots + placed.slot] / slots
        left, right, bottom = placed.start * 1e6, placed.end * 1e6, top + 1 / slots
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        boxes = PolyCollection(
            list(corners.transpose(2, 0, 1)), facecolors=colours, antialiased=False
        )
        axes.add_collection(boxes, autolim=False)
        edges = np.arange(placed.xcds) * per_xcd
        axes.set_yticks(edges + per_xcd / 2, [f"XCD {xcd}" for xcd in range(placed.xcds)])
        axes.hlines(edges[1:], 0, placed.end.max() * 1e6, style.PAPER, linewidth=1)
        axes.set(
            facecolor=style.IDLE, xlim=(0, placed.end.max() * 1e6), ylim=(edges[-1] + per_xcd, 0)
        )
        axes.set_xlabel(f"µs, predicted for {timing.device}; one row per slot, grey when idle")
        room = f"{placed.compute_units} CUs with {slots} slot{'s' * (slots > 1)} each"
        axes.set_title(f"Workgroups over {room}: {why.fill:.0%} filled")
    return picture


def roofline(kernels: Any) -> Picture:
    """Throughput against operations per byte, at each level of memory.

    Takes a predicted Result or Timing, a list of them, or a dictionary of them by name. A kernel
    has a mark for each level, and is bound by that level if the mark touches its slope.
    """
    if not isinstance(kernels, Mapping):
        listed = kernels if isinstance(kernels, Sequence) else [kernels]
        kernels = {getattr(k, "name", f"kernel {i + 1}"): k for i, k in enumerate(listed)}
    timings = {name: _explained(kernel) for name, kernel in kernels.items()}
    if not timings or not all(why.roofline.flops for _, why in timings.values()):
        raise ArgumentError("A roofline needs at least one kernel, and each must do arithmetic.")
    points = {name: why.roofline for name, (_, why) in timings.items()}
    rates = {name: points[name].flops / t.seconds / 1e12 for name, (t, _) in timings.items()}
    highest = max(points.values(), key=lambda point: point.peak_flops_per_second)
    peak = highest.peak_flops_per_second / 1e12
    intensities = [point.intensity(level) for point in points.values() for level in _LEVELS]
    ridge = highest.peak_flops_per_second / highest.bytes_per_second["HBM"]
    left, right = min(*intensities, ridge / 50) / 3, max(*intensities, ridge) * 3
    bottom = min(*rates.values(), peak / 30) / 3
    limits = "; ".join(f"{name}, {why.limited_by}" for name, (_, why) in timings.items())
    with style.canvas(f"A roofline. What limits each kernel: {limits}.", 3.8) as (picture, axes):
        axes.set(xscale="log", yscale="log", xlim=(left, right), ylim=(bottom, peak * 2))
        marks = []
        for level, marker in _LEVELS.items():
            slope = highest.bytes_per_second[level] / 1e12
            roof = [left, peak / slope, right], [left * slope, peak, peak]
            axes.plot(*roof, color=style.GREY, linewidth=1)
            along = np.geomspace(max(left, bottom / slope), peak / slope, 9)
            hollow = {"markersize": 4, "color": style.GREY, "markerfacecolor": style.PAPER}
            axes.plot(along, along * slope, marker, **hollow)
            axes.annotate(
                level, (peak / slope, peak), (0, 6), textcoords="offset points", ha="center"
            )
            label = f"{level}, {slope:.1f} TB/s"
            marks.append(Line2D([], [], linestyle="", marker=marker, color=style.GREY, label=label))
        for number, (name, point) in enumerate(points.items()):
            colour, rate = style.COLOURS[number % len(style.COLOURS)], rates[name]
            across = [point.intensity(level) for level in _LEVELS]
            spread = timings[name][0].spread
            span = [min(across), max(across)]
            axes.fill_between(
                span, rate * (1 - spread), rate * (1 + spread), color=colour, alpha=0.3
            )
            marks += axes.plot(span, [rate, rate], color=colour, linewidth=1, label=name)
            for x, marker in zip(across, _LEVELS.values(), strict=True):
                axes.plot(x, rate, marker, color=colour)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
            axis.set_minor_formatter(NullFormatter())
        device = next(iter(timings.values()))[0].device
        axes.set(xlabel="operations per byte asked of each level", ylabel="TFLOP/s, predicted")
        axes.set_title(f"{device}: the roof is {peak:,.0f} TFLOP/s")
        picture.legend(handles=marks, loc="outside right center")
    return picture


def _explained(timing: Any) -> tuple[Timing, Explanation]:
    timing = getattr(timing, "timing", timing)
    if not isinstance(timing, Timing):
        raise ArgumentError(f"Expected a Timing or a Result, not {type(timing).__name__}.")
    if timing.why is None:
        raise ArgumentError(
            f"This time was measured on {timing.device}, and only a prediction says where the "
            'cycles go. Time the kernel again with device="sim:mi300x".'
        )
    return timing, timing.why


def _middle_of_a_run(starts: np.ndarray, trips: int) -> int:
    """The first of some typical trips, which in a persistent kernel excludes a change of tile."""
    lengths = starts[trips:] - starts[:-trips]
    return int(np.argsort(lengths, kind="stable")[len(lengths) // 2])


def _rasterise(waves: Timeline, place: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    """Each wave's state at these cycles. Boxes would make the briefest states look too long."""
    pixels = 8  # for each row, of which the last is a gap
    palette = (255 * to_rgba_array([*_COLOURS, style.PAPER])).astype(np.uint8)
    states = np.full((round((place.max() + 1) * pixels), len(cycles)), -1)
    for row in np.unique(waves.wave):
        own = np.flatnonzero(waves.wave == row)
        at = own[np.maximum(waves.start[own].searchsorted(cycles, "right") - 1, 0)]
        inside = (waves.start[at] <= cycles) & (cycles < waves.end[at])
        top = round(place[row] * pixels)
        states[top : top + pixels - 1] = np.where(inside, waves.state[at], -1)
    return palette[states]


def _state_legend(picture: Picture, states: set[int]) -> None:
    patches = [Patch(color=_COLOURS[state], label=STATES[state]) for state in sorted(states)]
    picture.legend(
        handles=patches, loc="outside lower center", ncols=7, handlelength=1, columnspacing=1.2
    )
