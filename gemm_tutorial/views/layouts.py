"""Where a layout keeps each 16-byte chunk of a tile in LDS."""

from collections.abc import Callable, Mapping
from itertools import product

from matplotlib.patches import Patch

from .. import limits
from ..errors import ArgumentError
from . import style

Layout = Callable[[int, int], int]

_LINE = 8  # chunks, which is once round 32 banks
_MOST_LINES = 32


def chunk_map(layouts: Mapping[str, Layout], rows: int = 16, chunks: int = 4) -> style.Picture:
    """Layouts side by side. Each is a function from (row, chunk) to a place, counted in chunks."""
    limits.whole_number(rows, "rows", 1, _MOST_LINES * _LINE)
    limits.whole_number(chunks, "chunks", 1, len(style.TINTS))
    if not isinstance(layouts, Mapping) or not layouts:
        raise ArgumentError('Give layouts by name: {"plain": lambda row, chunk: row * 4 + chunk}.')
    held = {name: _contents(name, layout, rows, chunks) for name, layout in layouts.items()}
    lines = max(max(contents) for contents in held.values()) // _LINE + 1
    titles = {
        name: f"{name}\nchunk 0 is in {_spread(contents)} of {_LINE} columns"
        for name, contents in held.items()
    }
    told = "; ".join(title.replace("\n", ": ") for title in titles.values())
    alt = f"Where the chunks of {rows} rows are kept in LDS. {told}."
    with style.canvas(
        alt, 1.4 + 0.2 * lines, margins=(0.55, 0.85, 0.15, 0.55), ncols=len(held), squeeze=False
    ) as (picture, (panels,)):
        for axes, (name, contents) in zip(panels, held.items(), strict=True):
            boxes = [
                (place % _LINE * 4, place // _LINE - 0.5, 4, 1, row)
                for place, (row, _) in contents.items()
            ]
            style.draw_boxes(axes, boxes, [_colour(chunk) for _, chunk in contents.values()])
            axes.set(xlim=(0, 4 * _LINE), ylim=(lines - 0.5, -0.5), xlabel="bank")
            axes.set(xticks=range(0, 4 * _LINE, 8), yticks=range(0, lines, 2))
            axes.set_title(titles[name], weight="normal")
        panels[0].set_ylabel("line of 128 bytes")
        key = [Patch(color=_colour(chunk), label=f"chunk {chunk}") for chunk in range(chunks)]
        key.append(Patch(color=style.PAPER, label="Numbers are rows."))
        picture.legend(handles=key, loc="lower center", ncols=9, handlelength=1, columnspacing=1)
    return picture


def _contents(name: str, layout: Layout, rows: int, chunks: int) -> dict[int, tuple[int, int]]:
    """The (row, chunk) in each place."""
    contents: dict[int, tuple[int, int]] = {}
    for item in product(range(rows), range(chunks)):
        what = f"The place that {name} gives to (row, chunk) {item}"
        place = limits.whole_number(layout(*item), what, 0, _MOST_LINES * _LINE - 1)
        if contents.setdefault(place, item) != item:
            raise ArgumentError(
                f"{name} puts (row, chunk) {contents[place]} and {item} both in place {place}, "
                "so one would overwrite the other."
            )
    return contents


def _spread(contents: dict[int, tuple[int, int]]) -> int:
    return len({place % _LINE for place, (_, chunk) in contents.items() if chunk == 0})


def _colour(chunk: int) -> str:
    """Chunk 0 stands out, since it is the one that a learner is asked to follow."""
    pale = [tint for tint in style.TINTS if tint != style.TINTS[1]]
    return pale[chunk - 1] if chunk else style.ORANGE
