"""The timing model: a trace of a few workgroups, replayed through a model of the chip.

    code      what each instruction asks of a CU
    sample    the path of each wave, and the cost of its addresses (with caches)
    survey    which workgroups to watch, and which CU is the busiest (with dispatch)
    cu        that CU, instruction by instruction (with queues)
    model     its share of the memory system, and the clock (with power)
    explain   where the time went

It sees the instructions, the launch and the chip's table, and never a kernel's name.
"""

from typing import TYPE_CHECKING

from .result import Timing

if TYPE_CHECKING:
    from ..chips import Chip
    from ..launch import Launch
    from ..program import Program


def predict(program: "Program", launch: "Launch", chip: "Chip") -> Timing:
    """How long this launch would take, from cold caches, on a chip at its power limit."""
    from .constants import ERROR  # these load Numba, which importing Timing must not
    from .explain import explain
    from .model import solve
    from .survey import survey

    surveyed = survey(program, launch, chip)
    solution = solve(surveyed, launch, chip)
    why = explain(surveyed, solution, program, chip)
    return Timing(solution.seconds, True, chip.name, ERROR, why)
