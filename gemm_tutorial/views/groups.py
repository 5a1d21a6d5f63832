"""The tiles of a grouped GEMM, and the workgroups that compute them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from .. import limits
from ..errors import ArgumentError
from ..instances import tile_count
from ..problem import require_shape, require_shapes
from . import style

_MOST_LABELS = 200
_MOST_TILES = 100_000


def groups_over_workgroups(
    shapes: Sequence[tuple[int, int, int]],
    tile: tuple[int, int, int],
    workgroups: int,
    persistent: bool = True,
    owners: Sequence[int] | None = None,
) -> style.Picture:
    """A row for each workgroup that fits on the chip, and a box for each tile, as long as its K.

    Tiles are numbered group by group. Persistent workgroups stride through them; otherwise each
    tile takes the first place to fall free. To draw what your own kernel did, have it store
    `owners[tile] = blockIdx.x` and pass that array.
    """
    shapes, tile = require_shapes(shapes), require_shape(tile, "tile", least=1)
    counts = [tile_count(m, n, tile) for m, n, _ in shapes]
    limits.require_at_most(sum(counts), _MOST_TILES, "The number of tiles to draw")
    limits.whole_number(workgroups, "workgroups", 1, _MOST_TILES)
    tiles = [
        (group, max(-(-k // tile[2]), 1))  # even a tile with no K has its epilogue to run
        for group, (_, _, k) in enumerate(shapes)
        for _ in range(counts[group])
    ]
    if owners is not None and (
        len(owners) != len(tiles) or not all(0 <= owner < workgroups for owner in owners)
    ):
        raise ArgumentError(
            f"owners must give all {len(tiles)} tiles a workgroup from 0 to {workgroups - 1}."
        )
    ends = np.zeros(workgroups, int)
    few = len(tiles) <= _MOST_LABELS and workgroups <= 20
    boxes = []
    for index, (group, steps) in enumerate(tiles):
        if owners is not None:
            row = int(owners[index])
        else:
            row = index % workgroups if persistent else int(ends.argmin())
        boxes.append((ends[row], row - 0.45, steps, 0.9, group if few else None))
        ends[row] += steps

    longest = max(int(ends.max()), 1)
    launched = workgroups if persistent else len(tiles)
    title = (
        f"{len(tiles):,} tiles of {len(shapes):,} groups on {launched:,} workgroups: "
        f"{longest:,} K steps long, {ends.sum() / (longest * workgroups):.0%} busy"
    )
    with style.canvas(title, 3.2, margins=(0.65, 0.5, 0.2, 0.35)) as (picture, axes):
        palette = style.TINTS if few else style.COLOURS
        colours = [palette[group % len(palette)] for group, _ in tiles]
        style.draw_boxes(axes, boxes, colours, gap=float(few))
        axes.set(title=title, xlim=(0, longest), ylim=(workgroups - 0.5, -0.5))
        axes.set_xlabel("K steps; each tile has its group's colour" + " and number" * few)
        axes.set_ylabel("workgroup" if persistent else "place on the chip")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    return picture
