"""The kernels that re-create published ones, and the half of the split that each is in.

The list is dealt alternately into the halves. Twins, which differ in one detail, go together.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import ml_dtypes
import numpy as np
import pandas as pd

from gemm_tutorial.devices import clang
from gemm_tutorial.devices.base import Source
from gemm_tutorial.sim.assembly import parse
from gemm_tutorial.sim.chips import MI250X, MI300X, MI355X, Chip
from gemm_tutorial.sim.launch import Buffer, Launch, Pointer
from gemm_tutorial.sim.program import Program

HERE = Path(__file__).parent

# An MI300X with a higher power limit and faster HBM. The clocks are AMD's published ones.
MI325X = replace(
    MI300X,
    name="MI325X",
    hbm_bytes_per_second=6e12,
    speeds=replace(
        MI300X.speeds,
        loaded_ghz={"fp16": 1.354, "bf16": 1.447, "fp8": 1.464},
        hbm_bytes_per_second=MI300X.speeds.hbm_bytes_per_second * 6 / 5.3,
    ),
)
CHIPS = {chip.name: chip for chip in (MI300X, MI325X, MI355X, MI250X)}
TYPES = {
    "fp8": ("fp8", ml_dtypes.float8_e4m3fn, ml_dtypes.bfloat16),
    "fp16": ("half", np.float16, np.float16),
    "bf16": ("bfloat16", ml_dtypes.bfloat16, ml_dtypes.bfloat16),
}


@dataclass(frozen=True)
class Case:
    file: str
    template: str  # with T for the input type
    tile: int
    threads: int
    half: str = ""  # "fitted" or "held out"; other cases are shown but not scored

    def program(self, chip: Chip, dtype: str) -> Program:
        name = self.template.replace("<T", f"<{TYPES[dtype][0]}")
        return compile_kernel(self.file, name, chip)

    def launch(self, dtype: str, m: int, n: int, k: int, arrays=(None, None, None)) -> Launch:
        _, inputs, output = TYPES[dtype]
        types = map(np.dtype, (inputs, inputs, output))
        buffers = tuple(
            Buffer(
                name, size * t.itemsize, t, a if a is None else a.ravel().view("u1"), name == "C"
            )
            for name, size, t, a in zip("ABC", (m * k, n * k, m * n), types, arrays, strict=True)
        )
        return Launch(
            (m * n // self.tile**2, 1, 1),
            (self.threads, 1, 1),
            (*[bytes(8)] * 3, *integers(m, n, k)),
            buffers,
            tuple(Pointer("argument", i, 0, i) for i in range(3)),
        )


def integers(*values: int) -> tuple[bytes, ...]:
    return tuple(np.int32(value).tobytes() for value in values)


def compile_kernel(file: str, name: str, chip: Chip) -> Program:
    text = (HERE / "kernels" / f"{file}.hip").read_text(encoding="utf-8")
    source = Source(text, name=name, include_dirs=(HERE / "kernels",))
    module = parse(clang.assembly(source, chip.arch), source_text=text)
    return module.kernels[module.variables[clang.ENTRY].addresses[0][0]]


FITTED, HELD_OUT = "fitted", "held out"
_SMALL, _DOUBLE, _FOUR, _EIGHT = "small_tiles", "double_buffered", "four_waves", "ping_pong"

CASES = {
    "fp8 naive": Case(_SMALL, "naive<T>", 16, 256, FITTED),
    "fp8 LDS tiles": Case(_SMALL, "tiled<T>", 16, 256, HELD_OUT),
    "fp8 MFMA, byte loads": Case(_SMALL, "one_mfma_a_wave<T, Bytes, Plain>", 32, 256, FITTED),
    "fp8 16-byte loads": Case(_SMALL, "one_mfma_a_wave<T, Chunks, Plain>", 32, 256, HELD_OUT),
    "fp8 direct to LDS": Case(_SMALL, "one_mfma_a_wave<T, Direct, Plain>", 32, 256, FITTED),
    "fp8 direct, swizzled": Case(_SMALL, "one_mfma_a_wave<T, Direct, ByRowPair>", 32, 256, FITTED),
    "fp8 two buffers": Case(
        _DOUBLE, "double_buffered<T, 64, 2, 2, 1, 1, ByRowPair>", 64, 256, HELD_OUT
    ),
    "fp8 two buffers, no swizzle": Case(
        _DOUBLE, "double_buffered<T, 64, 2, 2, 1, 1, Plain>", 64, 256, HELD_OUT
    ),
    "fp8 128x128, 8 waves": Case(
        _DOUBLE, "double_buffered<T, 128, 2, 4, 1, 1, ByRowPair>", 128, 512, FITTED
    ),
    "fp8 256x256, 8 waves": Case(
        _DOUBLE, "double_buffered<T, 256, 2, 4, 1, 2, ByRowPair>", 256, 512, HELD_OUT
    ),
    "fp8 256x256, 16 waves": Case(
        _DOUBLE, "double_buffered<T, 256, 2, 8, 2, 2, ByRowPair>", 256, 1024, FITTED
    ),
    "fp8 ping-pong": Case(_EIGHT, "direct<T, 256, 0, 1>", 256, 512, HELD_OUT),
    "HipKittens 128x128": Case(_EIGHT, "direct<T, 128, 16, 4>", 128, 512, FITTED),
    "HipKittens 256x256": Case(_EIGHT, "direct<T, 256, 64, 8>", 256, 512, HELD_OUT),
    "Gluon v0 baseline": Case(_FOUR, "baseline<T>", 256, 256, FITTED),
    "Gluon v2 direct to LDS": Case(_FOUR, "direct<T, 1, Plain>", 256, 256, HELD_OUT),
    "Gluon v4 two buffers": Case(_FOUR, "direct<T, 2, ByRowPair>", 256, 256, FITTED),
    "Gluon v8 quadrants": Case(_FOUR, "direct_quadrants<T, false, 0, 1>", 256, 256, HELD_OUT),
    "Gluon v9 tile order": Case(_FOUR, "direct_quadrants<T, false, -1, 4>", 256, 256, HELD_OUT),
    "Gluon v8 interleaved": Case(_FOUR, "direct_quadrants<T, true, 0, 1>", 256, 256, FITTED),
    "Gluon v9 interleaved": Case(_FOUR, "direct_quadrants<T, true, -1, 4>", 256, 256, FITTED),
    "HipKittens CDNA3 256x256": Case(_EIGHT, "sliced<T, 256, 16, 16>", 256, 512, HELD_OUT),
    "Gluon CDNA3 4 waves": Case(_FOUR, "staged_quadrants<T, ByRow>", 256, 256, FITTED),
    "Gluon CDNA3 ping-pong": Case(_EIGHT, "staged<T, ByRow>", 256, 512, HELD_OUT),
    "Triton ping-pong 32x32x8": Case(_EIGHT, "sliced<T, 256, 32, 0>", 256, 512, FITTED),
    "HipKittens CDNA3 128x128": Case(_EIGHT, "sliced<T, 128, 16, 16>", 128, 512, HELD_OUT),
    # For counters and cycle counts.
    "Gluon CDNA3 4 waves, conflicts": Case(_FOUR, "staged_quadrants<T, ByRowPair>", 256, 256),
    "Gluon CDNA3 ping-pong, conflicts": Case(_EIGHT, "staged<T, ByRowPair>", 256, 512),
    **{
        f"Gluon v9, strips of {height}": Case(
            _FOUR, f"direct_quadrants<T, true, -1, {height}>", 256, 256
        )
        for height in (1, 6, 8)
    },
    # Not scored: added after the split, or the published kernel's configuration is unknown.
    "Gluon v3 no conflicts": Case(_FOUR, "direct<T, 1, ByRowPair>", 256, 256),
    "HipKittens fp8": Case(_EIGHT, "direct<T, 256, 64, 8>", 256, 512),
    "ordinary 128x128": Case(_FOUR, "ordinary<T>", 128, 256),
}


def published() -> pd.DataFrame:
    """One row for each kernel, problem and metric. Where there were two runs, their mean."""
    rows = pd.read_csv(HERE / "published.csv")
    keys = ["kernel", "gpu", "dtype", "m", "n", "k", "metric"]
    rows = rows.groupby(keys, sort=False, as_index=False)["published"].mean()
    rows["half"] = [CASES[name].half for name in rows["kernel"]]
    return rows.sort_values("kernel", key=lambda c: c.map(list(CASES).index), kind="stable")


def prepare(row) -> tuple[Program, Launch, Chip]:
    """A published row, as the timing model takes it."""
    case, chip = CASES[row.kernel], CHIPS[row.gpu]
    return case.program(chip, row.dtype), case.launch(row.dtype, row.m, row.n, row.k), chip
