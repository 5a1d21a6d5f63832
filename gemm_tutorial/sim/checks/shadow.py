"""What the two race checks share. Each remembers who last touched every granule of memory."""

from collections.abc import Callable

from ..instruction import Instruction
from ..memory.space import ATOMIC, READ
from ..program import Program

PAST_TENSE = ("read", "wrote", "atomically updated")


class RunAgain(Exception):
    """A check was keeping too little to be exact. It has noted what to keep: start over."""


def hazard_name(earlier_kind: int, later_kind: int) -> str:
    later, earlier = ("read" if kind == READ else "write" for kind in (later_kind, earlier_kind))
    return f"{later} after {earlier}"


def granule_bits(program: Program, key: str, stores_there: Callable[[Instruction], bool]) -> int:
    """Log2 of the largest granule that every store covers whole, as far as is known.

    Two accesses to one granule, one of them a store, then always share a byte.
    """
    if key not in program.memo:
        program.memo[key] = 4
        for instruction in filter(stores_there, program.instructions):
            shrink_granule(program, key, instruction.stored_bytes)
    return int(program.memo[key])


def shrink_granule(program: Program, key: str, alignment: int) -> None:
    if alignment:
        program.memo[key] = min(program.memo[key], (alignment & -alignment).bit_length() - 1)


def effective_kind(program: Program, instruction: Instruction, kind: int) -> int:
    """ATOMIC also for a load or a store that is meant to meet atomics."""
    if "meet atomics" not in program.memo:
        program.memo["meet atomics"] = _meant_to_meet_atomics(program)
    return ATOMIC if instruction.index in program.memo["meet atomics"] else kind


def _meant_to_meet_atomics(program: Program) -> set[int]:
    # Volatile and atomic loads and stores are plain instructions with cache-coherence bits.
    found = {
        i.index
        for i in program.instructions
        if i.unit == "vmem" and not i.loads_to_lds and {"sc0", "sc1", "glc"} & set(i.modifiers)
    }
    # A compare-and-swap loop opens with a plain load, whose value is only a first guess.
    guesses: dict[str, int] = {}
    for instruction in program.instructions:
        unit = "lds" if instruction.unit == "lds" else "global"
        if "cmpswap" in instruction.opcode or "cmpst" in instruction.opcode:
            found.add(guesses.pop(unit, instruction.index))
        elif instruction.unit == "barrier":
            guesses.clear()
        elif instruction.unit in ("lds", "vmem", "smem") and not instruction.stored_bytes:
            guesses[unit] = instruction.index
    return found
