"""Macro tiles over the output and over the CUs, and that arithmetic beside real timings."""

from collections.abc import Iterable, Sequence

import ipywidgets
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from .. import devices, limits
from ..errors import ArgumentError
from ..kernel import DeviceName
from ..problem import shape_text
from ..results import Result
from ..tuning import Coverage, coverage
from . import style
from .controls import explore
from .markup import figure
from .subjects import problem_of

_FULL, _LAST, _BEYOND, _IDLE = style.BLUE, style.SKY, style.ORANGE, style.IDLE
_MOST_TILES = 2**22
_MOST_LINES = 80  # along one edge: more would hide the tiles between them
_SIDES = range(32, 321, 32)


def tiles_over_cus(m: int, n: int, tile: Sequence[int], device: DeviceName = None) -> style.Picture:
    """On the left, the tiles that cover an M×N output. On the right, the same tiles on the CUs."""
    cover = coverage(m, n, tile, device)
    limits.require_at_most(cover.tiles, _MOST_TILES, "The number of tiles to draw")
    alt = f"Tiles over a {m}×{n} output and over the CUs. {cover}."
    layout = {"ncols": 2, "width_ratios": (2, 3), "gridspec_kw": {"wspace": 0.25}}
    with style.canvas(alt, 3.7, style.WIDTH, (0.65, 0.8, 0.2, 0.65), **layout) as (picture, panels):
        _draw_output(panels[0], cover)
        _draw_cus(panels[1], cover)
        picture.suptitle(str(cover), x=0.01, ha="left", size=10, weight="bold")
        kinds = {
            "in a full round": _FULL,
            "in a round that is not full": _LAST,
            "beyond the edge of C": _BEYOND,
            "idle": _IDLE,
        }
        patches = [Patch(color=colour, label=label) for label, colour in kinds.items()]
        picture.legend(handles=patches, loc="lower center", ncols=4, handlelength=1)
    return picture


def explore_tiles(m: int, n: int, tile: Sequence[int], device: DeviceName = None) -> None:
    """The same picture, with controls for the tile, the problem and the chip."""
    start = coverage(m, n, tile, device)
    chosen = devices.device(device).name

    def side(value: int, name: str) -> ipywidgets.SelectionSlider:
        return ipywidgets.SelectionSlider(
            options=sorted({*_SIDES, value}), value=value, description=name, continuous_update=False
        )

    explore(
        lambda tile_m, tile_n, m, n, chip: tiles_over_cus(m, n, (tile_m, tile_n), chip),
        tile_m=side(start.tile[0], "tile M"),
        tile_n=side(start.tile[1], "tile N"),
        m=ipywidgets.IntText(m, description="M", layout={"width": "8em"}),
        n=ipywidgets.IntText(n, description="N", layout={"width": "8em"}),
        chip=list(dict.fromkeys((chosen, *devices.SIMULATED))),
    )


def utilisation_and_speed(results: Iterable[Result]) -> style.Picture:
    """For results of one problem: the gain that utilisation promises, and the timed one."""
    listed = list(results) if isinstance(results, Iterable) else []
    if not listed or not all(isinstance(each, Result) and not each.grouped for each in listed):
        raise ArgumentError("Give a list of results of gt.benchmark, one for each tile.")
    if len({(each.shapes, each.device) for each in listed}) > 1:
        raise ArgumentError("To be compared, the results must be for one problem and one device.")
    first = listed[0]
    covers = [coverage(*first.shapes[0][:2], each.kernel.tile, first.device) for each in listed]
    labels = [shape_text(cover.tile) for cover in covers]
    promised = np.array([cover.utilisation / covers[0].utilisation for cover in covers])
    timed = np.array([each.tflops / first.tflops for each in listed])
    bands = timed * [each.timing.spread for each in listed]
    kind = "predicted" if first.predicted else "measured"
    told = (f"{t} ×{p:.2f}, ×{s:.2f}" for t, p, s in zip(labels, promised, timed, strict=True))
    alt = f"Each tile's gain by its utilisation, and as {kind}: {'; '.join(told)}."
    with style.canvas(alt, 1.3 + 0.46 * len(covers)) as (picture, axes):
        rows = np.arange(len(covers))
        bars = axes.barh(rows - 0.2, promised, 0.36, color=style.WAITING, label="by utilisation")
        notes = [f"×{p:.2f}   {c.utilisation:.1%}" for p, c in zip(promised, covers, strict=True)]
        axes.bar_label(bars, notes, padding=4)
        colour = style.PREDICTED if first.predicted else style.MEASURED
        axes.barh(rows + 0.2, timed, 0.36, color=colour, label=f"the kernel, {kind}")
        error = "the model's error" if first.predicted else "spread"
        bars = axes.barh(rows + 0.2, 2 * bands, 0.14, timed - bands, color=style.SKY, label=error)
        notes = [
            f"×{s:.2f}   {figure(r.tflops)} TFLOP/s" for s, r in zip(timed, listed, strict=True)
        ]
        axes.bar_label(bars, notes, padding=4)
        axes.set_yticks(rows, labels)
        axes.tick_params(axis="y", length=0)
        axes.set(xlim=(0, 1.25 * max(*promised, *(timed + bands))), ylim=(len(rows) - 0.4, -0.6))
        axes.set_xlabel(f"speed, as a multiple of {labels[0]}'s")
        axes.set_title(f"{problem_of(first)}, on {first.timing.device}")
        picture.legend(loc="outside lower center", ncols=3, handlelength=1)
    return picture


