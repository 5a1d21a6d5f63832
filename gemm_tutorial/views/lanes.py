"""Which lane holds which element of an MFMA's three matrices."""

import ipywidgets
import numpy as np
from matplotlib.axes import Axes

from ..errors import ArgumentError
from ..sim.chips import CHIPS, LANES
from ..sim.mfma import Mfma, input_layout, output_layout
from . import style
from .controls import explore

Shape = tuple[int, int, int]


def lane_map(
    shape: Shape = (32, 32, 8), lane: int = 0, dtype: str = "fp16", swapped: bool = False
) -> style.Picture:
    """The hardware's layout for one (M, N, K) instruction, with one lane's elements picked out.

    `swapped` gives the instruction B before A, as mma.hpp does, which transposes the map of C.
    """
    known = sorted({each for chip in CHIPS.values() for each in chip.mfma_shapes(dtype)})
    if tuple(shape) not in known:
        listed = ", ".join(map(_name, known)) or "none"
        raise ArgumentError(f"There is no {dtype} MFMA of shape {shape}. There are: {listed}.")
    if not 0 <= lane < LANES:
        raise ArgumentError(f"lane must be from 0 to {LANES - 1}, not {lane}.")
    m, n, k = shape
    mfma = Mfma(m, n, k, dtype=dtype, b_dtype=dtype)
    inputs, outputs = _owners(input_layout(mfma), (m, k)), _owners(output_layout(mfma), (m, n))
    outputs = outputs.T if swapped else outputs

    title = f"{_name(shape)} in {dtype}" + ", B first" * swapped
    holds = (
        f"lane {lane} holds {m * k // LANES} of A, {n * k // LANES} of B and {m * n // LANES} of C"
    )
    alt = f"The lane map of MFMA {title}: {holds}."
    options = {"ncols": 3, "width_ratios": (1, 1, 3.2), "margins": (0.55, 0.5, 0.15, 0.6)}
    with style.canvas(alt, 4.9, **options) as (picture, (a, b, c)):  # type: ignore[arg-type]
        picture.subplots_adjust(wspace=0.34)
        picture.text(0.55 / style.WIDTH, 0.955, f"{title}: {holds}", weight="bold", size=10)
        _draw(a, inputs, lane, "A", "k", "row")
        _draw(b, inputs, lane, "B, stored N×K", "k", "column")
        _draw(c, outputs, lane, "C (numbers are lanes)", "column", "row")
    return picture


def explore_lane_map(
    *shapes: Shape, lane: int = 0, dtype: str = "fp16", swapped: bool = False
) -> None:
    """The same picture, with a menu of instructions and a slider for the lane."""
    explore(
        lambda instruction, lane, B_first: lane_map(instruction, lane, dtype, B_first),
        instruction={_name(shape): shape for shape in shapes or [(32, 32, 8), (16, 16, 16)]},
        lane=ipywidgets.IntSlider(lane, 0, LANES - 1, continuous_update=False),
        B_first=swapped,
    )


def _name(shape: Shape) -> str:
    return "x".join(map(str, shape))


def _owners(layout: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    owners = np.empty(shape, int)
    owners[layout[..., 1], layout[..., 2]] = np.arange(LANES)[:, None]
    return owners


def _draw(axes: Axes, owners: np.ndarray, lane: int, title: str, across: str, down: str) -> None:
    """One box for each run of neighbours that a lane holds."""
    rows, columns = owners.shape
    wide = int(np.argmax(owners[0] != owners[0, 0])) or columns
    tall = int(np.argmax(owners[:, 0] != owners[0, 0])) or rows
    runs = owners[::tall, ::wide]
    boxes = [
        (column * wide - 0.5, row * tall - 0.5, wide, tall, int(owner))
        for (row, column), owner in np.ndenumerate(runs)
    ]
    sixteens = (style.TINTS[0], style.TINTS[4], style.TINTS[2], style.FAINT)
    colours = [style.ORANGE if box[4] == lane else sixteens[box[4] // 16] for box in boxes]
    style.draw_boxes(axes, boxes, colours, 5.2 if runs.shape[1] > 16 else 6.5)
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), xlabel=across)
    axes.set(xticks=range(0, columns, max(columns // 4, wide)), yticks=range(0, rows, 8))
    axes.set_ylabel(down, labelpad=2)
    axes.set_title(title, weight="normal")
