"""How many workgroups fit on a CU, and what stops more from fitting."""

from typing import Any

from ..sim import occupancy as model
from ..sim.chips import CHIPS, LANES, REGISTERS_PER_LANE, WAVE_SLOTS_PER_SIMD, Chip
from . import style
from .subjects import launch_report


def occupancy(kernel: Any) -> style.Picture:
    """For a launch report or a GEMM kernel: what each resource allows, and the register steps."""
    report = launch_report(kernel)
    threads = report.block[0] * report.block[1] * report.block[2]
    return _draw(CHIPS[report.chip.lower()], report.resources.registers, report.lds_bytes, threads)


def explore_occupancy(kernel: Any) -> None:
    """The same picture, with sliders that start from this kernel's registers, LDS and threads."""
    import ipywidgets  # here, so that gt.plot works where Jupyter is not installed

    from .controls import explore

    report = launch_report(kernel)
    chip = CHIPS[report.chip.lower()]

    def slider(value: int, low: int, high: int, step: int, name: str) -> ipywidgets.IntSlider:
        return ipywidgets.IntSlider(
            value, low, high, step, description=name, continuous_update=False
        )

    explore(
        lambda registers, lds, threads: _draw(chip, registers, lds, threads),
        registers=slider(report.resources.registers, 0, REGISTERS_PER_LANE, 4, "registers"),
        lds=slider(report.lds_bytes, 0, chip.lds_bytes, 512, "LDS bytes"),
        threads=slider(
            report.block[0] * report.block[1] * report.block[2], LANES, 1024, LANES, "threads"
        ),
    )


def _draw(chip: Chip, registers: int, lds_bytes: int, threads: int) -> style.Picture:
    def fit(count: int) -> model.Occupancy:
        return model.occupancy(chip, model.Resources(vgprs=count, lds_bytes=lds_bytes), threads)

    found = fit(registers)
    names = {
        "wave slots": f"{threads} threads",
        "registers": f"{registers} registers",
        "LDS": f"{lds_bytes:,} B of LDS",
    }
    limits = {names[name]: count for name, count in found.limits.items() if name in names}
    alt = (
        f"Occupancy on {chip.name}. Workgroups per CU: {found.workgroups_per_cu}. "
        f"Waves per SIMD: {found.waves_per_simd}. Limited by {found.limited_by}."
    )
    with style.canvas(alt, 2.4, margins=(1.35, 0.5, 0.2, 0.35), ncols=2) as (
        picture,
        (bars, steps),
    ):
        picture.subplots_adjust(wspace=0.25)
        colours = [
            style.RED if n == found.workgroups_per_cu else style.WAITING for n in limits.values()
        ]
        bars.bar_label(
            bars.barh(list(limits), list(limits.values()), 0.6, color=colours), padding=3
        )
        bars.set(
            title=f"{found.workgroups_per_cu} per CU, limited by {found.limited_by}", xticks=[]
        )
        bars.set_xlabel("workgroups that each alone would allow")
        bars.margins(x=0.12)
        bars.invert_yaxis()

        counts = range(8, REGISTERS_PER_LANE + 1, 8)
        steps.step(counts, [fit(count).waves_per_simd for count in counts], color=style.BLUE)
        steps.plot(registers, found.waves_per_simd, "o", color=style.RED, clip_on=False)
        steps.set(title=f"Waves per SIMD: {found.waves_per_simd}", xlabel="registers per lane")
        steps.set(xticks=range(0, REGISTERS_PER_LANE + 1, 128), ylim=(0, WAVE_SLOTS_PER_SIMD + 0.3))
        steps.set_yticks(range(0, WAVE_SLOTS_PER_SIMD + 1, 2))
    return picture