def _draw_output(axes: Axes, cover: Coverage) -> None:
    (rows, columns), (high, wide) = cover.grid, cover.tile
    bottom, right = rows * high, columns * wide
    in_last = np.arange(cover.tiles) >= cover.tiles - cover.tiles % cover.compute_units
    image = to_rgba_array([_FULL, _LAST])[in_last.reshape(columns, rows).T.astype(int)]
    axes.imshow(image, extent=(0, right, bottom, 0), interpolation="nearest", aspect="auto")
    overhang = (
        (0, cover.m, right, bottom - cover.m, None),
        (cover.n, 0, right - cover.n, bottom, None),
    )
    style.draw_boxes(axes, overhang, [_BEYOND] * 2, gap=0)
    if max(rows, columns) <= _MOST_LINES:
        axes.hlines(range(high, bottom, high), 0, right, style.PAPER, linewidth=0.6)
        axes.vlines(range(wide, right, wide), 0, bottom, style.PAPER, linewidth=0.6)
    axes.set(xticks=(0, cover.n), yticks=(0, cover.m))
    axes.set_xlabel("N", labelpad=-8)
    axes.set_ylabel("M", labelpad=-20)
    axes.set_title(
        f"{cover.tile_efficiency:.1%} of the tiles' area is in C", size=9, weight="normal"
    )


def _draw_cus(axes: Axes, cover: Coverage) -> None:
    """Tiles are dealt out in turn, going down each column of C. A box is one tile on one CU."""
    cus, rounds = cover.compute_units, cover.rounds
    inside = [
        np.minimum(size - edge * np.arange(count), edge) / edge
        for size, edge, count in zip((cover.m, cover.n), cover.tile, cover.grid, strict=True)
    ]
    useful = np.full(rounds * cus, np.nan)
    useful[: cover.tiles] = np.outer(inside[1], inside[0]).ravel()
    # Rows of pixels, from the first round up. Within a box, the useful share is at the bottom.
    turn, height = np.divmod(np.linspace(0, rounds, 360, endpoint=False), 1)
    shares = useful.reshape(rounds, cus)[turn.astype(int)]
    in_last = turn[:, None] >= cover.tiles // cus
    kinds = np.select([np.isnan(shares), height[:, None] >= shares], [3, 2], in_last)
    image = to_rgba_array([_FULL, _LAST, _BEYOND, _IDLE])[kinds]
    extent = 0, cus, 0, rounds
    axes.imshow(image, extent=extent, origin="lower", interpolation="nearest", aspect="auto")
    if rounds <= _MOST_LINES:
        axes.hlines(range(1, rounds), 0, cus, style.PAPER, linewidth=0.8)
    axes.set(xlabel="CU", ylabel="rounds", xticks=np.linspace(0, cus, 5, dtype=int))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set_title(
        f"{cover.cu_efficiency:.1%} of the CUs' turns have a tile", size=9, weight="normal"
    )
