"""The tiles of a grouped GEMM, and the workgroups that compute them."""

from collections.abc import Sequence
from itertools import product
from math import ceil

import numpy as np
from matplotlib.ticker import MaxNLocator

from .. import limits
from ..errors import ArgumentError
from ..instances import tile_count
from ..problem import require_dimension, require_shape, require_shapes
from . import style

_MOST_LABELS = 200
_MOST_TILES = 100_000


def tiles_of_groups(
    shapes: Sequence[tuple[int, int, int]], tile: tuple[int, int, int], jobs: np.ndarray
) -> style.Picture:
    """Each group's output, cut into tiles that show the number of the workgroup that took them.

    `jobs[workgroup]` is the (group, row, column) that a kernel found, counted in tiles.
    """
    shapes, tile = require_shapes(shapes), require_shape(tile, "tile", least=1)
    jobs = np.asarray(jobs)
    if jobs.ndim != 2 or jobs.shape[1] != 3:
        raise ArgumentError("jobs must have a row (group, row, column) for each workgroup.")
    count = sum(tile_count(m, n, tile) for m, n, _ in shapes)
    limits.require_at_most(count + len(shapes), _MOST_LABELS, "The number of tiles and groups")
    takers: dict[tuple[int, ...], list[int]] = {}
    for workgroup, job in enumerate(jobs.tolist()):
        takers.setdefault(tuple(job), []).append(workgroup)

    tiles, filled, colours, captions = [], [], [], []
    left, height, wrong = 0.0, 1, 0
    for group, (m, n, _) in enumerate(shapes):
        down, across = m / tile[0], n / tile[1]
        rows, columns = (ceil(down), ceil(across)) if m and n else (0, 0)
        for row, column in product(range(rows), range(columns)):
            owners = takers.pop((group, row, column), [])
            wrong += len(owners) != 1
            tiles.append((left + column, row, 1, 1, ",".join(map(str, owners)) or "?"))
            filled.append((left + column, row, min(across - column, 1), min(down - row, 1), None))
            colours.append(style.TINTS[group % 6] if len(owners) == 1 else style.WRONG)
        captions.append((left + max(columns, 1) / 2, f"group {group}\n{m}×{n}"))
        left, height = left + max(columns, 1) + 0.5, max(height, rows)

    title = f"{count} tiles of {len(shapes)} groups, and the workgroup that takes each"
    if strays := sum(map(len, takers.values())):
        title += f"; {strays} found no tile"
    if wrong:
        title += f"; {wrong} not taken exactly once"
    with style.canvas(title, min(1.1 + 7.6 * height / max(left, 10), 4)) as (picture, axes):
        style.draw_boxes(axes, tiles, [style.EMPTY] * len(tiles), label_size=10, gap=2)
        style.draw_boxes(axes, filled, colours, gap=2)
        axes.set(title=title, xlim=(0, max(left - 0.5, 1)), ylim=(height, 0), aspect=1, yticks=[])
        axes.set_xticks([x for x, _ in captions], [caption for _, caption in captions], size=8)
        axes.set_xlabel("the grey part of a tile hangs over the edge of its matrix")
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return picture


def rows_of_groups(rows: Sequence[int], tile_rows: int) -> style.Picture:
    """The M of each group, and the rows that round it up to whole tiles."""
    limits.require_at_most(len(rows), limits.GROUPS, "The number of groups")
    real = np.array([require_dimension(m, "Each group's rows") for m in rows], int)
    spare = -real % require_dimension(tile_rows, "tile_rows", least=1)
    if not real.any():
        raise ArgumentError("There is nothing to draw: no group has any rows.")
    title = (
        f"{real.sum():,} rows in {len(real):,} groups, from {real.min():,} to {real.max():,} each: "
        f"they fill {real.sum() / (real + spare).sum():.0%} of their tiles"
    )
    with style.canvas(title, 2.5) as (picture, axes):
        groups = np.arange(len(real))
        axes.bar(groups, real, color=style.BLUE, label="rows")
        axes.bar(groups, spare, bottom=real, color=style.WAITING, label="the rest of the last tile")
        axes.set(title=title, xlabel="group", ylabel="M", xlim=(-1, len(real)))
        axes.set_ylim(0, 1.2 * (real + spare).max())
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
        axes.legend(loc="upper right", ncols=2)
    return picture


def groups_over_workgroups(
    shapes: Sequence[tuple[int, int, int]],
    tile: tuple[int, int, int],
    workgroups: int,
    persistent: bool = True,
    owners: Sequence[int] | None = None,
) -> style.Picture:
    """A row for each workgroup that fits on the chip, and a box for each tile, as long as its K.

    Tiles are numbered group by group. Persistent workgroups stride through them; otherwise each
    tile takes the first slot to fall free. To draw what your own kernel did, have it store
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
        axes.set_ylabel("workgroup" if persistent else "slot on the chip")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
    return picture
