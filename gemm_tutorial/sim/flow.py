"""Basic blocks, and the order to run them in so that waves which part soon meet again."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .instruction import Instruction

if TYPE_CHECKING:
    from .program import Module


@dataclass(eq=False)
class Block:
    """Instructions that always run together. A branch or a barrier can only be the last."""

    instructions: list[Instruction]
    successors: tuple[int, ...]  # within the function: a call is followed by its return point
    rank: int = 0  # lower than that of every block it leads to, loops apart

    @property
    def start(self) -> int:
        return self.instructions[0].index

    @property
    def end(self) -> int:
        return self.instructions[-1].index + 1


def symbol_name(text: str) -> str:
    """The symbol in "table@rel32@lo+4" or "(.LBB0_3-.Lpost_getpc0)>>32"."""
    return re.split(r"[@+\-)]", text.lstrip("("))[0]


def _labels_named(module: Module, instructions: list[Instruction]) -> list[int]:
    names = [symbol_name(o.text) for i in instructions for o in i.operands if o.kind == "symbol"]
    return [module.labels[name] for name in names if name in module.labels]


def _block_at(module: Module, start: int, starts: set[int]) -> Block:
    end = start + 1
    while module.instructions[end - 1].unit not in ("branch", "barrier") and end not in starts:
        end += 1
    instructions = module.instructions[start:end]
    last = instructions[-1]
    successors = []
    if last.unit != "branch" or last.opcode.startswith(("s_cbranch", "s_swappc")):
        successors.append(end)
    if last.opcode.startswith(("s_branch", "s_cbranch")):
        successors += _labels_named(module, [last])
    elif last.opcode.startswith("s_setpc"):  # a return, a tail call, or a jump too far to encode
        successors += _labels_named(module, instructions[-4:])
    return Block(instructions, tuple(successors))


def find_blocks(module: Module, entry: int) -> dict[int, Block]:
    """Every block that can be reached, ranked in reverse postorder, callees before callers."""
    in_tables = [name for v in module.variables.values() for name, _ in v.addresses.values()]
    roots = [entry, *(module.labels[name] for name in in_tables if name in module.labels)]
    starts = {*roots, *_labels_named(module, module.instructions)}
    starts |= {module.labels[symbol] for symbol in module.kernels}
    blocks: dict[int, Block] = {}
    finished = 0
    for root in roots:  # grows as calls are found
        stack: list[int | Block] = [root]
        while stack:
            top = stack.pop()
            if isinstance(top, Block):
                finished += 1
                top.rank = -finished
            elif top not in blocks:
                block = blocks[top] = _block_at(module, top, starts)
                # Visiting the later successor first ranks a loop's exit after its body.
                stack += [block, *sorted(block.successors)]
                roots += _labels_named(module, block.instructions)
    return blocks
