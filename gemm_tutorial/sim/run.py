"""Running a launch: all of it for its results, or a few workgroups for their trace."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from tqdm import tqdm

from ..errors import ArgumentError, KernelFault
from .checks.global_races import MAX_WAVES, GlobalRaces
from .checks.handovers import can_hand_over
from .checks.lds_races import LdsRaces
from .checks.shadow import RunAgain
from .checks.waits import Waits
from .checks.watchdog import Watchdog
from .chips import LANES, Chip
from .instruction import OVERRUN
from .launch import Launch
from .machine import Checks, Machine, Observer, scratch_bytes
from .memory.global_memory import GlobalMemory
from .occupancy import occupancy
from .profile import Profile
from .program import Program
from .report import LaunchReport
from .scheduler import Scheduler
from .waves import Batch

BATCH_WAVES = 256  # enough to hide Python's overhead, few enough to stay in the host's caches
BATCH_BYTES = 1 << 29  # for a batch's scratch, LDS and their bookkeeping
PROGRESS_DELAY_SECONDS = 3


def run(
    program: Program, launch: Launch, chip: Chip, name: str = "", guarded: Program | None = None
) -> LaunchReport:
    """Run every workgroup with all checks on. After a fault, the host's arrays are unchanged.

    `guarded` is the same kernel built to check its array indices: see `checks.arrays`.
    """
    name = name or program.symbol
    try:
        memory, report = _run_checked(program, launch, chip, name)
    except KernelFault as fault:
        if guarded and fault.kind == "race":  # which may be only the symptom
            _find_overrun(guarded, launch, chip, name)
        raise
    if guarded:
        _find_overrun(guarded, launch, chip, name)
    memory.hand_back()
    return report


def trace(
    program: Program, launch: Launch, workgroups: Sequence[int], observer: Observer
) -> np.ndarray:
    """Run only these workgroups, and only as far as addresses and branches depend on it.

    Wave `w` of the observer's calls belongs to `workgroups[w // waves per workgroup]`. Returns
    whether each buffer was touched, as [READ or WRITE or ATOMIC, buffer].
    """
    memory = GlobalMemory(program, launch, hold_placeholders=False)
    _trace(program, Batch(launch, workgroups), memory, observer)
    return memory.touched[:, : len(launch.buffers)]


def _trace(program: Program, batch: Batch, memory: GlobalMemory, observer: Observer) -> None:
    with np.errstate(all="ignore"):
        Scheduler(Machine(program, batch, memory, observer, Watchdog(), [])).run()


def _find_overrun(guarded: Program, launch: Launch, chip: Chip, name: str) -> None:
    """Following only the branches is quick, but not exact. So what that finds is confirmed."""
    if all(instruction.opcode != OVERRUN for instruction in guarded.instructions):
        return  # the compiler proved every index
    if not can_hand_over(guarded):
        memory = GlobalMemory(guarded, launch, hold_placeholders=False)
        with suppress(KernelFault):
            for workgroups in _batches(guarded, launch, chip):
                _trace(guarded, Batch(launch, workgroups), memory, Observer())
            return
    try:
        _run_checked(guarded, launch, chip, name)
    except KernelFault as fault:
        if fault.kind == "out_of_bounds":
            raise fault from None


def _run_checked(
    program: Program, launch: Launch, chip: Chip, name: str
) -> tuple[GlobalMemory, LaunchReport]:
    while True:
        with suppress(RunAgain), np.errstate(all="ignore"):
            return _attempt(program, launch, chip, name)


def _attempt(
    program: Program, launch: Launch, chip: Chip, name: str
) -> tuple[GlobalMemory, LaunchReport]:
    grid_waves = launch.workgroups * launch.waves_per_workgroup
    if grid_waves > MAX_WAVES:
        raise ArgumentError(
            f"This launch has {grid_waves:,} waves, and the simulator runs at most {MAX_WAVES:,}. "
            "Check results at a small size, and use `time` or `gt.benchmark` at this one."
        )
    memory = GlobalMemory(program, launch, hold_placeholders=True)
    profile = Profile(program, launch, chip, memory)
    global_races = GlobalRaces(program, memory, grid_waves)
    batches = _batches(program, launch, chip)
    printed: list[str] = []
    with tqdm(
        desc=f"Simulating {name}",
        total=launch.workgroups,
        unit=" workgroups",
        delay=PROGRESS_DELAY_SECONDS,
        leave=False,
        miniters=0,
    ) as bar:
        watchdog = Watchdog(len(batches), report=lambda: bar.update(0))
        for workgroups in batches:
            batch = Batch(launch, workgroups)
            lds_races = LdsRaces(program, batch, profile.unwritten_lds_reads)
            checks = Checks(Waits(program, batch.size), lds_races, global_races)
            global_races.start(batch)
            Scheduler(Machine(program, batch, memory, profile, watchdog, printed, checks)).run()
            global_races.finish_batch()
            profile.sampling = False
            bar.update(len(batch.workgroups))
    return memory, profile.report(name, "".join(printed))


def _batches(program: Program, launch: Launch, chip: Chip) -> list[range]:
    resources, waves = program.resources, launch.waves_per_workgroup
    wanted = BATCH_WAVES // waves
    lds_bytes = resources.lds_bytes + launch.shared_bytes
    each = waves * LANES * scratch_bytes(program) + lds_bytes * (waves + 1) * 4
    if can_hand_over(program):
        # Its workgroups may wait for each other, as they can when the chip holds them all at once.
        fit = occupancy(chip, resources, launch.threads_per_workgroup, launch.shared_bytes)
        if launch.workgroups <= fit.workgroups_per_cu * chip.compute_units:
            wanted = launch.workgroups
        each += waves * launch.workgroups * waves * 8
    size, grid = max(1, min(wanted, BATCH_BYTES // max(each, 1))), range(launch.workgroups)
    return [grid[first : first + size] for first in grid[::size]]
