"""What a solved model says about where the time went."""

from itertools import groupby

import numpy as np

from ..chips import LANES, SIMDS_PER_CU, Chip
from ..program import Program
from . import code
from . import constants as c
from .caches import CYCLES, L2_BYTES, MISS_BYTES
from .model import Solution
from .result import STATES, Explanation, InstructionTime, LineTime, Placement, Roofline, Timeline
from .survey import Survey

_SATURATED = 0.7  # a unit this busy sets the pace; below it, waves are waiting on latency


def explain(survey: Survey, solution: Solution, program: Program, chip: Chip) -> Explanation:
    record, work = solution.record, survey.work
    per_run = record.cycles / np.maximum(survey.replayed_runs, 1)[:, None]
    shares = per_run * survey.cu_runs[:, None]
    shares /= shares.sum()
    states = _named(shares.sum(axis=0))
    busy = _busy(survey, solution)
    trips, loop_cycles, loop_matrix_cycles = record.loop.tolist()
    schedule = survey.schedule
    to_seconds = solution.cycles / solution.ghz / 1e9 / schedule.end.max()
    wave, start, end, state = record.stretches.T.astype(np.int32)
    rows = np.arange(work.slots * work.spans.shape[1])
    return Explanation(
        limited_by=_limit(survey, solution, busy, states),
        cycles=solution.cycles,
        ghz=solution.ghz,
        launch_seconds=c.LAUNCH_SECONDS,
        busy=busy,
        fill=float(survey.fill),
        states=states,
        loop_cycles=loop_cycles / trips if trips else None,
        loop_matrix_busy=min(loop_matrix_cycles / loop_cycles, 1.0) if trips else None,
        lines=_lines(survey, shares, program),
        instructions=_instructions(survey, per_run),
        timeline=Timeline(
            wave,
            start,
            end,
            state,
            simd=rows % SIMDS_PER_CU,
            slot=rows // work.spans.shape[1],
            iterations=record.trips.copy(),
        ),
        placement=Placement(
            workgroup=schedule.workgroup,
            cu=schedule.cu,
            slot=schedule.slot,
            start=schedule.start * to_seconds,
            end=schedule.end * to_seconds,
            compute_units=chip.compute_units,
            xcds=chip.xcds,
            workgroups_per_cu=work.slots,
        ),
        roofline=_roofline(survey, solution, chip),
    )


def _named(by_state: np.ndarray) -> dict[str, float]:
    return dict(zip(STATES, by_state.tolist(), strict=True))


def _busy(survey: Survey, solution: Solution) -> dict[str, float]:
    rows, runs, memory = survey.code.rows, survey.cu_runs, solution.memory

    to_lds = runs @ (rows["bytes"] * rows["to_lds"]) / memory.lds_bytes_per_cycle
    cycles = {
        "matrix core": runs @ rows["matrix"] / SIMDS_PER_CU,
        "vector ALU": runs @ (rows["issue"] * (rows["kind"] == code.VECTOR)) / SIMDS_PER_CU,
        "LDS": survey.total(CYCLES, code.LDS, runs) + to_lds,
        "L1 cache": survey.of_memory(CYCLES, runs),
        "L2 bandwidth": survey.of_memory(L2_BYTES, runs) * memory.l2_per_byte,
        "memory bandwidth": survey.total(MISS_BYTES, code.LOAD, runs) * memory.read_per_byte
        + survey.total(MISS_BYTES, code.STORE, runs) * memory.write_per_byte,
    }
    return {unit: min(float(used) / solution.cycles, 1.0) for unit, used in cycles.items()}


def _limit(
    survey: Survey, solution: Solution, busy: dict[str, float], states: dict[str, float]
) -> str:
    unit = max(busy, key=busy.__getitem__)
    if solution.seconds < 2 * c.LAUNCH_SECONDS:
        return "launch cost"
    if busy["memory bandwidth"] >= max(busy[unit], _SATURATED):  # shared, so idle CUs cost nothing
        return "bandwidth"
    # Filling the chip must promise more than making better use of the CUs that are at work.
    if survey.fill < min(max(busy["matrix core"], busy["vector ALU"], 0.4), _SATURATED):
        return "idle CUs"
    if busy[unit] >= _SATURATED:
        return "bandwidth" if "bandwidth" in unit else unit
    # Nothing is saturated, so the answer is whatever waves spend most time on.
    waits = {name: states[name] for name in ("matrix core", "vector ALU", "LDS")}
    waits["memory latency"] = states["memory latency"] + states["memory queue"]
    return max(waits, key=waits.__getitem__)


def _lines(survey: Survey, shares: np.ndarray, program: Program) -> tuple[LineTime, ...]:
    numbers = [instruction.line or 0 for instruction in survey.code.instructions]
    ran = sorted(np.flatnonzero(survey.replayed_runs), key=numbers.__getitem__)
    lines = []
    for number, rows in groupby(ran, numbers.__getitem__):
        by_state = shares[list(rows)].sum(axis=0)
        source = program.module.source_line(number).strip()
        lines.append(LineTime(number or None, source, float(by_state.sum()), _named(by_state)))
    return tuple(lines)


def _instructions(survey: Survey, per_run: np.ndarray) -> tuple[InstructionTime, ...]:
    work = survey.work
    visits = np.flatnonzero(work.paths == work.loop_block)
    whole_trips = visits[:-1][np.diff(visits) == work.loop_length]
    trip = whole_trips[len(whole_trips) // 2 :][:1, None] + np.arange(work.loop_length)
    in_loop = np.isin(survey.code.block_of_row, work.paths[trip])
    return tuple(
        InstructionTime(
            survey.code.instructions[row].text,
            survey.code.instructions[row].line,
            float(survey.chip_runs[row]) / survey.waves,
            _named(per_run[row]),
            bool(in_loop[row]),
        )
        for row in np.flatnonzero(survey.replayed_runs)
    )


def _roofline(survey: Survey, solution: Solution, chip: Chip) -> Roofline:
    rows, runs, traffic = survey.code.rows, survey.chip_runs, solution.traffic
    hertz = chip.peak_ghz * 1e9
    if runs @ rows["matrix"]:  # the vector ALU then only scales and converts
        flops = runs @ (rows["flops"] * (rows["kind"] == code.MATRIX))
        per_cycle = flops / (runs @ rows["matrix"])
    else:
        flops = runs @ rows["flops"]
        per_cycle = max(rows["flops"][runs > 0].max(), 2 * LANES) / c.ISSUE_CYCLES
    l1_bytes = survey.of_memory(CYCLES, runs) * c.L1_BYTES_PER_CYCLE
    levels = {
        "L1": (l1_bytes, c.L1_BYTES_PER_CYCLE * chip.compute_units * hertz),
        "L2": (traffic.l2, chip.speeds.l2_bytes_per_cycle * chip.xcds * hertz),
        "Infinity Cache": (
            traffic.read_misses + traffic.writes,
            chip.speeds.infinity_cache_bytes_per_second,
        ),
        "HBM": (traffic.hbm_reads + traffic.writes, chip.hbm_bytes_per_second),
    }
    if not chip.infinity_cache_bytes:
        del levels["Infinity Cache"]
    return Roofline(
        float(flops),
        float(per_cycle) * SIMDS_PER_CU * chip.compute_units * hertz,
        {name: float(moved) for name, (moved, _) in levels.items()},
        {name: rate for name, (_, rate) in levels.items()},
    )
