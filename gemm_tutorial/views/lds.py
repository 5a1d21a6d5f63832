"""One wave's LDS instruction, laid over the banks and served cycle by cycle."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import ipywidgets
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..errors import ArgumentError
from ..sim.chips import CHIPS, Banking
from ..sim.report import Access, InstructionReport, LaunchReport
from . import style
from .controls import explore
from .subjects import launch_report, named

PACK_BYTES = 16
Swizzle = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Box:
    """Neighbouring banks that one lane uses, on one row of a picture."""

    row: int
    first_bank: int
    banks: int
    lane: int
    group: int
    late: bool = False  # served after its group's first cycle


def banks(kernels: Any, write: bool = False, line: int | None = None) -> style.Picture:
    """A kernel's first LDS read (or store, or the first on a source line), as the banks serve it.

    Takes a GEMM kernel or a launch report. Several, in a list or a dict, go side by side.
    """
    panels = {}
    for name, kernel in named(kernels).items():
        report = launch_report(kernel)
        matching = [
            (instruction, access)
            for instruction, access in _lds_accesses(report)
            if (access.write == write if line is None else instruction.line == line)
        ]
        if not matching:
            wanted = f"access on line {line}" if line else "store" if write else "read"
            raise ArgumentError(f"{name} makes no LDS {wanted}.")
        access = matching[0][1]
        panels[name] = (access, _banking(report, access))
    if len(panels) == 1:
        ((name, (access, banking)),) = panels.items()
        return _draw_one(name, access.offsets[0], access, banking)

    served = {
        name: serve(access.offsets[0], access.bytes_per_lane, banking)
        for name, (access, banking) in panels.items()
    }
    costs = {name: (_describe(panels[name][0]), _cost(boxes)) for name, boxes in served.items()}
    told = "; ".join(f"{name}, {': '.join(cost)}" for name, cost in costs.items())
    alt = f"One wave's lanes over the LDS banks. {told}."
    rows = max(_cycles(boxes) for boxes in served.values())
    height = float(np.clip(1.5 + 0.12 * rows, 2.8, 5.4))
    with style.canvas(alt, height, margins=(0.55, 0.7, 0.15, 0.65), ncols=len(panels)) as (
        picture,
        row,
    ):
        picture.subplots_adjust(wspace=0.16)
        for axes, (name, (_, banking)) in zip(row, panels.items(), strict=True):
            _draw_boxes(axes, served[name], banking.banks, rows)
            axes.set_title("\n".join(costs[name]), fontsize=9, weight="normal")
            axes.annotate(
                name,
                (0, 1),
                (0, 31),
                xycoords="axes fraction",
                textcoords="offset points",
                weight="bold",
            )
        row[0].set_ylabel("cycle")
        _key(picture)
    return picture


def explore_banks(
    kernel: Any, row_bytes: int, padding: int = 0, swizzle: Swizzle | None = None
) -> None:
    """Lanes over banks, with a padding slider and a swizzle switch. Nothing is recompiled.

    The kernel's LDS tiles must have plain rows of `row_bytes`. Its own addresses are split into a
    row and a place in the row, and put together again in the layout that the controls describe.
    `swizzle(row, byte_in_row)` may give another layout than the course's XOR, as a byte offset.
    """
    report = launch_report(kernel)
    menu: dict[str, Access] = {}
    for instruction, access in sorted(_lds_accesses(report), key=lambda pair: pair[1].write):
        menu.setdefault(f"line {instruction.line}: {_describe(access)}", access)
    if not menu:
        raise ArgumentError(f"{report.kernel} does not use LDS.")
    if row_bytes < PACK_BYTES or row_bytes % PACK_BYTES:
        raise ArgumentError(f"row_bytes must be a multiple of {PACK_BYTES}, not {row_bytes}.")

    def draw(instruction: str, padding: int, swizzled: bool) -> style.Picture:
        access = menu[instruction]
        offsets = access.offsets[0]
        row, byte = np.divmod(offsets, row_bytes)
        if swizzled:
            moved = swizzle(row, byte) if swizzle else xor_layout(row, byte, row_bytes)
            row, byte = np.divmod(moved, row_bytes)
        offsets = np.where(offsets >= 0, row * (row_bytes + padding) + byte, -1)
        title = f"Rows of {row_bytes + padding} bytes" + ", swizzled" * swizzled
        if np.any(offsets[offsets >= 0] % min(access.bytes_per_lane, PACK_BYTES)):
            title += " (misaligned: far slower than drawn)"
        return _draw_one(title, offsets, access, _banking(report, access))

    explore(
        draw,
        instruction=list(menu),
        padding=ipywidgets.IntSlider(
            padding, 0, 64, 8, description="padding (bytes)", continuous_update=False
        ),
        swizzled=False,
    )


def xor_layout(row: np.ndarray, byte: np.ndarray, row_bytes: int) -> np.ndarray:
    """The course's swizzle: in each 128-byte line, XOR a pack's place with the line's number."""
    offset = row * row_bytes + byte
    return offset ^ (offset // max(row_bytes, 128) % 8 * PACK_BYTES)


def serve(offsets: np.ndarray, bytes_per_lane: int, banking: Banking) -> list[Box]:
    """Each lane's place in time: a bank gives a dword a cycle, to one group of lanes at a time."""
    boxes: list[Box] = []
    for group, lanes in enumerate(banking.groups):
        start = _cycles(boxes)
        queues: dict[int, list[int]] = defaultdict(list)
        for lane in lanes:
            places = []
            for dword in _dwords(int(offsets[lane]), bytes_per_lane):
                queue = queues[dword % banking.banks]
                if dword not in queue:  # lanes that want the same dword share it
                    places.append((start + len(queue), dword % banking.banks))
                    queue.append(dword)
            boxes += [Box(*run, lane, group, run[0] > start) for run in _runs(places)]
    return boxes


def _dwords(offset: int, size: int) -> range:
    return range(offset // 4, (offset + size - 1) // 4 + 1) if offset >= 0 else range(0)


def _runs(places: list[tuple[int, int]]) -> list[tuple[int, int, int]]:
    """Join (row, bank) neighbours into (row, first bank, how many)."""
    runs = groupby(enumerate(places), lambda item: (item[1][0], item[1][1] - item[0]))
    return [(*run[0][1], len(run)) for run in (list(items) for _, items in runs)]


def _cycles(boxes: list[Box]) -> int:
    return max((box.row + 1 for box in boxes), default=0)


def _cost(boxes: list[Box]) -> str:
    cycles, groups = _cycles(boxes), len({box.group for box in boxes})
    return f"{cycles} cycles, " + (
        f"{cycles / groups:.3g}-way" if cycles > groups else "no conflict"
    )


def _describe(access: Access) -> str:
    return f"{access.bytes_per_lane}-byte {'store' if access.write else 'read'}"


def _lds_accesses(report: LaunchReport) -> list[tuple[InstructionReport, Access]]:
    return [
        (i, access) for i in report.instructions for access in i.accesses if access.space == "lds"
    ]


def _banking(report: LaunchReport, access: Access) -> Banking:
    return CHIPS[report.chip.lower()].banking(access.bytes_per_lane, access.write)


def _draw_one(title: str, offsets: np.ndarray, access: Access, banking: Banking) -> style.Picture:
    served = serve(offsets, access.bytes_per_lane, banking)
    wanted = {
        lane: _dwords(int(offsets[lane]), access.bytes_per_lane) for lane in banking.groups[0]
    }
    top = min((dwords[0] // banking.banks for dwords in wanted.values() if dwords), default=0)
    first_group = [
        Box(*run, lane, 0)
        for lane, dwords in wanted.items()
        for run in _runs([(d // banking.banks - top, d % banking.banks) for d in dwords])
    ]
    cost = f"{_describe(access)}: {_cost(served)}"
    alt = f"One wave's lanes over the LDS banks. {title}. {cost}."
    with style.canvas(alt, 4.9, margins=(0.6, 0.7, 0.15, 0.6), ncols=2) as (
        picture,
        (memory, time),
    ):
        picture.text(0.6 / style.WIDTH, 0.955, title, weight="bold", size=10)
        _draw_boxes(memory, first_group, banking.banks, max(_cycles(first_group), 16))
        memory.set_title("Where the first group of lanes points", weight="normal")
        memory.set_ylabel(f"LDS, in lines of {4 * banking.banks} bytes from the first used")
        _draw_boxes(time, served, banking.banks, max(_cycles(served), 32))
        time.set_title(cost, weight="normal")
        time.set_ylabel("cycle")
        _key(picture)
    return picture


def _draw_boxes(axes: Axes, boxes: list[Box], banks: int, rows: int) -> None:
    width, height = style.cell_points(axes, banks, rows)
    size = min(7.0, round(0.85 * height, 1))

    def label(box: Box) -> int | None:
        return box.lane if size >= 4.5 and box.banks * width >= 1.2 * size else None

    style.draw_boxes(
        axes,
        [(box.first_bank - 0.5, box.row - 0.5, box.banks, 1, label(box)) for box in boxes],
        [style.ORANGE if box.late else style.SKY for box in boxes],
        size,
    )
    if any(box.late for box in boxes):
        firsts = {box.row for box in boxes if not box.late}
        axes.hlines([row - 0.5 for row in firsts], -0.5, banks - 0.5, style.GREY, linewidth=0.6)
    axes.set(xlim=(-0.5, banks - 0.5), ylim=(rows - 0.5, -0.5), xlabel="bank")
    axes.set(xticks=range(0, banks, banks // 4), facecolor=style.EMPTY)
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 4, 8]))


def _key(picture: style.Picture) -> None:
    key = "Numbers are lanes. Blue: served in its group's first cycle. Orange: had to wait."
    picture.text(0.5, 0.1 / picture.get_figheight(), key, ha="center", color=style.GREY)
