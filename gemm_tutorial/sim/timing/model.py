"""From a survey of the launch to its time: the memory system, the replay and the clock."""

from dataclasses import dataclass

from ..chips import SIMDS_PER_CU, Chip
from ..launch import Launch
from . import code, power
from . import constants as c
from .caches import L2_BYTES, MISS_BYTES
from .cu import Record, replay
from .queues import Memory
from .survey import Survey

_MOST_REPLAYS = 5


@dataclass(frozen=True)
class Traffic:
    """Bytes for the whole launch."""

    l2: float
    read_misses: float  # of L2
    hbm_reads: float
    writes: float


@dataclass(frozen=True)
class Solution:
    cycles: float
    ghz: float
    traffic: Traffic
    memory: Memory
    record: Record

    @property
    def seconds(self) -> float:
        return self.cycles / self.ghz / 1e9 + c.LAUNCH_SECONDS


def solve(survey: Survey, launch: Launch, chip: Chip) -> Solution:
    """The clock and memory's latency both depend on how fast the kernel runs, which depends on
    them. A few replays find the speed at which all agree."""
    traffic = _traffic(survey, launch, chip)
    rows = survey.code.rows
    energy = survey.chip_runs @ rows["energy"] / (chip.compute_units * SIMDS_PER_CU)
    matrix_cycles = survey.cu_runs @ rows["matrix"] / SIMDS_PER_CU
    cycles = survey.effort
    for _ in range(_MOST_REPLAYS):
        guess = cycles
        memory = _memory(survey, chip, traffic, power.ghz(chip, energy / guess), guess)
        cycles, record = replay(survey.work, memory)
        cycles += survey.left_out * sorted(record.finished)[survey.steady - 1]
        cycles = max(cycles * survey.stretch, matrix_cycles)
        if abs(cycles / guess - 1) < 0.02:
            break
    allowed = power.ghz(chip, energy / cycles)
    hbm_seconds = (traffic.hbm_reads + traffic.writes) / chip.speeds.hbm_bytes_per_second
    return Solution(
        float(max(cycles, hbm_seconds * allowed * 1e9)), float(allowed), traffic, memory, record
    )


def _traffic(survey: Survey, launch: Launch, chip: Chip) -> Traffic:
    """The caches start cold. Data that misses L2 again is in the Infinity Cache if it all fits."""
    runs = survey.chip_runs
    l2_reads = survey.total(L2_BYTES, code.LOAD, runs)
    misses = survey.total(MISS_BYTES, code.LOAD, runs)
    writes = survey.total(MISS_BYTES, code.STORE, runs)
    everything = sum(buffer.nbytes for buffer in launch.buffers)
    outputs = sum(buffer.nbytes for buffer in launch.buffers if buffer.writable)
    inputs = max(survey.bytes_read, everything - min(writes, outputs))
    if not survey.uniform:  # the workgroups that were sampled may share more than the rest do
        misses = max(misses, min(inputs, l2_reads))
    first_reads = min(misses, inputs)
    kept = min(chip.infinity_cache_bytes / max(first_reads, 1), 1)
    l2 = l2_reads + survey.total(L2_BYTES, code.STORE, runs)
    # XCDs that want a line in the same round want it at about the same time, so it is still there.
    in_later_rounds = min(misses - first_reads, first_reads * (survey.rounds - 1))
    return Traffic(l2, misses, first_reads + in_later_rounds * (1 - kept), writes)


def _memory(survey: Survey, chip: Chip, traffic: Traffic, ghz: float, cycles: float) -> Memory:
    speeds, hertz = chip.speeds, ghz * 1e9

    def share(cost: int) -> float:
        """The busiest CU's part of this traffic, and so of the bandwidth."""
        own = survey.of_memory(cost, survey.cu_runs)
        return own / survey.of_memory(cost, survey.chip_runs) if own else 1.0

    from_hbm = traffic.hbm_reads / max(traffic.read_misses, 1)
    unsampled = traffic.read_misses / max(survey.total(MISS_BYTES, code.LOAD, survey.chip_runs), 1)
    read_seconds = max(
        1 / speeds.infinity_cache_bytes_per_second, from_hbm / speeds.hbm_bytes_per_second
    )
    # When a line is new, every XCD that wants it waits for HBM, though only one had it read. Data
    # returns in order, so a load also waits if the stream beside it is on new lines.
    waits_for_hbm = 1 - (1 - max(from_hbm, 1 / survey.rounds)) ** 2
    miss_seconds = speeds.infinity_cache_seconds + waits_for_hbm * (
        speeds.hbm_seconds - speeds.infinity_cache_seconds
    )
    occupied = traffic.read_misses * read_seconds + traffic.writes / speeds.hbm_bytes_per_second
    miss_seconds *= 1 + c.QUEUEING * min(occupied * hertz / cycles, 1)
    write_per_byte = hertz / speeds.hbm_bytes_per_second / share(MISS_BYTES)
    l2_bytes_per_cycle = speeds.l2_bytes_per_cycle * chip.xcds * share(L2_BYTES)
    dirty_bytes = c.DIRTY_SHARE_OF_L2 * chip.l2_bytes * chip.xcds * share(MISS_BYTES)
    return Memory(
        l1_latency=float(speeds.l1_cycles),
        l2_latency=float(speeds.l2_cycles - speeds.l1_cycles),
        miss_latency=miss_seconds * hertz,
        l2_per_byte=1 / min(l2_bytes_per_cycle, c.L1_BYTES_PER_CYCLE),
        read_per_byte=read_seconds * hertz / share(MISS_BYTES) * unsampled,
        write_per_byte=write_per_byte,
        write_slack=dirty_bytes * write_per_byte,
        bytes_in_flight=float(chip.l1_bytes),
        lds_bytes_per_cycle=4.0 * chip.banking(16, write=False).banks,
    )
