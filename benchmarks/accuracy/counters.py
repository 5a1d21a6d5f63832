"""Published cycle counts and hardware counters, beside the model's. None of them is fitted."""

import numpy as np
import pandas as pd
from cases import compile_kernel, integers, prepare, published

from gemm_tutorial.sim.chips import MI355X
from gemm_tutorial.sim.launch import Launch
from gemm_tutorial.sim.run import run
from gemm_tutorial.sim.timing import predict

# ROCm/gfx950-gluon-tutorials, experiments/lds_throughput_validation: by the padding after every
# 1,024 and every 2,048 bytes, the cycles between ds_read_b128s with one wave and with four.
INTERVALS = {
    (16, 32): (8, 16),
    (16, 0): (8, 32),
    (128, 0): (16, 64),
    (256, 0): (32, 128),
    (4, 0): (64, 256),
}


def read_interval(padding: tuple[int, int], waves: int) -> float:
    program = compile_kernel("lds_reads", "back_to_back", MI355X)
    launch = Launch((1, 1, 1), (64 * waves, 1, 1), integers(*padding), shared_bytes=32768)
    reads = [i for i in predict(program, launch, MI355X).why.instructions if "ds_read" in i.text]
    steady = reads[24:56]  # once the queue is full
    return float(np.mean([sum(read.cycles.values()) for read in steady]))


def conflict_cycles_of_two_lanes(first: int, second: int) -> int:
    program = compile_kernel("lds_reads", "two_lanes", MI355X)
    launch = Launch((1, 1, 1), (64, 1, 1), integers(first, second), shared_bytes=512)
    return run(program, launch, MI355X).counts.lds_conflict_cycles


def microbenchmarks() -> pd.DataFrame:
    rows = [
        [f"{pads[0]} and {pads[1]}", *figures, *(f"{read_interval(pads, n):g}" for n in (1, 4))]
        for pads, figures in INTERVALS.items()
    ]
    names = ["1 wave, published", "4 waves, published", "1 wave, model", "4 waves, model"]
    return pd.DataFrame(rows, columns=["Padding per 1,024 and per 2,048 bytes", *names])


def modelled(row) -> float:
    """The model's figure for a published row that is not a throughput."""
    program, launch, chip = prepare(row)
    why = predict(program, launch, chip).why
    waves = launch.workgroups * launch.threads_per_workgroup // 64
    lds_instructions = waves * sum(i.runs for i in why.instructions if i.text.startswith("ds_"))
    lds_cycles = why.busy["LDS"] * why.cycles * why.fill * chip.compute_units
    moved = why.roofline.bytes
    stores = 2 * row.m * row.n
    match row.metric:
        case "GHz":
            return why.ghz
        case "loop cycles":
            return why.loop_cycles
        case "LDS cycles":
            return lds_cycles
        case "LDS cycles per instruction":
            return lds_cycles / lds_instructions
        case "LDS conflict ratio":  # every access is of 16 bytes, which takes 8 cycles at best
            return lds_cycles / (8 * lds_instructions) - 1
        case "L2 read misses":
            return (moved["Infinity Cache"] - stores) / 128
        case "L2 reads":  # each 32-byte piece of C goes to L2 as a 64-byte request
            return (moved["L2"] - 2 * stores) / 128
    raise ValueError(row.metric)


def counters() -> pd.DataFrame:
    rows = published().query("metric != 'TFLOP/s'")
    return rows.assign(model=[modelled(row) for row in rows.itertuples()])
