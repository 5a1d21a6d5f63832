"""Where instructions get their meanings.

A binder is called once for each instruction of a program. It does all the decoding and returns a
step: a function that then runs that instruction, any number of times, on any set of waves.
"""

import re
from collections.abc import Callable

from ..instruction import Instruction
from ..waves import Waves

Step = Callable[[Waves], None]
Binder = Callable[[Instruction], Step]

BY_OPCODE: dict[str, Binder] = {}
_BY_PATTERN: list[tuple[re.Pattern[str], Binder]] = []


class Unsupported(Exception):
    """Raised by a binder or a step that would otherwise have to guess. Says what it lacks."""


def binds(pattern: str) -> Callable[[Binder], Binder]:
    """Register a binder for every opcode that the regular expression matches whole."""

    def register(binder: Binder) -> Binder:
        _BY_PATTERN.append((re.compile(pattern), binder))
        return binder

    return register


def find_binder(opcode: str) -> Binder:
    if opcode not in BY_OPCODE:
        for pattern, binder in _BY_PATTERN:
            if pattern.fullmatch(opcode):
                BY_OPCODE[opcode] = binder
                break
        else:
            raise Unsupported(f"the instruction {opcode}")
    return BY_OPCODE[opcode]


def allow_modifiers(instruction: Instruction, *known: str) -> None:
    """A modifier that a binder does not implement must be refused, never ignored."""
    for modifier in instruction.modifiers:
        if modifier not in known:
            raise Unsupported(f"the modifier {modifier} on {instruction.opcode}")
