"""Everything that the trace tells about a launch, before any clock comes into it."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from ..chips import SIMDS_PER_CU, Chip
from ..launch import Launch
from ..memory.space import READ
from ..occupancy import occupancy
from ..program import Program
from . import code as kinds
from . import dispatch
from .caches import CYCLES, L2_BYTES, MISS_BYTES
from .code import Code, tabulate
from .cu import Work
from .sample import Paths, Sample

_SCOUTS = 16  # workgroups from all over the grid, which show whether workgroups differ
_QUICK_STEPS = 1000  # with paths this short, it costs little to look at many more anyway
_MOST_WAVES_FOLLOWED = 8192
_MOST_INSTRUCTIONS_REPLAYED = 1_000_000


@dataclass(frozen=True)
class Survey:
    code: Code
    mean_costs: np.ndarray  # [row, cost]
    chip_runs: np.ndarray  # of each row, by all waves of the launch
    cu_runs: np.ndarray  # by those of the busiest CU
    replayed_runs: np.ndarray  # by those in `work`
    waves: int
    bytes_read: int  # the size of the buffers that the sampled workgroups read
    rounds: float
    uniform: bool
    fill: float
    effort: float  # a first guess at the busiest CU's cycles
    schedule: dispatch.Schedule
    work: Work  # the busiest CU's, or enough of it
    # The part left out of `work`, as a multiple of its first `steady` workgroups,
    steady: int
    left_out: float
    stretch: float  # and how much longer its loops really are

    def total(self, cost: int, kind: int, runs: np.ndarray) -> float:
        return float(runs @ (self.mean_costs[:, cost] * (self.code.rows["kind"] == kind)))

    def of_memory(self, cost: int, runs: np.ndarray) -> float:
        return self.total(cost, kinds.LOAD, runs) + self.total(cost, kinds.STORE, runs)


def survey(program: Program, launch: Launch, chip: Chip) -> Survey:
    code = tabulate(program, chip)
    fits = occupancy(chip, program.resources, launch.threads_per_workgroup, launch.shared_bytes)
    slots = min(max(fits.workgroups_per_cu, 1), -(-launch.workgroups // chip.compute_units))

    together, cus = dispatch.running_together(chip, launch.workgroups, slots)
    watched = np.union1d(together, dispatch.spread(launch.workgroups, _SCOUTS))
    placed = np.full(len(watched), -1)
    placed[watched.searchsorted(together)] = cus
    paths: Paths
    paths = sample = Sample(code, watched, launch, chip, placed)
    sample.follow(program, launch)
    costs, cost_starts = sample.costs()
    mean_costs = np.add.reduceat(costs, cost_starts[:-1]) / np.diff(cost_starts)[:, None]
    effort = code.by_block(_effort(code, mean_costs, chip))

    runs = paths.runs()
    work = runs @ effort
    if len(watched) < launch.workgroups and (not _alike(work) or sample.steps < _QUICK_STEPS):
        many = dispatch.spread(launch.workgroups, _MOST_WAVES_FOLLOWED // sample.size)
        paths = Paths(code, many, launch)
        paths.follow(program, launch)
        runs = paths.runs()
        work = runs @ effort
    uniform = _alike(work)

    # Each workgroup is taken to be like the nearest one that was followed.
    grid = dispatch.thin(chip, launch.workgroups, slots)
    between = (paths.workgroups[1:] + paths.workgroups[:-1]) / 2
    like = np.full(len(grid), work.argmax()) if uniform else between.searchsorted(grid)
    schedule = dispatch.schedule(chip, grid, work[like], slots)
    loads = np.bincount(schedule.cu, work[like], chip.compute_units)
    queue = like[schedule.cu == loads.argmax()]
    thinned = (launch.workgroups - len(grid)) / len(grid)
    # A thinned grid lost whole rounds, which add to every CU alike.
    cu_scale = 1 + thinned * loads.mean() / loads.max()

    lengths = np.diff(code.block_starts)
    kept, steady = _shorten_queue(queue, slots, (runs @ lengths)[queue].mean())
    whole = {position: paths.of(position) for position in set(kept.tolist())}
    share = _MOST_INSTRUCTIONS_REPLAYED / (runs @ lengths)[kept].sum()
    cut = {position: _shorten_loops(waves, share, code) for position, waves in whole.items()}
    wave_paths = [path for position in kept for path in cut[position]]
    ends = np.cumsum([0, *map(len, wave_paths)])
    replayed = np.bincount(np.concatenate(wave_paths), minlength=len(lengths))
    loop_block, loop_length = _main_loop(max(wave_paths, key=len), effort)
    block_of_row = code.block_of_row
    return Survey(
        code=code,
        mean_costs=mean_costs,
        chip_runs=(np.bincount(like, None, len(runs)) @ runs * (1 + thinned))[block_of_row],
        cu_runs=(runs[queue].sum(axis=0) * cu_scale)[block_of_row],
        replayed_runs=replayed[block_of_row],
        waves=launch.workgroups * sample.size,
        bytes_read=sum(b.nbytes for b in compress(launch.buffers, sample.touched[READ])),
        rounds=max(launch.workgroups / (chip.compute_units * slots), 1),
        uniform=uniform,
        fill=loads.mean() * (1 + thinned) / (loads.max() * cu_scale),
        effort=loads.max() * cu_scale,
        schedule=schedule,
        work=Work(
            *(code.rows, code.block_starts, costs, cost_starts, np.concatenate(wave_paths)),
            np.stack([ends[:-1], ends[1:]], axis=1).reshape(len(kept), sample.size, 2),
            *(slots, loop_block, loop_length),
        ),
        steady=steady,
        left_out=(loads.max() * cu_scale - work[kept].sum()) / work[kept[:steady]].sum(),
        stretch=work[kept].sum() / (replayed @ effort),
    )


def _alike(work: np.ndarray) -> bool:
    return bool(np.ptp(work) <= 0.01 * work.max())


def _effort(code: Code, costs: np.ndarray, chip: Chip) -> np.ndarray:
    """Roughly the CU's cycles that each row takes: enough to compare one workgroup with another."""
    rows = code.rows
    bytes_per_cycle = chip.speeds.hbm_bytes_per_second / chip.compute_units / chip.peak_ghz / 1e9
    issue = np.maximum(rows["issue"], rows["matrix"]) / SIMDS_PER_CU
    # LDS and L1 mostly work beside the SIMDs, so they count for half.
    memory = np.maximum(costs[:, CYCLES], costs[:, L2_BYTES] / 64) / 2
    stored = costs[:, MISS_BYTES] * (rows["kind"] == kinds.STORE)
    return issue + memory + stored / bytes_per_cycle


