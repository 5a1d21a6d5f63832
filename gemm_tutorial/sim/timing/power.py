"""The clock that the power limit allows.

Every cycle costs some energy, and more when arithmetic runs in it. At the limit, the chip can only
spend that energy so fast, so a cycle takes longer. Energy is therefore counted in nanoseconds: the
time that the whole power budget takes to supply it.
"""

from ..chips import Chip
from . import constants as c

_DRAWS_LIKE = {"bf8": "fp8", "int8": "fp8", "xf32": "bf16", "fp32": "bf16", "fp64": "bf16"}


def _base(chip: Chip) -> float:
    return c.BASE_POWER / chip.speeds.loaded_ghz["fp16"]


def of_mfma(chip: Chip, dtype: str, rows: int) -> float:
    """What it adds to a cycle, in nanoseconds, when every matrix core runs this instruction."""
    loaded = chip.speeds.loaded_ghz
    ghz = loaded.get(_DRAWS_LIKE.get(dtype, dtype), loaded["fp16"])
    return (1 / ghz - _base(chip)) * (c.POWER_OF_32X32 if rows == 32 else 1)


def of_vector_alu(chip: Chip) -> float:
    return c.POWER_OF_VECTOR_ALU * of_mfma(chip, "fp16", 16)


def ghz(chip: Chip, energy_per_cycle: float) -> float:
    """The clock, given the arithmetic in an average cycle of an average SIMD."""
    return min(chip.peak_ghz, 1 / (_base(chip) + energy_per_cycle))
