"""Finds an index that leaves its __shared__ or local array but lands in a neighbouring one.

Machine code no longer says where one array ends and the next begins. So the source is compiled a
second time with LLVM's own bounds checks, and that build is run only to see whether one fires.
"""

import re

from ..instruction import OVERRUN, Instruction
from ..instructions.registry import Step, binds
from ..waves import Waves

FLAGS = ("-O3", "-Xclang", "-fsanitize=local-bounds", "-Xclang", "-fsanitize-trap=local-bounds")


def declares_arrays(source: str) -> bool:
    """Whether the second build could find anything. A wrong yes costs only time."""
    return re.search(r"__shared__|[\w>][ \t]+\w+[ \t]*\[[^\]\n]+\][^\n]*;", source) is not None


def mark_overruns(assembly: str) -> str:
    """The build is run only after the real one met no trap, so any trap that it meets is a check."""
    return re.sub(r"\bs_trap 2\b", OVERRUN, assembly)


@binds(OVERRUN)
def _overrun(instruction: Instruction) -> Step:
    def step(waves: Waves) -> None:
        program = waves.machine.program
        indexed = re.findall(r"(\w+)\s*\[", program.module.source_line(instruction.line))
        pointers = {argument.name for argument in program.arguments}
        names = " or ".join(dict.fromkeys(name for name in indexed if name not in pointers))
        row, lane = divmod(int(waves.active.argmax()), waves.active.shape[1])
        what = (
            f"indexes outside {names or 'an array'}, into whatever LDS or scratch holds beside it"
        )
        advice = "Compare the index with the size that the array was declared with."
        raise waves.machine.fault("out_of_bounds", instruction, waves.ids[row], lane, what, advice)

    return step
