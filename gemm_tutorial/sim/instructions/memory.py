"""Global, flat, scratch, buffer and scalar memory instructions: how each finds its addresses."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..chips import LANES
from ..instruction import Instruction
from ..memory.space import READ, WRITE
from ..startup import ADD_THREAD_ID
from ..syntax import M0, PRIVATE_APERTURE, SHARED_APERTURE, Operand, scalar_register
from ..waves import Waves
from .operands import I64, U32, Reader, reader
from .registry import Step, Unsupported, allow_modifiers, binds
from .transfer import Addressing, Target, bind_atomic, bind_load, bind_store

_CACHE_HINTS = ("glc", "slc", "sc0", "sc1", "nt")
_ZERO = np.zeros((1, 1), U32)


def _reader_or_zero(operand: Operand) -> Reader:
    return (lambda waves: _ZERO) if operand.kind == "off" else reader(operand, U32)


def _per_lane(waves: Waves, addresses: np.ndarray) -> np.ndarray:
    if addresses.shape == (waves.count, LANES):
        return addresses.astype(I64, copy=False)
    return addresses + np.zeros((waves.count, LANES), I64)


def _global(instruction: Instruction, operands: Sequence[Operand]) -> Addressing:
    """A 64-bit address in each lane, or a scalar base plus a 32-bit offset in each lane."""
    (vector, base), offset, width = operands, instruction.number("offset"), instruction.width
    read_vector = reader(vector, I64 if base.kind == "off" else U32)
    read_base = None if base.kind == "off" else reader(base, I64)

    def targets(waves: Waves) -> list[Target]:
        addresses, active = read_vector(waves), waves.active
        if read_base:
            addresses = addresses + (read_base(waves) + offset)
        elif offset:
            addresses = addresses + offset
        return [Target(waves.machine.memory, addresses, active, active, width)]

    return targets


def _flat(instruction: Instruction, operands: Sequence[Operand]) -> Addressing:
    """A generic pointer: its high half says, lane by lane, which space it points into."""
    read, offset, width = reader(operands[0], I64), instruction.number("offset"), instruction.width

    def targets(waves: Waves) -> list[Target]:
        machine, addresses, rest = waves.machine, read(waves) + offset, waves.active
        found = []
        for space, aperture in (
            (machine.lds, SHARED_APERTURE),
            (machine.scratch, PRIVATE_APERTURE),
        ):
            # Wider than the hardware's window, so that a negative index is blamed on this space.
            inside = rest & (np.abs(addresses - aperture) < 1 << 40)
            if inside.any():
                found.append(Target(space, addresses - aperture, inside, inside, width))
                rest = rest & ~inside
        if rest.any():
            found.append(Target(machine.memory, addresses, rest, rest, width))
        return found

    return targets


def _scratch(instruction: Instruction, operands: Sequence[Operand]) -> Addressing:
    read_vector, read_scalar = map(_reader_or_zero, operands)
    offset, width = np.uint32(instruction.number("offset") % 2**32), instruction.width

    def targets(waves: Waves) -> list[Target]:
        addresses = _per_lane(waves, read_vector(waves) + (read_scalar(waves) + offset))
        return [Target(waves.machine.scratch, addresses, waves.active, waves.active, width)]

    return targets


def _buffer(instruction: Instruction, operands: Sequence[Operand]) -> Addressing:
    """An offset into what a descriptor describes. Past its size, loads give zero and stores vanish.

    The range rule is that of AMD's emulator, which was corrected against gfx950 hardware: the
    scalar offset counts, and each dword must end within the size. The manuals leave it out.
    """
    vector, descriptor, scalar = operands
    indexed, has_offset = "idxen" in instruction.modifiers, "offen" in instruction.modifiers
    read_index = _reader_or_zero(vector)
    read_offset = _reader_or_zero(replace(vector, index=vector.index + indexed))
    read_scalar, width = reader(scalar, U32), instruction.width
    read_head = reader(scalar_register(descriptor.index, 2), I64)
    read_size, read_flags = (reader(scalar_register(descriptor.index + i), U32) for i in (2, 3))
    constant = np.uint32(instruction.number("offset"))

    def targets(waves: Waves) -> list[Target]:
        memory, active, head = waves.machine.memory, waves.active, read_head(waves)
        offsets = _per_lane(waves, (read_offset(waves) if has_offset else _ZERO) + constant)
        if read_flags(waves)[0, 0] & ADD_THREAD_ID:  # how gfx90a reaches scratch
            if head[0, 0] >> 32:
                raise Unsupported("buffer descriptors that add the thread's number")
            addresses = offsets + read_scalar(waves) // LANES
            return [Target(waves.machine.scratch, addresses, active, active, width)]
        offsets += read_scalar(waves)
        base, size = head & (1 << 48) - 1, read_size(waves).astype(I64)
        if (head >> 48).any():
            if not indexed or (head >> 62).any():
                raise Unsupported("swizzled buffers, and strided ones without an index")
            index = read_index(waves)
            addresses = base + offsets + index * (head >> 48)
            return [Target(memory, addresses, active, active & (index < size), width)]
        addresses, whole = base + offsets, offsets <= size - width
        if width <= 4 or not (active & ~whole & (offsets <= size - 4)).any():
            return [Target(memory, addresses, active, active & whole, width)]
        return [
            Target(memory, addresses + 4 * i, active, active & (offsets + 4 * i <= size - 4), 4, i)
            for i in range(width // 4)
        ]

    return targets


_ADDRESSING = {"global": _global, "flat": _flat, "scratch": _scratch, "buffer": _buffer}


@binds(r"(global|flat|scratch|buffer)_(load|store|atomic)_(?!format)\w+")
def _vector_memory(instruction: Instruction) -> Step:
    allow_modifiers(instruction, "offset", "offen", "idxen", "lds", *_CACHE_HINTS)
    family, action, rest = instruction.opcode.split("_", 2)
    if action == "load":
        addressing = _ADDRESSING[family](instruction, instruction.sources)
        bind = _bind_load_to_lds if instruction.loads_to_lds else bind_load
        return bind(instruction, addressing)
    # A buffer atomic returns its result in its data register. The others name one of their own.
    operands = list(instruction.operands if family == "buffer" else instruction.sources)
    data = operands.pop(0 if family == "buffer" else 1)
    addressing = _ADDRESSING[family](instruction, operands)
    if action == "store":
        return bind_store(instruction, addressing, [data])
    name, letter = rest.removesuffix("_x2"), "b"
    if typed := re.fullmatch(r"([su])(min|max)", name):
        name, letter = typed[2], "i" if typed[1] == "s" else "u"
    elif name.endswith(("_f32", "_f64")):
        name, letter = name[:-4], "f"
    expected = replace(data, index=data.index + instruction.width // 4)
    values = [data, expected] if name == "cmpswap" else [data]
    return bind_atomic(instruction, addressing, name, letter, values)


def _bind_load_to_lds(instruction: Instruction, addressing: Addressing) -> Step:
    """Lanes choose where they read from, but land side by side, from the address in M0."""
    if re.search("sbyte|sshort", instruction.opcode):
        raise Unsupported("sign extension on the way to LDS")
    read_m0, width = reader(scalar_register(M0), U32), instruction.stored_bytes
    spacing = instruction.number("offset") + np.arange(LANES) * (4 if width == 4 else 16)

    def step(waves: Waves) -> None:
        machine, targets = waves.machine, addressing(waves)
        located = [target.locate(waves, instruction, READ) for target in targets]
        m0_bits = 18 if machine.program.module.arch == "gfx950" else 16
        addresses = (read_m0(waves) & (1 << m0_bits) - 1) + spacing
        offsets = machine.lds.locate(waves, instruction, addresses, waves.active, width, WRITE)
        if machine.computes(instruction):
            parts = [
                t.space.fetch(found, t.width) for t, found in zip(targets, located, strict=True)
            ]
            machine.lds.store(offsets, width, np.concatenate(parts), np.arange(waves.count))

    return step


@binds(r"s_(buffer_)?load_dword(x\d+)?")
def _scalar_load(instruction: Instruction) -> Step:
    allow_modifiers(instruction, "offset", *_CACHE_HINTS)
    result, base, offset = instruction.operands
    read_base, constant = reader(base, I64), instruction.number("offset")
    read_offset = reader(offset, I64 if offset.kind == "integer" else U32)
    read_size = reader(scalar_register(base.index + 2), U32) if base.count == 4 else None
    columns, dwords = slice(result.index, result.index + result.count), np.arange(result.count)

    def step(waves: Waves) -> None:
        memory, offsets = waves.machine.memory, read_offset(waves).astype(I64) + constant
        addresses = (read_base(waves) + offsets & (1 << 48) - 4) + 4 * dwords  # a lane per dword
        if read_size:
            in_range = offsets + 4 * dwords < read_size(waves)
        else:
            in_range = np.ones(addresses.shape, np.bool_)
        located = memory.locate(waves, instruction, addresses, in_range, 4, READ)
        waves.batch.sgpr[waves.rows, columns] = memory.fetch(located, 4)[0]

    return step
