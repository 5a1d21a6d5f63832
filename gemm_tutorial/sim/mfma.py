"""What each MFMA instruction computes, and which lane holds which element.

The layouts are those of AMD's matrix instruction calculator. gfx950's deeper shapes follow the same
closed form, except that 32 eight-bit elements in a lane are two runs of 16.
"""

import re
from dataclasses import dataclass
from functools import cache

import numpy as np

from .chips import LANES, Chip
from .instruction import Instruction

_NAME = re.compile(r"v_mfma(?:_scale)?_[fi]\d+_(\d+)x(\d+)x(\d+)_?(?:\d+b_)?(\w+?)(?:_1k)?")
_TYPE_NAMES = {"f64": "fp64", "f32": "fp32", "f16": "fp16", "i8": "int8"}
_F8F6F4_TYPES = ("fp8", "bf8", "fp6", "bf6", "fp4")  # chosen by cbsz for A, and by blgp for B


@dataclass(frozen=True)
class Mfma:
    """D = A·B + C for each of `blocks` independent sets of M×K and K×N matrices."""

    m: int
    n: int
    k: int
    blocks: int = 1
    dtype: str = "fp16"  # of A
    b_dtype: str = "fp16"

    @property
    def flops(self) -> int:
        return 2 * self.m * self.n * self.k * self.blocks

    def cycles(self, chip: Chip) -> int:
        """How long it holds one matrix core."""
        if self.dtype in _F8F6F4_TYPES:  # twice as quick when neither input has eight bits
            narrow = {self.dtype, self.b_dtype} <= set(_F8F6F4_TYPES[2:])
            return chip.mfma_shapes("fp8")[self.m, self.n, self.k] // (2 if narrow else 1)
        shapes = chip.mfma_shapes(self.dtype)
        if self.blocks == 1 and (self.m, self.n, self.k) in shapes:
            return shapes[self.m, self.n, self.k]
        # The multi-block forms take the same time on every chip: four cycles a pass.
        passes = {4: 2, 16: 8, 32: 16}[self.m]
        return 4 * passes * (2 if self.dtype == "fp64" else 1)


def describe(instruction: Instruction) -> Mfma:
    """Raises ValueError for the sparse forms and anything else that is not a dense MFMA."""
    name = _NAME.fullmatch(instruction.opcode)
    if name is None:
        raise ValueError(f"{instruction.opcode} is not a dense MFMA")
    m, n, k = map(int, name.groups()[:3])
    types = [_TYPE_NAMES.get(part, part) for part in name[4].split("_")]
    if types == ["f8f6f4"]:
        types = [_F8F6F4_TYPES[instruction.number(field)] for field in ("cbsz", "blgp")]
    results = instruction.operands[0].count * LANES // (2 if types[0] == "fp64" else 1)
    return Mfma(m, n, k, results // (m * n), types[0], types[-1])


@cache
def input_layout(mfma: Mfma, dtype: str | None = None) -> np.ndarray:
    """[lane, element] -> (block, row of A or column of B, k)."""
    per_lane = mfma.m * mfma.k * mfma.blocks // LANES
    lane, element = np.indices((LANES, per_lane))
    k_group, block = divmod(lane // mfma.m, mfma.blocks)
    run = 16 if per_lane == 32 and (dtype or mfma.dtype) in ("fp8", "bf8") else per_lane
    k = run * k_group + element % run + element // run * (mfma.k // 2)
    return np.stack([block, lane % mfma.m, k], axis=-1)


@cache
def output_layout(mfma: Mfma) -> np.ndarray:
    """[lane, element] -> (block, row, column) of C and D."""
    lane, element = np.indices((LANES, mfma.m * mfma.n * mfma.blocks // LANES))
    lane_group, groups = lane // mfma.n, LANES // mfma.n
    if mfma.dtype == "fp64" and mfma.m == 4:
        row, block = divmod(lane_group, 4)
    else:
        run = 1 if mfma.dtype == "fp64" else 4  # consecutive rows in one lane
        block, row = divmod(run * (groups * (element // run) + lane_group) + element % run, mfma.m)
    return np.stack([block, row, lane % mfma.n], axis=-1)
