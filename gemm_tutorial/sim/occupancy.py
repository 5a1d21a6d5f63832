"""How many workgroups of a kernel fit on one CU, and what stops more from fitting."""

from dataclasses import dataclass

from .chips import (
    LANES,
    REGISTERS_PER_LANE,
    SGPRS_PER_SIMD,
    SIMDS_PER_CU,
    WAVE_SLOTS_PER_SIMD,
    Chip,
)


@dataclass(frozen=True)
class Resources:
    """What the compiler says that a kernel needs."""

    vgprs: int
    agprs: int = 0
    sgprs: int = 0
    lds_bytes: int = 0  # static; a launch may add more
    scratch_bytes: int = 0  # per thread
    spills: int = 0  # vector registers that did not fit
    max_threads: int = 1024  # from __launch_bounds__

    @property
    def registers(self) -> int:
        """Per lane. AGPRs follow the VGPRs in one file, from a multiple of four."""
        return round_up(self.vgprs, 4) + self.agprs if self.agprs else self.vgprs


@dataclass(frozen=True)
class Occupancy:
    workgroups_per_cu: int
    waves_per_simd: int  # on the fullest SIMD: the figure that clang prints
    limits: dict[str, int]  # the workgroups per CU that each resource alone would allow

    @property
    def limited_by(self) -> str:
        return min(self.limits, key=self.limits.__getitem__)


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def occupancy(chip: Chip, resources: Resources, threads: int, shared_bytes: int = 0) -> Occupancy:
    waves = -(-threads // LANES)
    waves_per_simd = {
        "wave slots": WAVE_SLOTS_PER_SIMD,
        "registers": REGISTERS_PER_LANE // round_up(max(resources.registers, 1), 8),
        "scalar registers": SGPRS_PER_SIMD // max(resources.sgprs, 1),
    }
    limits = {name: SIMDS_PER_CU * count // waves for name, count in waves_per_simd.items()}
    if lds_bytes := round_up(resources.lds_bytes + shared_bytes, chip.lds_allocation_unit):
        limits["LDS"] = chip.lds_bytes // lds_bytes
    workgroups = min(limits.values())
    return Occupancy(workgroups, -(-workgroups * waves // SIMDS_PER_CU), limits)
