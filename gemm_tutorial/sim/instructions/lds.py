"""The ds_ instructions: LDS reads, writes and atomics, and the shuffles that borrow its wiring."""

import re

import numpy as np

from ..chips import LANES
from ..instruction import Instruction
from ..memory.space import READ
from ..waves import Waves
from .operands import I64, U32, reader, writer
from .registry import Step, Unsupported, allow_modifiers, binds
from .transfer import Addressing, Target, bind_atomic, bind_load, bind_store

_LANE = np.arange(LANES)


def _addressing(instruction: Instruction) -> Addressing:
    allow_modifiers(instruction, "offset", "offset0", "offset1")
    read, width = reader(instruction.sources[0], U32), instruction.width
    offsets = [instruction.number("offset")]
    if re.match("ds_(read|write)2", instruction.opcode):  # two addresses, counted in elements
        scale = width * (64 if "st64" in instruction.opcode else 1)
        offsets = [scale * instruction.number(name) for name in ("offset0", "offset1")]
    parts = [(np.uint32(offset), part * width // 4) for part, offset in enumerate(offsets)]

    def targets(waves: Waves) -> list[Target]:
        base, lds, active = read(waves), waves.machine.lds, waves.active
        return [
            Target(lds, (base + offset).astype(I64), active, active, width, first_dword)
            for offset, first_dword in parts
        ]

    return targets


@binds(r"ds_read(2|2st64)?_[biu]\d+(_d16(_hi)?)?")
def _read(instruction: Instruction) -> Step:
    return bind_load(instruction, _addressing(instruction))


@binds(r"ds_write(2|2st64)?_b\d+(_d16_hi)?")
def _write(instruction: Instruction) -> Step:
    return bind_store(instruction, _addressing(instruction), instruction.sources[1:])


@binds(r"ds_(add|r?sub|inc|dec|min|max|and|or|xor|mskor|wrxchg|cmpst|pk_add)(_rtn)?_b?[biuf]\d+")
def _atomic(instruction: Instruction) -> Step:
    name, _, type_name = instruction.opcode[3:].replace("_rtn", "").rpartition("_")
    if name == "pk_add":
        name, type_name = f"pk_add_{type_name}", "b32"
    name = "swap" if name == "wrxchg" else name
    return bind_atomic(
        instruction, _addressing(instruction), name, type_name[0], instruction.sources[1:]
    )


@binds(r"ds_read_(b64_tr_b(4|8|16)|b96_tr_b6)")
def _read_transposed(instruction: Instruction) -> Step:
    """Each 16 lanes fetch the rows of a block 16 elements wide, and each lane keeps one column."""
    bits = int(instruction.opcode.rpartition("_b")[2])
    addressing, register = _addressing(instruction), instruction.results[0].index

    def transpose(elements: np.ndarray, size: int) -> np.ndarray:
        blocks = elements.reshape(-1, 8 * instruction.width // bits, 16, size)
        return blocks.swapaxes(1, 2).ravel()

    def step(waves: Waves) -> None:
        if not waves.all_active:
            raise Unsupported("a transposed read with lanes switched off, which the ISA forbids")
        (target,) = addressing(waves)
        offsets = target.locate(waves, instruction, READ)
        if waves.machine.computes(instruction):
            rows = np.stack(list(target.space.fetch(offsets, instruction.width)), axis=-1)
            if bits % 8:
                row_bits = np.unpackbits(rows.view(np.uint8), bitorder="little")
                columns = np.packbits(transpose(row_bits, bits), bitorder="little")
            else:
                columns = transpose(rows.view(f"u{bits // 8}"), 1)
            for n, words in enumerate(np.moveaxis(columns.view(U32).reshape(rows.shape), 2, 0)):
                waves.write_vgpr(register + n, words)

    return step


def _from_lanes(waves: Waves, values: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    """A lane that is switched off gives zero."""
    return np.take_along_axis(np.where(waves.active, values, 0), lanes, axis=1)


@binds("ds_b?permute_b32")
def _permute(instruction: Instruction) -> Step:
    """Each lane names, in bytes, a lane to pull from (bpermute) or to push to (permute)."""
    allow_modifiers(instruction, "offset")
    read_address, read = (reader(source, U32) for source in instruction.sources)
    write, offset = writer(instruction.results[0], U32), instruction.number("offset")

    def step(waves: Waves) -> None:
        lanes, values = (read_address(waves) + offset) // 4 % LANES, read(waves)
        if instruction.opcode == "ds_bpermute_b32":
            write(waves, _from_lanes(waves, values, lanes))
        else:
            pushed = np.zeros_like(values)
            pushed[np.nonzero(waves.active)[0], lanes[waves.active]] = values[waves.active]
            write(waves, pushed)

    return step


@binds("ds_swizzle_b32")
def _swizzle(instruction: Instruction) -> Step:
    lanes = _swizzled_lanes(str(instruction.modifiers.get("offset", "swizzle(BROADCAST,32,0)")))[
        None
    ]
    read, write = reader(instruction.sources[0], U32), writer(instruction.results[0], U32)
    return lambda waves: write(waves, _from_lanes(waves, read(waves), lanes))


def _swizzled_lanes(pattern: str) -> np.ndarray:
    """The lane that each lane reads, for a pattern as the compiler spells it."""
    mode, *arguments = re.findall(r"\w+", pattern.removeprefix("swizzle"))
    if mode == "BITMASK_PERM":  # for each bit of the lane: 0, 1, (p)reserve or (i)nvert
        keep, flip = (
            sum(1 << bit for bit, letter in enumerate(reversed(arguments[0])) if letter in letters)
            for letters in ("pi", "1i")
        )
        return _LANE & (32 | keep) ^ flip
    numbers = [int(argument) for argument in arguments]
    match mode:
        case "QUAD_PERM":
            return _LANE & ~3 | np.array(numbers)[_LANE % 4]
        case "SWAP":
            return _LANE ^ numbers[0]
        case "REVERSE":
            return _LANE ^ numbers[0] - 1
        case "BROADCAST":
            return _LANE & -numbers[0] | numbers[1]
    raise Unsupported(f"the pattern {pattern}")
