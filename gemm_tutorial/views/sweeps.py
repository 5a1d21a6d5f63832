"""A sweep's throughput against the traits of its instances."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..errors import ArgumentError
from ..problem import shape_text
from ..tuning import Sweep, Trial
from . import style
from .markup import figure

# Each trait's value for a trial, as it is labelled.
_TRAITS: dict[str, Callable[[Trial], str]] = {
    "tile": lambda trial: shape_text(trial.config.tile),
    "occupancy": lambda trial: f"{trial.workgroups_per_cu} per CU",
    "pipeline": lambda trial: (
        trial.config.pipeline + ", interwave" * (trial.config.scheduler == "interwave")
    ),
    "waves": lambda trial: shape_text(trial.config.waves),
    "warp_tile": lambda trial: "x".join(map(str, trial.config.warp_tile)),
    "epilogue": lambda trial: trial.config.epilogue,
}
_PIPELINES = {"mem": style.ORANGE, "compv3": style.BLUE, "compv4": style.GREEN}
_MOST_ROWS = 20  # of one panel


def sweep(
    found: Sweep, by: str | Sequence[str] = ("tile", "occupancy", "pipeline")
) -> style.Picture:
    """A panel for each trait in `by`, a row for each of its values, and a dot for each instance.

    `by` may also name waves, warp_tile and epilogue. The row with the fastest instance is first.
    """
    if not isinstance(found, Sweep):
        raise ArgumentError(f"This draws what gt.sweep returns, not {type(found).__name__}.")
    traits = [by] if isinstance(by, str) else list(by)
    if not traits or not all(trait in _TRAITS for trait in traits):
        raise ArgumentError(f"by is {by!r}. Choose from {', '.join(_TRAITS)}.")
    name, best = found.best.name, found.tflops(found[0])
    rows = {trait: _rows(found, trait) for trait in traits}
    title = f"{len(found):,} instances at {shape_text(found.shape)}, on {found.device}"
    alt = (
        f"{title}: {found.timing} throughput against {', '.join(traits)}. "
        f"The best is {name}, at {figure(best)} TFLOP/s."
    )
    heights = [min(len(each), _MOST_ROWS) + 0.4 for each in rows.values()]
    layout: Any = {"nrows": len(rows), "sharex": True, "squeeze": False, "height_ratios": heights}
    with style.canvas(alt, 1.2 + 0.18 * sum(heights) + 0.3 * len(rows), **layout) as (
        picture,
        grid,
    ):
        for axes, (trait, trials) in zip(grid[:, 0], rows.items(), strict=True):
            axes.axvspan(best * (1 - found[0].spread), best, color=style.TINTS[4], zorder=0)
            _panel(axes, found, trait, trials)
        axes.set(xlim=(0, best * 1.04), xlabel=f"TFLOP/s, {found.timing}")
        picture.suptitle(title, x=0.01, ha="left", size=10, weight="bold")
        picture.legend(handles=_legend(found), loc="outside lower center", ncols=5, handlelength=1)
    return picture


def _rows(found: Sweep, trait: str) -> dict[str, list[Trial]]:
    rows: dict[str, list[Trial]] = {}
    for trial in found.ranked:
        rows.setdefault(_TRAITS[trait](trial), []).append(trial)
    return rows


def _panel(axes: Axes, found: Sweep, trait: str, rows: dict[str, list[Trial]]) -> None:
    shown = list(rows)[:_MOST_ROWS]
    dots = [(row, trial) for row, label in enumerate(shown) for trial in rows[label]]
    crowded = len(dots) > 40
    nudges = np.random.default_rng(0).uniform(-0.3, 0.3, len(dots)) * crowded
    heights = np.array([row for row, _ in dots]) + nudges
    rates = np.array([found.tflops(trial) for _, trial in dots])
    colours = np.array([_PIPELINES[trial.config.pipeline] for _, trial in dots])
    spilled = np.array([trial.spills > 0 for _, trial in dots])
    for marker, chosen, width in (("o", ~spilled, 0), ("x", spilled, 1)):
        size = 10 if crowded else 30
        axes.scatter(
            rates[chosen], heights[chosen], size, colours[chosen], marker=marker, linewidths=width
        )
    axes.set_yticks(range(len(shown)), shown)
    axes.set_ylim(len(shown) - 0.3, -0.7)
    axes.tick_params(axis="y", length=0)
    axes.grid()
    cut = f": the best {len(shown)} of {len(rows)}" * (len(rows) > len(shown))
    name = "occupancy, in workgroups" if trait == "occupancy" else trait.replace("_", " ")
    axes.set_title(f"By {name}{cut}", size=9, weight="normal", pad=3)


def _legend(found: Sweep) -> list[Line2D | Patch]:
    used: set[str] = {trial.config.pipeline for trial in found.ranked}
    marks = [("o", colour, name) for name, colour in _PIPELINES.items() if name in used]
    marks += [("x", style.INK, "spills registers")] * any(trial.spills for trial in found.ranked)
    error = "the model's error" if found.predicted else "the spread"
    return [
        *(Line2D([], [], ls="", marker=m, color=colour, label=name) for m, colour, name in marks),
        Patch(color=style.TINTS[4], label=f"within {error} of the best"),
    ]
