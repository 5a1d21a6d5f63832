"""Instructions that look across lanes, or choose their register as they run."""

import numpy as np

from ...chips import LANES
from ...instruction import Instruction
from ...syntax import M0
from ...waves import Waves
from ..operands import U32, reader, writer
from ..registry import BY_OPCODE, Step, Unsupported, allow_modifiers, binds
from .lanewise import Operation, lanewise, make_step

LANE = np.arange(LANES)

# mbcnt counts a mask's bits below each lane. On a mask of ones, the two together give the lane id.
_BELOW = (np.uint64(1) << LANE.astype(np.uint64)[None]) - np.uint64(1)
for half, below in (("lo", _BELOW.astype(U32)), ("hi", (_BELOW >> 32).astype(U32))):
    lanewise(
        f"v_mbcnt_{half}_u32_b32",
        U32,
        (U32, U32),
        lambda mask, total, below=below: np.bitwise_count(mask & below) + total,
    )


@binds("v_read(first)?lane_b32")
def read_lane(instruction: Instruction) -> Step:
    """One lane's value to a scalar register: the lane named, active or not, or the first active."""
    allow_modifiers(instruction)
    source, write = instruction.sources[0], writer(instruction.results[0], U32)
    if source.kind != "vector":
        return make_step(lambda a: a, [reader(source, U32)], [write])
    read_choice = reader(instruction.sources[1], U32) if instruction.sources[1:] else None

    def step(waves: Waves) -> None:
        lane = read_choice(waves)[:, 0] & 63 if read_choice else waves.active.argmax(axis=1)
        write(waves, waves.batch.vgpr[source.index, waves.ids, lane][:, None])

    return step


@binds("v_writelane_b32")
def write_lane(instruction: Instruction) -> Step:
    """Ignores EXEC: the compiler parks scalar registers in lanes when it runs out of them."""
    allow_modifiers(instruction)
    read_value, read_choice = (reader(operand, U32) for operand in instruction.sources)
    register = instruction.results[0].index

    def step(waves: Waves) -> None:
        waves.batch.vgpr[register, waves.ids, read_choice(waves)[:, 0] & 63] = read_value(waves)[
            :, 0
        ]

    return step


@binds("v_swap_b32|v_permlane(16|32)_swap_b32")
def swap(instruction: Instruction) -> Step:
    """permlane swaps the first register's odd groups of lanes with the second's even groups."""
    allow_modifiers(instruction)
    group = 16 if "16" in instruction.opcode else 32
    odd, partner = LANE & group != 0, LANE ^ group

    def exchange(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if instruction.opcode == "v_swap_b32":
            return second, first.copy()
        return np.where(odd, second[:, partner], first), np.where(odd, second, first[:, partner])

    reads = [reader(operand, U32) for operand in instruction.operands]
    return make_step(exchange, reads, [writer(operand, U32) for operand in instruction.operands])


# An array that lives in registers can still be indexed by a variable. Between s_set_gpr_idx_on and
# s_set_gpr_idx_off, the low byte of M0 is added to the number of a move's source or destination.
# The parser marks the instructions in between with the modifier gpr_idx.
@binds("s_set_gpr_idx_(on|idx)")
def set_register_index(instruction: Instruction) -> Step:
    read = reader(instruction.operands[0], U32)

    def step(waves: Waves) -> None:
        waves.batch.sgpr[waves.rows, M0 : M0 + 1] = read(waves) & 255

    return step


BY_OPCODE["s_set_gpr_idx_off"] = lambda instruction: lambda waves: None


@binds("v_mov_b32")
def move(instruction: Instruction) -> Step:
    if "gpr_idx" not in instruction.modifiers:
        return Operation((U32,), (U32,), lambda a: a).bind(instruction)
    allow_modifiers(instruction, "gpr_idx")
    (destination, source), indexed = instruction.operands, instruction.modifiers["gpr_idx"]
    if indexed not in ("gpr_idx(SRC0)", "gpr_idx(DST)"):
        raise Unsupported(f"the mode {indexed}")
    read, write = reader(source, U32), writer(destination, U32)

    def step(waves: Waves) -> None:
        vgpr, offset = waves.batch.vgpr, waves.batch.sgpr[waves.rows, M0] & 255
        if indexed == "gpr_idx(SRC0)":
            write(waves, vgpr[source.index + offset, waves.ids])
        else:
            chosen = destination.index + offset, waves.ids
            vgpr[chosen] = np.where(waves.active, read(waves), vgpr[chosen])

    return step
