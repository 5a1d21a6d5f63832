"""Which thread touches which element, from the addresses that a kernel really used."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import MaxNLocator

from ..errors import ArgumentError
from ..sim.chips import CHIPS, LANES
from ..sim.report import Access, LaunchReport
from . import style
from .subjects import launch_report

_SMALLEST_WINDOW = 8  # elements of context around a single row or column
_MOST_ELEMENTS = 2**20


def threads(kernel: Any, /, **shapes: tuple[int, int]) -> style.Picture:
    """The elements that the first workgroup touches, coloured by wave and numbered by thread.

    Name each array as the kernel does, with its rows and columns: `threads(report, C=(M, N))`.
    An instruction in a loop is drawn on its first trip.
    """
    report = launch_report(kernel)
    panels = {}
    for name, shape in _named(shapes).items():
        touched: dict[int, list[int]] = defaultdict(list)
        for access in _accesses(report, name):
            for thread, element in _elements(access, access.offsets.ravel()):
                touched[element].append(thread)
        colours = {element: min(who) // LANES for element, who in touched.items()}
        waves = len({thread // LANES for who in touched.values() for thread in who})
        title = f"{name}: {_count(len(touched), 'element')}, {_count(waves, 'wave')}"
        panels[title] = (shape, touched, colours)
    shared = any(len(set(who)) > 1 for _, touched, _ in panels.values() for who in touched.values())
    if shared:
        return _draw(
            panels, "×n: n threads touch this element. The colour is the first one's wave."
        )
    return _draw(panels, "Numbers are threads; each wave has a colour.")


def cache_lines(kernel: Any, /, wave: int = 0, **shapes: tuple[int, int]) -> style.Picture:
    """What one wave asks for in its first instruction on each array, and the cache lines it gets.

    Name each array as the kernel does, with its rows and columns: `cache_lines(report, B=(N, K))`.
    """
    report = launch_report(kernel)
    line_bytes = CHIPS[report.chip.lower()].l1_line_bytes
    panels = {}
    for name, shape in _named(shapes).items():
        access = _accesses(report, name)[0]
        if not 0 <= wave < len(access.offsets):
            raise ArgumentError(f"wave must be from 0 to {len(access.offsets) - 1}, not {wave}.")
        touched: dict[int, list[int]] = defaultdict(list)
        for lane, element in _elements(access, access.offsets[wave]):
            touched[element].append(lane)
        per_line = line_bytes // access.element_bytes
        lines = sorted({element // per_line for element in touched})
        colours = {
            line * per_line + i: index % 2
            for index, line in enumerate(lines)
            for i in range(per_line)
        }
        wanted = len(touched) * access.element_bytes
        title = (
            f"{name}: {_count(len(lines), 'cache line')}\n"
            f"{wanted:,} of {len(lines) * line_bytes:,} bytes wanted"
        )
        panels[title] = (shape, touched, colours)
    return _draw(
        panels, "Dark: elements that lanes asked for. Pale: the rest of their cache lines."
    )


def _named(shapes: dict[str, tuple[int, int]]) -> dict[str, tuple[int, int]]:
    if not shapes or any(np.shape(shape) != (2,) or min(shape) < 1 for shape in shapes.values()):
        raise ArgumentError("Name an array to draw, with its rows and columns: C=(M, N).")
    return shapes


def _accesses(report: LaunchReport, name: str) -> list[Access]:
    every = [a for i in report.instructions for a in i.accesses if a.space == "global"]
    if found := [access for access in every if access.buffer == name]:
        return found
    names = ", ".join(sorted({access.buffer for access in every})) or "none"
    raise ArgumentError(f"The first workgroup touched no array {name!r}. It touched: {names}.")


def _elements(access: Access, offsets: np.ndarray) -> list[tuple[int, int]]:
    """(position in `offsets`, element) for every element that the active lanes cover."""
    each = max(access.bytes_per_lane // access.element_bytes, 1)
    return [
        (who, offset // access.element_bytes + i)
        for who, offset in enumerate(offsets.tolist())
        if offset >= 0
        for i in range(each)
    ]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


Panel = tuple[tuple[int, int], dict[int, list[int]], dict[int, int]]


def _draw(panels: dict[str, Panel], key: str) -> style.Picture:
    alt = "; ".join(title.replace("\n", ", ") for title in panels) + f". {key}"
    margins = (0.6, 0.75, 0.15, 0.5)
    with style.canvas(alt, 3.6, margins=margins, ncols=len(panels), squeeze=False) as (
        picture,
        row,
    ):
        picture.subplots_adjust(wspace=0.22)
        for axes, (title, panel) in zip(row[0], panels.items(), strict=True):
            axes.set(title=title, xlabel="column")
            _draw_panel(axes, *panel)
        row[0][0].set_ylabel("row")
        picture.text(0.5, 0.025, key, ha="center", color=style.GREY)
    return picture


def _draw_panel(
    axes: Axes, shape: tuple[int, int], touched: dict[int, list[int]], colours: dict[int, int]
) -> None:
    rows, columns = shape
    if touched and max(touched) >= rows * columns:
        raise ArgumentError(f"The kernel touched element {max(touched):,}, outside {shape}.")
    places = {e: divmod(e, columns) for e in colours if e < rows * columns}
    reach = np.array(list(places.values()) or [(0, 0)])
    top, left = reach.min(axis=0)
    bottom, right = np.minimum(
        np.maximum(reach.max(axis=0) + 1, reach.min(axis=0) + _SMALLEST_WINDOW), shape
    )
    if (bottom - top) * (right - left) > _MOST_ELEMENTS:
        raise ArgumentError("These elements are too far apart to draw. Launch a smaller problem.")

    cell_width, cell_height = style.cell_points(axes, right - left, bottom - top)
    numbered = cell_width >= 12 and cell_height >= 8
    whole_lines = len(colours) > len(touched) or not numbered
    pale = [to_rgb(colour) for colour in style.TINTS]
    dark = [to_rgb(colour) for colour in (*style.COLOURS, style.GREY)] if whole_lines else pale
    image = np.full((bottom - top, right - left, 3), to_rgb(style.EMPTY))
    for element, (row, column) in places.items():
        palette = dark if element in touched else pale
        image[row - top, column - left] = palette[colours[element] % len(palette)]
    extent = (left - 0.5, right - 0.5, bottom - 0.5, top - 0.5)
    axes.imshow(image, extent=extent, aspect="auto", interpolation="nearest")
    if numbered:
        axes.hlines(np.arange(top, bottom) - 0.5, *extent[:2], style.PAPER, linewidth=1)
        axes.vlines(np.arange(left, right) - 0.5, *extent[2:], style.PAPER, linewidth=1)
        labels = (
            (*places[element][::-1], who[0] if len(set(who)) == 1 else f"×{len(set(who))}")
            for element, who in touched.items()
        )
        style.label_cells(axes, labels, 6.5, style.PAPER if whole_lines else style.INK)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 4, 8], min_n_ticks=1))
