"""From a survey of the launch to its time: the memory system, the replay and the clock."""

from dataclasses import dataclass

from ..chips import SIMDS_PER_CU, Chip
from ..launch import Launch
from . import code, power
from . import constants as c
from .caches import L2_BYTES, MISS_BYTES
from .cu import Memory, Record, replay
from .survey import Survey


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
    """Memory takes fewer cycles at a lower clock, which packs more work, and so more power, into
    each cycle. A few replays find the clock at which the two agree."""
    traffic = _traffic(survey, launch, chip)
    rows = survey.code.rows
    energy = survey.chip_runs @ rows["energy"] / (chip.compute_units * SIMDS_PER_CU)
    matrix_cycles = survey.cu_runs @ rows["matrix"] / SIMDS_PER_CU
    ghz = power.ghz(chip, energy / (1.5 * matrix_cycles)) if matrix_cycles else chip.peak_ghz
    for attempt in range(4):
        memory = _memory(survey, chip, traffic, ghz)
        cycles, record = replay(survey.work, memory)
        cycles += survey.left_out * sorted(record.finished)[survey.steady - 1]
        cycles = max(cycles * survey.stretch, matrix_cycles)
        allowed = power.ghz(chip, energy / cycles)
        if abs(allowed / ghz - 1) < 0.01 or attempt == 3:
            break
        ghz = allowed
    hbm_seconds = (traffic.hbm_reads + traffic.writes) / chip.speeds.hbm_bytes_per_second
    return Solution(max(cycles, hbm_seconds * allowed * 1e9), allowed, traffic, memory, record)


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
    return Traffic(l2, misses, first_reads + (misses - first_reads) * (1 - kept), writes)


def _memory(survey: Survey, chip: Chip, traffic: Traffic, ghz: float) -> Memory:
    speeds, hertz = chip.speeds, ghz * 1e9

    def share(cost: int) -> float:
        """The busiest CU's part of this traffic, and so of the bandwidth."""
        own = survey.of_memory(cost, survey.cu_runs)
        return own / survey.of_memory(cost, survey.chip_runs) if own else 1.0

    from_hbm = traffic.hbm_reads / max(traffic.read_misses, 1)
    sampled = survey.total(MISS_BYTES, code.LOAD, survey.chip_runs)
    read_seconds = max(
        1 / speeds.infinity_cache_bytes_per_second, from_hbm / speeds.hbm_bytes_per_second
    ) * (traffic.read_misses / sampled if sampled else 1)
    # In the first round every XCD waits for HBM, though only one of them made it read the line.
    waits_for_hbm = max(from_hbm, 1 / survey.rounds)
    miss_seconds = speeds.infinity_cache_seconds + waits_for_hbm * (
        speeds.hbm_seconds - speeds.infinity_cache_seconds
    )
    write_per_byte = hertz / speeds.hbm_bytes_per_second / share(MISS_BYTES)
    l2_bytes_per_cycle = speeds.l2_bytes_per_cycle * chip.xcds * share(L2_BYTES)
    dirty_bytes = c.DIRTY_SHARE_OF_L2 * chip.l2_bytes * chip.xcds * share(MISS_BYTES)
    return Memory(
        l1_latency=float(speeds.l1_cycles),
        l2_latency=float(speeds.l2_cycles - speeds.l1_cycles),
        miss_latency=miss_seconds * hertz * c.LATENCY_UNDER_LOAD,
        l2_per_byte=1 / min(l2_bytes_per_cycle, c.L1_BYTES_PER_CYCLE),
        read_per_byte=read_seconds * hertz / share(MISS_BYTES),
        write_per_byte=write_per_byte,
        write_slack=dirty_bytes * write_per_byte,
        bytes_in_flight=float(chip.l1_bytes),
        lds_bytes_per_cycle=4.0 * chip.banking(16, write=False).banks,
    )