def _shorten_queue(queue: np.ndarray, slots: int, instructions: float) -> tuple[np.ndarray, int]:
    """Some whole rounds of a CU's workgroups, then its partly filled last one."""
    rounds, tail = divmod(len(queue), slots)
    affordable = int(_MOST_INSTRUCTIONS_REPLAYED / (instructions * slots))
    steady = slots * min(rounds, max(affordable, 2), 8)
    chosen = np.linspace(0, rounds * slots - 1, steady).round().astype(np.int64)
    return np.concatenate([queue[chosen], queue[rounds * slots :]]), steady or tail


def _shorten_loops(waves: list[np.ndarray], share: float, code: Code) -> list[np.ndarray]:
    """Cut whole trips from the middle of a workgroup's paths, leaving about `share` of them."""
    if share >= 1:
        return waves
    counts = np.min([np.bincount(w, minlength=len(code.block_number)) for w in waves], axis=0)
    # Cutting from one arrival at a barrier to another keeps the waves in step.
    at_barriers = counts * (code.rows["kind"][code.block_starts[1:] - 1] == kinds.BARRIER)
    landmark = (at_barriers if at_barriers.max() > 8 else counts).argmax()
    half = max(int(counts[landmark] * share / 2), 4)
    if counts[landmark] <= 2 * half:
        return waves
    visits = [np.flatnonzero(path == landmark) for path in waves]
    resume = counts[landmark] - half
    return [
        np.r_[path[: at[half]], path[at[resume] :]] for path, at in zip(waves, visits, strict=True)
    ]


def _main_loop(path: np.ndarray, effort: np.ndarray) -> tuple[int, int]:
    """The repeated block in which this wave does most, and how many blocks apart it comes."""
    counts = np.bincount(path, minlength=len(effort))
    if counts.max() < 2:
        return -1, 0
    block = int((counts * effort * (counts > 1)).argmax())
    return block, int(np.bincount(np.diff(np.flatnonzero(path == block))).argmax())
