"""Which instructions decide addresses and branches.

Timing needs only those. Leaving out the arithmetic on the data makes a trace several times
quicker, and means that the data need not exist.
"""

import re

from .instruction import EXEC_BITS, SCALAR_BITS, Instruction, register_bits
from .program import Program

_FIRST_SLOT_BIT = 1024  # past every register's
_READS_OTHER_LANES = re.compile("lane|_dpp|permute|swizzle")
_FIXED_ADDRESS = re.compile(r"scratch_\w+ (off, \S+|\S+ off,) off\b|buffer_.* off, \S+, 0\b")


def steering_instructions(program: Program, addresses: bool) -> frozenset[int]:
    """Those that branches depend on and, if asked, those that addresses do."""
    key = "steering with addresses" if addresses else "steering"
    if key not in program.memo:
        program.memo[key] = _slice(program, addresses)
    steering: frozenset[int] = program.memo[key]
    return steering


def _scratch_descriptors(program: Program) -> tuple[str, ...]:
    """gfx90a reaches scratch through a buffer, which arrives in s[0:3] and may be moved."""
    if not program.resources.scratch_bytes:
        return ()
    texts = "\n".join(instruction.text for instruction in program.instructions)
    moves = re.findall(r"s_mov_b64 s\[(\d+):\d+\], s\[0:1\]", texts)
    return tuple(f"s[{first}:{first + 3}]" for first in (0, *map(int, moves)))


def _space(instruction: Instruction, descriptors: tuple[str, ...]) -> str:
    """Where a memory instruction keeps values that the kernel may read back, if anywhere."""
    if instruction.loads_to_lds or (
        instruction.unit == "lds" and "permute" not in instruction.opcode
    ):
        return "lds"
    names_scratch = instruction.opcode.startswith("buffer") and any(
        descriptor in instruction.text for descriptor in descriptors
    )
    return "scratch" if instruction.opcode.startswith("scratch") or names_scratch else ""


def _slot_bits(instruction: Instruction) -> int:
    """The dwords of scratch that it reaches, if their address is a constant, as a spill's is.

    They are followed like registers. Otherwise one spilled address would make all the data matter.
    """
    offset, width = instruction.number("offset"), instruction.width
    if offset < 0 or (offset | width) % 4 or not _FIXED_ADDRESS.match(instruction.text):
        return 0
    return (1 << width // 4) - 1 << _FIRST_SLOT_BIT + offset // 4


def _address_bits(instruction: Instruction) -> int:
    """What a memory instruction reads even when its data does not matter."""
    sources = list(instruction.sources)
    if instruction.stored_bytes and not instruction.loads_to_lds and sources:
        if instruction.unit == "lds":
            del sources[1:]
        else:
            del sources[0 if instruction.opcode.startswith("buffer") else 1]
    return register_bits(*sources) | instruction.reads & SCALAR_BITS


def _slice(program: Program, addresses: bool) -> frozenset[int]:
    """Walk backwards from every address and branch until nothing more is found."""
    if any(
        i.opcode.startswith(("s_set_gpr_idx", "s_movrel", "s_swappc")) for i in program.instructions
    ):
        # Indexed registers and calls hide who reads what.
        return frozenset(
            i.index for i in program.instructions if i.unit != "mfma" and i.opcode != "s_trap"
        )
    blocks = sorted(program.blocks.values(), key=lambda block: -block.rank)
    wanted_at = dict.fromkeys(program.blocks, 0)  # the registers that matter there
    needed: set[int] = set()
    read_back: set[tuple[str, bool]] = set()  # whose stores matter: a space, and if to fixed slots
    descriptors = _scratch_descriptors(program)
    changed = True
    while changed:
        changed = False
        for block in blocks:
            wanted = 0
            for successor in block.successors:
                wanted |= wanted_at[successor]
            # What is wanted in lanes that are off for now. No write reaches those, so it lives on.
            widens = block.end in program.blocks and _widens_soon(program, block.end)
            beyond = wanted if widens else 0
            for instruction in reversed(block.instructions):
                unit, writes = instruction.unit, instruction.writes
                memory = unit in ("lds", "vmem")
                space = _space(instruction, descriptors) if memory else ""
                slots = _slot_bits(instruction) if space == "scratch" else 0
                stores = memory and bool(instruction.stored_bytes)
                writes |= slots if stores else 0
                matters = unit != "mfma" and bool(writes & wanted)
                # An access with a computed address may meet any other in its space.
                met = {(space, False), (space, not slots)}
                if space and matters and not met <= read_back:
                    read_back |= met
                    changed = True
                matters |= stores and (space, bool(slots)) in read_back
                matters |= unit == "branch"
                if unit == "branch":
                    beyond = 0  # a region that holds a branch has one that skips it, too
                elif writes & EXEC_BITS and "and_saveexec" not in instruction.opcode:
                    beyond |= wanted
                wanted &= ~writes | beyond & ~SCALAR_BITS
                if matters:
                    needed.add(instruction.index)
                    wanted |= instruction.reads | (0 if stores else slots)
                    if beyond and _READS_OTHER_LANES.search(instruction.mnemonic):
                        beyond |= instruction.reads
                elif memory and addresses:
                    wanted |= _address_bits(instruction)
            if wanted | wanted_at[block.start] != wanted_at[block.start]:
                wanted_at[block.start] |= wanted
                changed = True
    return frozenset(needed)


def _widens_soon(program: Program, start: int) -> bool:
    """Whether EXEC may widen between here and the next branch."""
    instructions = program.module.instructions
    while instructions[start].unit != "branch":
        if instructions[start].writes & EXEC_BITS:
            return "and_saveexec" not in instructions[start].opcode
        start += 1
    return False
