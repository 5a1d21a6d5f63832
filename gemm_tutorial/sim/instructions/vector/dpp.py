"""DPP: the first source comes from another lane. A row is 16 lanes, and a bank is 4 of a row."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...chips import LANES
from ...instruction import Instruction
from ...waves import Waves
from ..operands import Reader
from ..registry import Step, Unsupported

LANE = np.arange(LANES)
ROW_START, IN_ROW = LANE & ~15, LANE & 15
NONE = -1

# For each control: the lane that each lane reads, given the control's value.
SOURCE_LANES: dict[str, Callable[[Any], np.ndarray]] = {
    "quad_perm": lambda picks: (LANE & ~3) + np.array(picks)[LANE & 3] % 4,
    "row_shl": lambda n: np.where(IN_ROW + n < 16, LANE + n, NONE),
    "row_shr": lambda n: np.where(n <= IN_ROW, LANE - n, NONE),
    "row_ror": lambda n: ROW_START + (IN_ROW - n) % 16,
    "wave_shl": lambda _: np.where(LANE < 63, LANE + 1, NONE),
    "wave_shr": lambda _: LANE - 1,
    "wave_rol": lambda _: (LANE + 1) % LANES,
    "wave_ror": lambda _: (LANE - 1) % LANES,
    "row_mirror": lambda _: LANE ^ 15,
    "row_half_mirror": lambda _: LANE ^ 7,
    "row_bcast": lambda last: (LANE & ~(15 if last == 15 else 31)) - 1,
    "row_newbcast": lambda n: ROW_START + n % 16,
}
MODIFIERS = (*SOURCE_LANES, "row_mask", "bank_mask", "bound_ctrl")


class Shuffle:
    """A lane whose source is missing or inactive reads zero with bound_ctrl, or else sits out."""

    def __init__(self, instruction: Instruction) -> None:
        controls = [name for name in instruction.modifiers if name in SOURCE_LANES]
        if len(controls) != 1:
            raise Unsupported(f"{instruction.mnemonic} without one DPP control")
        self.source = SOURCE_LANES[controls[0]](instruction.modifiers[controls[0]])
        self.reads_zero = "bound_ctrl" in instruction.modifiers
        rows, banks = instruction.number("row_mask", 15), instruction.number("bank_mask", 15)
        self.enabled = (rows >> LANE // 16 & banks >> IN_ROW // 4 & 1).astype(bool)
        self.destination = instruction.results[0]

    def has_source(self, waves: Waves) -> np.ndarray:
        return waves.active[:, self.source] & (self.source >= 0)

    def reader(self, read: Reader) -> Reader:
        def read_shuffled(waves: Waves) -> np.ndarray:
            values = np.broadcast_to(read(waves), (waves.count, LANES))
            return np.where(self.has_source(waves), values[:, self.source], 0).copy("C")

        return read_shuffled

    def guard(self, step: Step) -> Step:
        """Run the step, then give the lanes that sit out their old values back."""
        registers = slice(self.destination.index, self.destination.index + self.destination.count)

        def guarded(waves: Waves) -> None:
            vgpr = waves.batch.vgpr
            before = vgpr[registers, waves.rows].copy()
            step(waves)
            written = self.enabled & (self.reads_zero | self.has_source(waves))
            vgpr[registers, waves.rows] = np.where(written, vgpr[registers, waves.rows], before)

        return guarded
