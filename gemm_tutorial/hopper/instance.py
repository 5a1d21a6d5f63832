"""Which instance of the Hopper pipeline suits a problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ..config import CPP_TYPES, operation_cpp
from ..devices.base import Source
from ..instances import Operands
from ..paths import INCLUDE
from ..problem import Shape
from ..sim.occupancy import round_up

STEP_K = 64
WARPGROUP_ROWS = 64
ROW_ALIGNMENT = 8  # elements: the copy engine needs rows that start on 16-byte boundaries
TILES = tuple(product((128, 64), range(256, 48, -16)))

_FILE = INCLUDE / "port" / "hopper" / "gemm.hip"
_DTYPES = ("fp16", "bf16")

# With their values, where those are few. The ring has more LDS buffers than can be asked for.
_GROUPED_OPTIONS = {"d_count": (), "op": (), "persistent": (False, True), "lds_buffers": (1, 2)}


@dataclass(frozen=True)
class Instance:
    """The traits that gemm.hip lists."""

    tile: tuple[int, int] = (128, 256)
    dtype: str = "fp16"
    layout: str = "rcr"
    cluster: int = 1

    @property
    def threads(self) -> int:
        return 128 + 2 * self.tile[0]  # the producer's warpgroup, and one for each 64 rows

    @property
    def k_contiguous(self) -> tuple[bool, bool]:
        """In A, and in B."""
        return self.layout[0] == "r", self.layout[1] == "c"

    def source(self, function: str, op: str = "multiply", d_count: int = 0) -> Source:
        in_a, in_b = (str(flag).lower() for flag in self.k_contiguous)
        traits = (
            "struct Instance {\n"
            f"    using Input = {CPP_TYPES[self.dtype]};\n"
            "    using Op = Operation;\n"
            f"    static constexpr int BM = {self.tile[0]}, BN = {self.tile[1]};\n"
            f"    static constexpr int Cluster = {self.cluster};\n"
            f"    static constexpr bool KInA = {in_a}, KInB = {in_b};\n"
            "};\n"
        )
        text = "\n".join([_FILE.read_text(encoding="utf-8"), operation_cpp(op, d_count), traits])
        return Source(text, _FILE.name, f"{function}<Instance>")


def multiples(layout: str) -> Shape:
    """Of M, N and K: each that is the length of some matrix's rows."""
    return (
        ROW_ALIGNMENT if layout[0] == "c" else 1,
        ROW_ALIGNMENT,
        1 if layout == "crr" else ROW_ALIGNMENT,
    )


def accepts(target: str, problems: Sequence[Operands], options: Mapping[str, Any]) -> bool:
    """Whoever asks for a trait of the portable template gets that template."""
    allowed = _GROUPED_OPTIONS if "d_count" in options else {}
    for option, value in options.items():
        if option not in allowed or value not in (allowed[option] or [value]):
            return False

    def aligned(p: Operands) -> bool:
        strides = (p.lda, p.ldb, p.ldc, *p.ldd)
        return not any(np.remainder((p.m, p.n, p.k), multiples(p.layout))) and not any(
            (stride or 0) % ROW_ALIGNMENT for stride in strides
        )

    return target == "sm_90a" and all(
        p.dtype in _DTYPES and (aligned(p) or not p.m * p.n) for p in problems
    )


def choose(
    problems: Sequence[Operands], compute_units: int, d_count: int = 0, pairs: bool = True
) -> Instance:
    """The instance that should finish first. Without `pairs`, any number of workgroups will do."""
    m, n, k = np.array([(p.m, p.n, p.k) for p in problems], float).T
    steps = np.maximum(np.ceil(k / STEP_K), 1)

    def tile_counts(tile: tuple[int, int]) -> np.ndarray:
        return np.ceil(m / tile[0]) * np.ceil(n / tile[1])

    def cost(tile: tuple[int, int]) -> float:
        """In units of the time that one output takes for one K step. Fitted on an H200."""
        height, columns = tile
        # On average, since a warpgroup whose rows all lie below the matrix skips the tile.
        rows = np.ceil(m / WARPGROUP_ROWS) * WARPGROUP_ROWS / np.maximum(np.ceil(m / height), 1)
        edges = rows + columns
        multiplying, loading, latency = rows * columns + 42 * edges, 71 * edges, 13_500
        step = np.maximum(np.maximum(multiplying, loading), latency)
        epilogue = rows * round_up(columns, 64) * (0.45 + d_count) + 1900
        counts = tile_counts(tile)
        rounds = counts.sum() / compute_units
        # A partly filled round is a little quicker: the chip's power limit leaves it more clock.
        rounds = max(0.94 * np.ceil(rounds) + 0.06 * rounds, 1)
        return rounds * (counts @ (steps * step + epilogue)) / max(counts.sum(), 1)

    tile = min(TILES, key=cost)
    # A pair saves loads of A and B, but each waits for the other. That pays only in long loops
    # of large tiles, with enough SMs at work for L2 to be busy.
    long_loops = (m * n) @ steps >= (23 + 20 * d_count) * (m @ n)
    busy = tile[0] > WARPGROUP_ROWS and tile_counts(tile).sum() > 0.55 * compute_units
    cluster = 2 if pairs and long_loops and busy else 1
    return Instance(tile, problems[0].dtype, problems[0].layout, cluster)
