"""A main loop's schedule, slot by slot, over the stalls that the timing model finds in it."""

from collections import Counter
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..errors import ArgumentError
from ..sim.timing.result import STATES
from ..tuning.schedule import Profile, Schedule
from . import style
from .timing import _COLOURS

_STATE_COLOURS = dict(zip(STATES, _COLOURS, strict=True))

# Each row's label, streams and colour, in the order in which a tile meets them.
_ROWS = (
    ("read_a_second", ("read_a_second",), style.LDS),
    ("read_b_second", ("read_b_second",), style.LDS),
    ("wait_lds", ("wait_lds",), style.TINTS[1]),
    ("barrier", ("barrier",), style.INK),
    ("load_a", ("load_a",), style.GLOBAL),
    ("load_b", ("load_b",), style.GLOBAL),
    ("wait_loads", ("wait_loads",), style.TINTS[2]),
    ("read_a_next", ("read_a_next",), style.LDS),
    ("read_b_next", ("read_b_next",), style.LDS),
    ("advances", ("advance_a", "advance_b"), style.SCALAR),
    ("swaps", ("swap_read_a", "swap_read_b", "swap_write_a", "swap_write_b"), style.SCALAR),
)
_LEAST_CYCLES_SHOWN = 100  # so that a stall of a few cycles looks as small as it is


def slots(subject: Schedule | Profile) -> style.Picture:
    """Where each instruction of a schedule goes. A profile adds where the matrix core idles."""
    profile = subject if isinstance(subject, Profile) else None
    schedule = subject.schedule if isinstance(subject, Profile) else subject
    if not isinstance(schedule, Schedule):
        raise ArgumentError(f"Expected a schedule or its profile, not {type(subject).__name__}.")
    loop = schedule.loop
    title = str(profile).partition("\n")[0] if profile else f"{loop}: {loop.mfmas} MFMAs"
    alt = f"A schedule, slot by slot. {title}."
    if profile and profile.stalls:
        worst = max(profile.stalls, key=lambda stall: stall.cycles)
        alt += f" The longest stall is {str(worst).strip()}."
    heights = [2.2, 1.0] if profile else [2.2]
    grid: Any = {"nrows": len(heights), "height_ratios": heights, "sharex": True, "squeeze": False}
    with style.canvas(alt, 0.9 + sum(heights) + 0.3 * bool(profile), **grid) as (picture, axes):
        top, bottom = axes[0, 0], axes[-1, 0]
        _draw_streams(top, schedule)
        top.set_title(title)
        if profile:
            _draw_stalls(bottom, profile)
            causes = {stall.cause for stall in profile.stalls}
            keys = [
                Patch(color=c, label=name) for name, c in _STATE_COLOURS.items() if name in causes
            ]
            picture.legend(handles=keys, loc="outside lower center", ncols=7, handlelength=1)
        for each in axes[:, 0]:
            each.axvline(loop.mfmas / 2 - 0.5, color=style.GREY, linewidth=0.7, linestyle=":")
        bottom.set_xlim(-2, loop.mfmas + 0.5)
        bottom.xaxis.set_major_locator(MaxNLocator(13, integer=True, steps=[1, 2, 4, 8, 10]))
        note = "; each row is split by SIMD where they differ" * (len(schedule.paths) > 1)
        bottom.set_xlabel(f"slot: the gap after this MFMA{note}")
    return picture


def _draw_streams(axes: Axes, schedule: Schedule) -> None:
    """A box for each instruction. A wait shows its count, and a pile how many it holds."""
    boxes, colours = [], []
    labels: list[tuple[float, float, str]] = []
    paths = [schedule.steps(path) for path in range(len(schedule.paths))]
    for row, (_, streams, colour) in enumerate(_ROWS):
        lanes = [[step for step in steps if step.stream in streams] for steps in paths]
        if all(lane == lanes[0] for lane in lanes):
            lanes = lanes[:1]
        height = 0.8 / len(lanes)
        for number, lane in enumerate(lanes):
            y = row - 0.4 + number * height
            for slot, count in Counter(step.slot for step in lane).items():
                boxes.append((slot - 0.5, y, 1.0, height, None))
                colours.append(colour)
                if streams[0].startswith("wait"):
                    allowed = min(step.allowed for step in lane if step.slot == slot)
                    labels.append((slot, y + height / 2, str(allowed)))
                elif count > 1:
                    labels.append((slot + schedule.loop.mfmas / 48 + 0.5, row, f"×{count}"))
        axes.axhline(row, color=style.FAINT, linewidth=0.6, zorder=0)
    style.draw_boxes(axes, boxes, colours)
    style.label_cells(axes, labels)
    axes.set_yticks(range(len(_ROWS)), [label for label, _, _ in _ROWS], size=8)
    axes.set_ylim(len(_ROWS) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def _draw_stalls(axes: Axes, profile: Profile) -> None:
    stalls = profile.stalls
    cycles = [stall.cycles for stall in stalls]
    colours = [_STATE_COLOURS[stall.cause] for stall in stalls]
    axes.bar([stall.slot for stall in stalls], cycles, 1.0, color=colours)
    axes.set_ylim(0, 1.05 * max([_LEAST_CYCLES_SHOWN, *cycles]))
    axes.set_ylabel("cycles that the\nmatrix core idles", size=8)
    axes.grid(axis="y")
