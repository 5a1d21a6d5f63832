"""The look that every picture shares.

Pictures are drawn on their own white card, so they read the same on a light or a dark theme. The
colours are Okabe and Ito's, which stay distinct under the common kinds of colour blindness.
"""

import base64
import html
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.rcsetup import cycler
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D
from PIL import Image

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PURPLE, YELLOW = "#56B4E9", "#CC79A7", "#F0E442"
INK, GREY, FAINT, PAPER = "#222222", "#767676", "#E8E8E8", "#FFFFFF"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, YELLOW)  # for things that are merely different
TINTS = ("#A6CEE4", "#F6DDA6", "#A6DDCE", "#EDD0E0", "#D5ECFA", "#F0C7A6", "#FAF6BD", "#CFCFCF")

# A thing keeps its colour throughout the course.
MEASURED, PREDICTED, PUBLISHED = GREEN, BLUE, PURPLE
MATRIX, LDS, GLOBAL, VECTOR, SCALAR = BLUE, ORANGE, GREEN, SKY, PURPLE
WAITING, IDLE, WRONG = "#BBBBBB", FAINT, RED
EMPTY = "#EEEEEE"  # the ground of a grid, where nothing is

WIDTH = 8.0  # inches: 768 pixels on the page, which fits a notebook on a small laptop
_PAGE_DPI, _PNG_DPI = 96, 128

_RC: Any = {
    "figure.facecolor": PAPER,
    "axes.facecolor": PAPER,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "font.family": "DejaVu Sans",  # comes with matplotlib, so pictures are the same everywhere
    "font.size": 9,
    "grid.color": FAINT,
    "image.cmap": "cividis",
    "legend.frameon": False,
    "text.color": INK,
    "text.parse_math": False,  # a $ in a kernel's name is only a $
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
}


class Picture(Figure):
    """A matplotlib figure that a notebook shows as a small PNG, with `alt` as its alt text."""

    alt = ""

    def draw(self, renderer: Any) -> None:
        with matplotlib.rc_context(_RC):  # ticks are made only now
            super().draw(renderer)

    def png(self) -> bytes:
        """With a palette, at about a quarter of the size that `savefig` gives."""
        drawn = FigureCanvasAgg(self)
        drawn.draw()
        image = Image.fromarray(np.asarray(drawn.buffer_rgba())).convert("RGB")
        file = io.BytesIO()
        image.quantize(48, Image.Quantize.FASTOCTREE).save(file, "PNG")
        return file.getvalue()

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, str], dict[str, object]]:
        data = base64.b64encode(self.png()).decode()
        width = round(self.get_figwidth() * _PAGE_DPI)
        # JupyterLab gives a bare PNG no alt text, so it gets a tag of our own.
        tag = (
            f'<img alt="{html.escape(self.alt)}" width="{width}" style="max-width:100%" '
            f'src="data:image/png;base64,{data}">'
        )
        bundle = {"text/html": tag, "image/png": data, "text/plain": self.alt}
        return bundle, {"image/png": {"width": width, "alt": self.alt}}


@contextmanager
def canvas(
    alt: str,
    height: float = 3.0,
    width: float = WIDTH,
    margins: tuple[float, float, float, float] | None = None,
    **subplots: Any,
) -> Iterator[tuple[Picture, Any]]:
    """A picture and its axes, as `Figure.subplots` gives them. Draw inside the `with` block.

    `alt` should state the picture's point. Giving `margins` (left, bottom, right, top, in inches)
    skips the automatic layout and halves the time to draw, which matters under a slider.
    """
    with matplotlib.rc_context(_RC):
        picture = Picture((width, height), _PNG_DPI, layout=None if margins else "constrained")
        picture.alt = alt
        if margins:
            left, bottom, right, top = margins
            picture.subplots_adjust(
                left / width, bottom / height, 1 - right / width, 1 - top / height
            )
        yield picture, picture.subplots(**subplots)


def cell_points(axes: Axes, columns: int, rows: int) -> tuple[float, float]:
    """The width and height of one cell of a grid, in points. The canvas must have `margins`."""
    points = 72 / axes.figure.dpi
    return axes.bbox.width * points / columns, axes.bbox.height * points / rows


def label_cells(
    axes: Axes, labels: Iterable[tuple[float, float, object]], size: float = 7, colour: str = INK
) -> None:
    """Centre each (x, y, text) on its point. Far quicker than hundreds of `axes.text` calls."""
    if not (labels := list(labels)):
        return
    collection = PathCollection(
        [_outline(str(text), size) for _, _, text in labels],
        offsets=[(x, y) for x, y, _ in labels],
        offset_transform=axes.transData,
        transform=Affine2D().scale(1 / 72) + axes.figure.dpi_scale_trans,
        facecolors=colour,
        linewidths=0,
        zorder=4,
    )
    axes.add_collection(collection, autolim=False)


def draw_boxes(
    axes: Axes,
    boxes: Sequence[tuple[float, float, float, float, object]],
    colours: Sequence[str],
    label_size: float = 7,
    gap: float = 0.6,
) -> None:
    """Each box is (x, y, width, height, label). A label of None is left out."""
    corners = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h, _ in boxes]
    collection = PolyCollection(corners, facecolors=colours, edgecolors=PAPER, linewidths=gap)
    axes.add_collection(collection, autolim=False)
    labels = ((x + w / 2, y + h / 2, label) for x, y, w, h, label in boxes if label is not None)
    label_cells(axes, labels, label_size)


@cache
def _outline(text: str, size: float) -> Path:
    path = TextPath((0, 0), text, size=size)
    across = np.asarray(path.vertices)[np.asarray(path.codes) != Path.CLOSEPOLY, 0]
    return path.transformed(Affine2D().translate(-(across.min() + across.max()) / 2, -0.36 * size))
