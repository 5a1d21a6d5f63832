"""Running a launch: all of it for its results, or a few workgroups for their trace."""

from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from ..errors import ArgumentError
from .checks.global_races import MAX_WAVES, GlobalRaces
from .checks.handovers import can_hand_over
from .checks.lds_races import LdsRaces
from .checks.shadow import RunAgain
from .checks.waits import Waits
from .checks.watchdog import Watchdog
from .chips import LANES, Chip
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


def run(program: Program, launch: Launch, chip: Chip, name: str = "") -> LaunchReport:
    """Run every workgroup with all checks on. After a fault, the host's arrays are unchanged."""
    while True:
        try:
            with np.errstate(all="ignore"):
                return _run_checked(program, launch, chip, name or program.symbol)
        except RunAgain:
            continue


def trace(program: Program, launch: Launch, workgroups: Sequence[int], observer: Observer) -> None:
    """Run only these workgroups, and only as far as addresses and branches depend on it.

    Wave `w` of the observer's calls belongs to `workgroups[w // waves per workgroup]`.
    """
    memory = GlobalMemory(program, launch, hold_placeholders=False)
    batch = Batch(launch, workgroups)
    with np.errstate(all="ignore"):
        Scheduler(Machine(program, batch, memory, observer, Watchdog(), [])).run()


def _run_checked(program: Program, launch: Launch, chip: Chip, name: str) -> LaunchReport:
    waves_per_workgroup = -(-launch.threads_per_workgroup // LANES)
    grid_waves = launch.workgroups * waves_per_workgroup
    if grid_waves > MAX_WAVES:
        raise ArgumentError(
            f"This launch has {grid_waves:,} waves, and the simulator runs at most {MAX_WAVES:,}. "
            "Check results at a small size, and use `time` or `gt.benchmark` at this one."
        )
    memory = GlobalMemory(program, launch, hold_placeholders=True)
    profile = Profile(program, launch, chip, memory)
    global_races = GlobalRaces(program, memory, grid_waves)
    size = _workgroups_per_batch(program, launch, chip, waves_per_workgroup)
    firsts = range(0, launch.workgroups, size)
    printed: list[str] = []
    with tqdm(
        desc=f"Simulating {name}",
        total=launch.workgroups,
        unit=" workgroups",
        delay=PROGRESS_DELAY_SECONDS,
        leave=False,
        miniters=0,
    ) as bar:
        watchdog = Watchdog(len(firsts), report=lambda: bar.update(0))
        for first in firsts:
            batch = Batch(launch, range(first, min(first + size, launch.workgroups)))
            lds_races = LdsRaces(program, batch, profile.unwritten_lds_reads)
            checks = Checks(Waits(program, batch.size), lds_races, global_races)
            global_races.start(batch)
            Scheduler(Machine(program, batch, memory, profile, watchdog, printed, checks)).run()
            global_races.finish_batch()
            profile.sampling = False
            bar.update(len(batch.workgroups))
    memory.hand_back()
    return profile.report(name, "".join(printed))


def _workgroups_per_batch(program: Program, launch: Launch, chip: Chip, waves: int) -> int:
    resources, wanted = program.resources, BATCH_WAVES // waves
    lds_bytes = resources.lds_bytes + launch.shared_bytes
    each = waves * LANES * scratch_bytes(program) + lds_bytes * (waves + 1) * 4
    if can_hand_over(program):
        # Its workgroups may wait for each other, as they can when the chip holds them all at once.
        fit = occupancy(chip, resources, launch.threads_per_workgroup, launch.shared_bytes)
        if launch.workgroups <= fit.workgroups_per_cu * chip.compute_units:
            wanted = launch.workgroups
        each += waves * launch.workgroups * waves * 4
    return max(1, min(wanted, BATCH_BYTES // max(each, 1)))
