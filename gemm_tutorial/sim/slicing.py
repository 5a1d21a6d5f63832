"""Which instructions decide addresses and branches.

Timing needs only those. Leaving out the arithmetic on the data makes a trace several times
quicker, and means that the data need not exist.
"""

from .instruction import EXEC_BITS, SCALAR_BITS, Instruction, register_bits
from .program import Program


def steering_instructions(program: Program, addresses: bool) -> frozenset[int]:
    """Those that branches depend on and, if asked, those that addresses do."""
    key = "steering with addresses" if addresses else "steering"
    if key not in program.memo:
        program.memo[key] = _slice(program, addresses)
    steering: frozenset[int] = program.memo[key]
    return steering


def _space(instruction: Instruction) -> str:
    """Where a memory instruction keeps values that the kernel may read back, if anywhere."""
    if instruction.unit == "lds" and "permute" not in instruction.opcode:
        return "lds"
    names_scratch = instruction.opcode.startswith("buffer") and "s[0:3]" in instruction.text
    return "scratch" if instruction.opcode.startswith("scratch") or names_scratch else ""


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
    read_back: set[str] = set()
    changed = True
    while changed:
        changed = False
        for block in blocks:
            wanted = 0
            for successor in block.successors:
                wanted |= wanted_at[successor]
            # Where EXEC is about to widen, a write reaches only some lanes: earlier ones live on.
            partial = block.end in program.blocks and _widens_soon(program, block.end)
            for instruction in reversed(block.instructions):
                unit, writes = instruction.unit, instruction.writes
                memory = unit in ("lds", "vmem")
                space = "lds" if instruction.loads_to_lds else _space(instruction) if memory else ""
                matters = unit != "mfma" and bool(writes & wanted)
                if space and matters and space not in read_back:
                    read_back.add(space)
                    changed = True
                matters |= space in read_back and bool(instruction.stored_bytes)
                matters |= unit == "branch"
                if unit == "branch":
                    partial = False  # a region that holds a branch has one that skips it, too
                elif writes & EXEC_BITS and "and_saveexec" not in instruction.opcode:
                    partial = True
                wanted &= ~(writes & SCALAR_BITS if partial else writes)
                if matters:
                    needed.add(instruction.index)
                    wanted |= instruction.reads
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
