"""Finds an index that leaves its __shared__ or local array but lands in a neighbouring one.

Machine code no longer says where one array ends and the next begins. So the source is compiled a
second time with LLVM's own bounds checks, and that build is run only to see whether one fires.
"""

import re
from collections.abc import Callable, Sequence

from ..instruction import OVERRUN, Instruction
from ..instructions.registry import Step, binds
from ..waves import Waves


def declares_arrays(source: str) -> bool:
    """Whether the second build could find anything. A wrong yes costs only time."""
    return re.search(r"__shared__|[\w>][ \t]+\w+[ \t]*\[[^\]\n]+\][^\n]*;", source) is not None


def guarded_assembly(compile_with: Callable[[Sequence[str]], str]) -> str:
    """The second build, in which each check that fails reaches an OVERRUN."""

    def build(on_failure: str, *more: str) -> str:
        checks = ("-fsanitize=local-bounds", f"-fsanitize-{on_failure}=local-bounds")
        return compile_with(["-O3", *more, *(f"-Xclang={flag}" for flag in checks)])

    # Checks that call a handler compile far sooner than checks that trap. But those calls can be
    # told from the kernel's own only when it has no functions to call.
    assembly = build("recover")
    if assembly.count(",@function") == assembly.count("\t.amdhsa_kernel "):
        return re.sub(r"\bs_swappc_b64 .*", OVERRUN, assembly)
    # This is run only after the real build met no trap, so any trap that it meets is a check.
    return re.sub(r"\bs_trap 2\b", OVERRUN, build("trap", "-fno-unroll-loops"))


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
