"""The facts about each chip, in one table that the simulator, the tuning rules and lessons read.

docs/simulator.md lists the sources.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

LANES = 64
SIMDS_PER_CU = 4
WAVE_SLOTS_PER_SIMD = 8
REGISTERS_PER_LANE = 512  # of one SIMD, shared by VGPRs and AGPRs
SGPRS_PER_SIMD = 800
MAX_THREADS_PER_WORKGROUP = 1024

LaneGroups = tuple[tuple[int, ...], ...]


def _runs(length: int) -> LaneGroups:
    return tuple(tuple(range(first, first + length)) for first in range(0, LANES, length))


def _quads(*groups: tuple[int, ...]) -> LaneGroups:
    """Groups given by the first lane of each run of four, and the same again 32 lanes on."""
    return tuple(
        tuple(half + first + i for first in group for i in range(4))
        for half in (0, 32)
        for group in groups
    )


_CROSSED_EIGHTS = _quads((0, 20), (4, 16), (8, 28), (12, 24))
_CROSSED_SIXTEENS = _quads((0, 12, 20, 24), (4, 8, 16, 28))


@dataclass(frozen=True, eq=False)
class Banking:
    """LDS serves one group of lanes at a time, and one dword per bank per cycle."""

    groups: LaneGroups
    banks: int


# By bytes per lane. No measurement was found for the wide writes on gfx950, for 8-byte writes and
# 12-byte accesses on gfx942, or for gfx90a at all: those follow their nearest measured neighbour.
_WRITES = {
    4: Banking(_runs(32), 32),
    8: Banking(_runs(16), 32),
    12: Banking(_runs(8), 32),
    16: Banking(_runs(8), 32),
}
_READS_32_BANKS = _WRITES | {12: Banking(_CROSSED_EIGHTS, 32), 16: Banking(_CROSSED_EIGHTS, 32)}
_READS_64_BANKS = {
    4: Banking(_runs(32), 32),  # disputed: one source has all 64 lanes over 64 banks
    8: Banking(_runs(32), 64),
    12: Banking(_CROSSED_EIGHTS, 32),
    16: Banking(_CROSSED_SIXTEENS, 64),
}


@dataclass(frozen=True)
class Speeds:
    """What the timing model needs beyond the data sheet. docs/accuracy.md gives each source."""

    # The clock at the power limit, by input type, with every matrix core busy on 16x16 MFMAs.
    loaded_ghz: Mapping[str, float]
    l1_cycles: int  # from a load's issue to its data, on an idle chip
    l2_cycles: int
    # What a miss in L2 adds. That part of the chip has its own clock, so these are not in cycles.
    infinity_cache_seconds: float
    hbm_seconds: float
    l2_bytes_per_cycle: float  # sustained, for one XCD
    infinity_cache_bytes_per_second: float  # sustained
    hbm_bytes_per_second: float  # sustained


@dataclass(frozen=True)
class Chip:
    name: str
    arch: str
    compute_units: int
    xcds: int
    peak_ghz: float
    hbm_bytes: int
    hbm_bytes_per_second: float
    l1_bytes: int
    l1_line_bytes: int
    l2_bytes: int  # per XCD
    infinity_cache_bytes: int
    lds_bytes: int
    lds_allocation_unit: int
    lds_reads: Mapping[int, Banking]
    lds_writes: Mapping[int, Banking]
    # By input type, the K of each 16x16 MFMA and its cycles on one matrix core. The 32x32
    # instruction beside it has half the K and takes twice the cycles.
    mfma_cycles_by_k: Mapping[str, Mapping[int, int]]
    speeds: Speeds

    def banking(self, bytes_per_lane: int, write: bool) -> Banking:
        return (self.lds_writes if write else self.lds_reads)[max(bytes_per_lane, 4)]

    def mfma_shapes(self, dtype: str) -> dict[tuple[int, int, int], int]:
        """The cycles of each single-block (M, N, K) instruction for this input type."""
        shapes = {}
        for k, cycles in self.mfma_cycles_by_k.get(dtype, {}).items():
            shapes[16, 16, k] = cycles
            if dtype != "fp64":
                shapes[32, 32, k // 2] = 2 * cycles
        return shapes

    def peak_tflops(self, dtype: str = "fp16") -> float:
        """Every matrix core busy on its best instruction, at the peak clock."""
        per_cycle = max(2 * m * n * k / c for (m, n, k), c in self.mfma_shapes(dtype).items())
        return per_cycle * SIMDS_PER_CU * self.compute_units * self.peak_ghz / 1e3


_CDNA2_MFMA = {
    "fp64": {4: 32},
    "fp32": {4: 32},
    "fp16": {16: 32},
    "bf16": {8: 32, 16: 32},
    "int8": {16: 32},
}
_CDNA3_MFMA = {
    "fp64": {4: 32},
    "fp32": {4: 32},
    "fp16": {16: 16},
    "bf16": {16: 16},
    "fp8": {32: 16},
    "bf8": {32: 16},
    "int8": {32: 16},
}
_CDNA4_MFMA = {
    "fp64": {4: 64},
    "fp32": {4: 32},
    "fp16": {16: 16, 32: 16},
    "bf16": {16: 16, 32: 16},
    "fp8": {32: 16, 128: 32},
    "bf8": {32: 16, 128: 32},
    "int8": {32: 16, 64: 16},
}

KIB, MIB, GIB = 2**10, 2**20, 2**30

MI250X = Chip(
    name="MI250X",  # one of its two dies, which is what a program sees as a device
    arch="gfx90a",
    compute_units=110,
    xcds=1,
    peak_ghz=1.7,
    hbm_bytes=64 * GIB,
    hbm_bytes_per_second=1.6e12,
    l1_bytes=16 * KIB,
    l1_line_bytes=64,
    l2_bytes=8 * MIB,
    infinity_cache_bytes=0,
    lds_bytes=64 * KIB,
    lds_allocation_unit=512,
    lds_reads=_READS_32_BANKS,
    lds_writes=_WRITES,
    mfma_cycles_by_k=_CDNA2_MFMA,
    speeds=Speeds(
        loaded_ghz={"fp16": 1.3},
        l1_cycles=128,
        l2_cycles=250,
        infinity_cache_seconds=228e-9,  # it has none: these two are HBM's
        infinity_cache_bytes_per_second=1.37e12,
        hbm_seconds=228e-9,
        hbm_bytes_per_second=1.37e12,
        l2_bytes_per_cycle=2824,
    ),
)
MI300X = Chip(
    name="MI300X",
    arch="gfx942",
    compute_units=304,
    xcds=8,
    peak_ghz=2.1,
    hbm_bytes=192 * GIB,
    hbm_bytes_per_second=5.3e12,
    l1_bytes=32 * KIB,
    l1_line_bytes=128,
    l2_bytes=4 * MIB,
    infinity_cache_bytes=256 * MIB,
    lds_bytes=64 * KIB,
    lds_allocation_unit=512,
    lds_reads=_READS_32_BANKS,
    lds_writes=_WRITES,
    mfma_cycles_by_k=_CDNA3_MFMA | {"xf32": {8: 16}},
    speeds=Speeds(
        loaded_ghz={"fp16": 1.115, "bf16": 1.207, "fp8": 1.230},
        l1_cycles=120,
        l2_cycles=214,
        infinity_cache_seconds=115e-9,
        infinity_cache_bytes_per_second=5.5e12,
        hbm_seconds=318e-9,
        hbm_bytes_per_second=4.2e12,
        l2_bytes_per_cycle=1607,
    ),
)
MI355X = Chip(
    name="MI355X",
    arch="gfx950",
    compute_units=256,
    xcds=8,
    peak_ghz=2.4,
    hbm_bytes=288 * 10**9,
    hbm_bytes_per_second=8e12,
    l1_bytes=32 * KIB,
    l1_line_bytes=128,
    l2_bytes=4 * MIB,
    infinity_cache_bytes=256 * MIB,
    lds_bytes=160 * KIB,
    lds_allocation_unit=1280,
    lds_reads=_READS_64_BANKS,
    lds_writes=_WRITES,
    mfma_cycles_by_k=_CDNA4_MFMA,
    speeds=replace(
        MI300X.speeds,
        loaded_ghz={t: ghz * 1.45 for t, ghz in MI300X.speeds.loaded_ghz.items()},  # fitted
        infinity_cache_bytes_per_second=6.3e12,
        hbm_bytes_per_second=6.3e12,
    ),
)

CHIPS = {chip.name.lower(): chip for chip in (MI300X, MI355X, MI250X)}


def chip_for_arch(arch: str) -> Chip | None:
    """The simulated chip for a target such as "gfx942:sramecc+:xnack-", if there is one."""
    return next((chip for chip in CHIPS.values() if chip.arch == arch.split(":")[0]), None)
