"""Floating-point formats on one logarithmic ruler, and where some data falls on it."""

from collections.abc import Mapping
from typing import Any

import ml_dtypes
import numpy as np

from ..errors import ArgumentError
from . import style

_REACH = 26  # powers of two on each side of 1: a little past fp16


def number_formats(formats: Mapping[str, Any], data: np.ndarray | None = None) -> style.Picture:
    """The positive numbers of each NumPy type, by name. An 8-bit type gets a line for every one.

    With `data`, a histogram of its sizes stands above them, and each type says what it would lose.
    """
    try:
        kinds = {name: ml_dtypes.finfo(dtype) for name, dtype in formats.items()}
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"Each format must be a floating-point type: {error}") from None
    if not kinds:
        raise ArgumentError("There is nothing to show: name at least one format.")
    sizes = np.abs(np.asarray([] if data is None else data, np.float64)).ravel()
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    notes = {name: _losses(sizes, kind) if sizes.size else "" for name, kind in kinds.items()}
    told = (
        f"{name}: {notes[name] or f'up to {float(kind.max):.5g}'}" for name, kind in kinds.items()
    )
    alt = f"The numbers that each format can hold, on a log scale. {'; '.join(told)}."
    above = 2.0 if sizes.size else 0.0  # rows' worth of room for the histogram
    height = 1.0 + 0.42 * (len(kinds) + above)
    with style.canvas(alt, height, margins=(1.3, 0.55, 0.2, 0.35)) as (picture, axes):
        for row, (name, kind) in enumerate(kinds.items()):
            least, normal, most = np.log2(
                [float(kind.smallest_subnormal), float(kind.smallest_normal), float(kind.max)]
            )
            colours = style.TINTS[0], style.BLUE
            axes.barh(row, [normal - least, most - normal], 0.5, [least, normal], color=colours)
            if kind.bits == 8:
                every = np.arange(1, 128, dtype=np.uint8).view(kind.dtype).astype(np.float64)
                places = np.log2(every[np.isfinite(every)])
                axes.vlines(places, row - 0.25, row + 0.25, style.PAPER, linewidth=0.4)
            axes.text(_REACH, row - 0.3, notes[name], ha="right", size=8)
        if sizes.size:
            edges = np.linspace(-_REACH, _REACH, 4 * _REACH + 1)
            counts, _ = np.histogram(np.log2(sizes).clip(-_REACH, _REACH), edges)
            tops = -0.8 - counts / counts.max() * (above - 0.3)
            axes.stairs(tops, edges, baseline=-0.8, fill=True, color=style.ORANGE)
        axes.set_yticks(range(len(kinds)), list(kinds))
        if sizes.size:
            axes.set_yticks([-1.5, *range(len(kinds))], ["the data", *kinds])
        decades = range(-6, 7, 2)
        axes.set_xticks(
            np.log2(10) * np.array(decades), [f"{10.0**d:,.{max(-d, 0)}f}" for d in decades]
        )
        axes.set(xlim=(-_REACH, _REACH), ylim=(len(kinds) - 0.5, -0.6 - above))
        axes.set(
            xlabel="size, on a log scale", title="Normal numbers are dark, subnormal ones pale"
        )
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
    return picture


def _losses(sizes: np.ndarray, kind: Any) -> str:
    zero = np.mean(sizes <= float(kind.smallest_subnormal) / 2)
    subnormal = np.mean(sizes < float(kind.smallest_normal)) - zero
    too_large = np.mean(sizes > float(kind.max))
    return f"{zero:.0%} become zero, {subnormal:.0%} subnormal, {too_large:.0%} too large"
