"""A parsed module, and the program of each kernel in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .flow import Block, find_blocks
from .instruction import Instruction
from .occupancy import Resources


@dataclass(frozen=True)
class Argument:
    name: str  # empty if the compiler gave none
    offset: int  # in the kernel's argument segment
    size: int
    kind: str  # "global_buffer", "by_value", "hidden_block_count_x"...


@dataclass
class Variable:
    """A __device__ or __constant__ variable, or a table that the compiler made."""

    data: bytearray = field(default_factory=bytearray)  # kept from launch to launch, as on a GPU
    addresses: dict[int, tuple[str, int]] = field(default_factory=dict)  # at: (symbol, addend)
    writable: bool = False


@dataclass(eq=False)
class Module:
    source_lines: Sequence[str]
    arch: str = ""
    instructions: list[Instruction] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    variables: dict[str, Variable] = field(default_factory=dict)
    kernels: dict[str, "Program"] = field(default_factory=dict)

    def source_line(self, line: int | None) -> str:
        return self.source_lines[line - 1] if line and line <= len(self.source_lines) else ""


@dataclass(eq=False)
class Program:
    module: Module
    symbol: str
    resources: Resources
    arguments: tuple[Argument, ...]  # those that the source declares
    hidden_arguments: tuple[Argument, ...]  # those that the runtime adds, such as the grid's size
    argument_bytes: int
    descriptor: dict[str, int]  # the .amdhsa_ settings, which say how registers start out
    dynamic_stack: bool
    # What one launch worked out and the next can use, by the name of the part that did.
    memo: dict[str, Any] = field(default_factory=dict)

    @property
    def entry(self) -> int:
        return self.module.labels[self.symbol]

    @cached_property
    def blocks(self) -> dict[int, Block]:
        """By first instruction: the kernel's blocks and those of every function it may call."""
        return find_blocks(self.module, self.entry)

    @cached_property
    def instructions(self) -> list[Instruction]:
        return [i for start in sorted(self.blocks) for i in self.blocks[start].instructions]

    @cached_property
    def memory_instructions(self) -> list[Instruction]:
        """Those that can reach global memory."""
        return [i for i in self.instructions if i.unit in ("vmem", "smem")]
