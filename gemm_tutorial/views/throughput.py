"""Results beside the host, the vendor's library and the peak. Each kind of figure is a series."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import FuncFormatter, NullLocator

from ..errors import ArgumentError
from ..results import Result
from . import style
from .markup import figure
from .subjects import named, problem_of

_COLOURS = {
    "host": style.WAITING,
    "measured": style.MEASURED,
    "predicted": style.PREDICTED,
    "published": style.PUBLISHED,
    "peak": style.TINTS[1],
}
_LEGEND = {"host": "measured on this CPU", "peak": "from the datasheet"}
_LOG_BELOW = 0.1  # of the longest bar: on a linear axis, results this small could not be compared


@dataclass(frozen=True)
class Rung:
    label: str
    tflops: float
    kind: str  # a key of _COLOURS
    spread: float = 0.0
    remark: str = ""


def ladder(results: Any, baselines: bool = True) -> style.Picture:
    """One bar for each result, in the order given. A dict gives them other labels."""
    by_name = named(results)
    for name, result in by_name.items():
        if not isinstance(result, Result):
            raise ArgumentError(f"A ladder is made from results of gt.benchmark, not {name!r}.")
    settings: dict[str, Result] = {}
    for result in by_name.values():
        settings.setdefault(_setting(result), result)  # a later, grouped one has no library
    rungs = _rungs(by_name, several=len(settings) > 1)
    best = max(rung.tflops for rung in rungs)
    notes = []
    for setting, result in settings.items() if baselines else ():
        for baseline in result.baselines():
            label = baseline.name + f"\n{setting}" * (len(settings) > 1)
            if baseline.kind == "published":
                notes.append(f"{baseline.name}: {baseline.source}")
            if baseline.kind != "host":
                remark = f"at {baseline.detail}" if baseline.kind == "published" else ""
                rungs.append(Rung(label, baseline.tflops, baseline.kind, remark=remark))
            elif rungs[0].kind != "host":
                rungs.insert(0, Rung(baseline.name, baseline.tflops, "host"))
    title = next(iter(settings)) if len(settings) == 1 else "Throughput"
    logarithmic = bool(best < _LOG_BELOW * max(rung.tflops for rung in rungs))
    return _draw(title, rungs, list(dict.fromkeys(notes)), logarithmic)


def _setting(result: Result) -> str:
    return f"{problem_of(result)}, on {result.timing.device}"


def _rungs(results: dict[str, Result], several: bool) -> list[Rung]:
    rungs: list[Rung] = []
    last_setting = None
    for name, result in results.items():
        setting, kind = _setting(result), "predicted" if result.predicted else "measured"
        step = ""
        if setting == last_setting and kind == rungs[-1].kind and rungs[-1].tflops:
            step = f"×{figure(result.tflops / rungs[-1].tflops)}"
        label = name + f"\n{setting}" * several
        rungs.append(Rung(label, result.tflops, kind, result.timing.spread, step))
        last_setting = setting
    return rungs


def _draw(title: str, rungs: list[Rung], notes: list[str], logarithmic: bool) -> style.Picture:
    # The host's figure differs from run to run, and the alt text is compared by the tests.
    told = (f"{r.label} {figure(r.tflops)} ({r.kind})" for r in rungs if r.kind != "host")
    alt = " ".join(f"{title}. TFLOP/s: {'; '.join(told)}.".split())
    labels = ["\n".join(textwrap.fill(line, 44) for line in r.label.split("\n")) for r in rungs]
    footnote = "\n".join(textwrap.fill(note, 135) for note in notes)
    pitch = 0.12 + 0.16 * max(label.count("\n") + 1 for label in labels)
    height = 1.15 + pitch * len(rungs) + 0.13 * len(footnote.splitlines())
    values = np.array([rung.tflops for rung in rungs])
    spreads = values * [rung.spread for rung in rungs]
    with style.canvas(alt, height) as (picture, axes):
        for kind, colour in _COLOURS.items():
            if rows := [row for row, rung in enumerate(rungs) if rung.kind == kind]:
                axes.barh(rows, values[rows], 0.68, color=colour, label=_LEGEND.get(kind, kind))
        for kind, band in (("predicted", "the model's error"), ("measured", "spread")):
            if rows := [row for row, rung in enumerate(rungs) if rung.kind == kind and rung.spread]:
                label = f"{band}, ±{max(rungs[row].spread for row in rows):.0%}"
                axes.barh(
                    rows, 2 * spreads[rows], 0.3, (values - spreads)[rows],
                    color=style.INK if kind == "measured" else style.SKY, label=label,
                )  # fmt: skip
        for row, rung in enumerate(rungs):
            text = f"{figure(rung.tflops)}   {rung.remark}"
            if logarithmic and rung.kind == "published":  # its bar leaves no room at the end
                text = figure(rung.tflops)
                inside = {"va": "center", "ha": "right", "textcoords": "offset points"}
                axes.annotate(rung.remark, (rung.tflops, row), (-4, 0), **inside)
            end = (rung.tflops + spreads[row], row)
            axes.annotate(text, end, (4, 0), textcoords="offset points", va="center")
        longest = max(values + spreads) or 1.0
        if logarithmic:
            axes.set(xscale="log", xlim=(min(0.01, values[values > 0].min() / 2), longest * 4))
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            axes.set_xlim(0, longest * 1.22)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axes.set_yticks(range(len(rungs)), labels)
        axes.tick_params(axis="y", length=0)
        axes.set_ylim(len(rungs) - 0.5, -0.5)
        steps = "; × compares with the bar above" * any(r.remark.startswith("×") for r in rungs)
        axes.set_xlabel("TFLOP/s" + ", on a log scale" * logarithmic + steps)
        axes.grid(axis="x")
        axes.set_title(title, pad=22)
        axes.legend(
            loc="lower left", bbox_to_anchor=(0, 1), ncols=6, fontsize=7.5,
            borderaxespad=0, columnspacing=1, handlelength=1, handletextpad=0.4,
        ).set_in_layout(False)  # fmt: skip
        if footnote:
            picture.supxlabel(footnote, x=0.01, ha="left", size=7, color=style.GREY)
    return picture
