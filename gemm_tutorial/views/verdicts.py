"""Where a kernel's output is wrong."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..errors import ArgumentError
from ..verdict import Verdict
from . import style

_KINDS = {"right": style.TINTS[4], "wrong": style.WRONG, "never written": style.INK}
_MOST_TILE_LINES = 32


def wrong_elements(verdict: Verdict) -> style.Picture:
    """The output of the shape that failed, with the edges of its tiles drawn in."""
    if (found := verdict.mismatch) is None:
        why = "it passed" if verdict else "it never finished"
        raise ArgumentError(f"This kernel has no wrong elements to draw, since {why}.")
    m, n, k = found.shape
    kinds = np.where(found.unwritten, 2, found.wrong)
    title = f"{m}×{n}×{k}: {np.count_nonzero(kinds):,} of {kinds.size:,} elements of C fail"
    with style.canvas(title, 3.4, 6.0, margins=(0.7, 0.55, 1.45, 0.45)) as (picture, axes):
        colours = ListedColormap(list(_KINDS.values()))
        aspect = "equal" if 1 / 4 <= m / n <= 4 else "auto"
        axes.imshow(kinds, cmap=colours, vmin=0, vmax=2, aspect=aspect, interpolation="nearest")
        for lines, size, tile, span in (
            (axes.hlines, m, found.tile[0], n),
            (axes.vlines, n, found.tile[1], m),
        ):
            if size <= _MOST_TILE_LINES * tile:
                lines(np.arange(tile, size, tile) - 0.5, -0.5, span - 0.5, style.PAPER, linewidth=1)
        axes.set(xlabel="column", ylabel="row")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 4, 8], min_n_ticks=1))
        picture.suptitle(title, x=0.02, ha="left", weight="bold", size=10)
        key = [Patch(color=colour, label=kind) for kind, colour in _KINDS.items()]
        picture.legend(handles=key, loc="center right")
    return picture
