"""A simulated Instinct GPU: clang compiles, and gemm_tutorial.sim runs the assembly."""

import re
import weakref
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from ..errors import CompileError
from ..sim.chips import CHIPS
from ..sim.launch import Launch
from ..sim.occupancy import occupancy
from ..sim.report import LaunchReport
from ..sim.timing.result import Timing
from . import clang, signature
from .base import Binary, Source

if TYPE_CHECKING:
    from ..sim.program import Module, Program

_programs: "dict[int, Program]" = {}  # by the id of a living Binary


class SimulatedDevice:
    predicted = True
    notes: tuple[str, ...] = ()

    def __init__(self, chip: str) -> None:
        self.name = f"sim:{chip}"
        self.chip = CHIPS[chip]
        self.model = self.chip.name
        self.target = self.chip.arch
        self.compute_units = self.chip.compute_units
        self.lds_bytes = self.chip.lds_bytes

    def __repr__(self) -> str:
        return f"<{self.name}: a simulated {self.model} ({self.target})>"

    def peak_tflops(self, dtype: str) -> float | None:
        return self.chip.peak_tflops(dtype) if self.chip.mfma_shapes(dtype) else None

    def compile(self, source: Source) -> Binary:
        name = signature.kernel_name(source)
        assembly = clang.assembly(source, self.target)
        entry = re.search(rf'^{clang.ENTRY}:.*\s+\.quad\s+"?([^\s"]+)', assembly, re.MULTILINE)
        symbol, code = entry[1] if entry else "", assembly.encode()
        program = _parse(code, source.filename, source.text).kernels.get(symbol)
        if program is None:
            raise CompileError(f"{name} is not a __global__ function with a body.")
        parameters = tuple(
            signature.Parameter(parameter.type, _own_name(argument.name))
            for parameter, argument in zip(signature.decode(code), program.arguments, strict=True)
        )
        return Binary(source, name, symbol, self.target, code, parameters, program.resources)

    def workgroups_per_cu(self, binary: Binary, threads: int, shared_bytes: int) -> int:
        return occupancy(self.chip, binary.resources, threads, shared_bytes).workgroups_per_cu

    def run(self, binary: Binary, launch: Launch) -> LaunchReport:
        from ..sim.run import run

        program = program_of(binary)
        return run(program, launch, self.chip, binary.name, _guarded_build(binary, program))

    def time(self, binary: Binary, launch: Launch) -> Timing:
        from ..sim.timing import predict

        return predict(program_of(binary), launch, self.chip)

    def time_vendor(self, m: int, n: int, k: int, dtype: str, layout: str) -> None:
        return None


def program_of(binary: Binary) -> "Program":
    """Parsed once. Each binary has a copy of its own only if it has variables that can change."""
    if id(binary) not in _programs:
        text = binary.code, binary.source.filename, binary.source.text
        module = _parse(*text)
        if any(
            v.writable and not name.startswith(("gt_", "__hip_cuid"))
            for name, v in module.variables.items()
        ):
            module = _parse.__wrapped__(*text)
        _programs[id(binary)] = module.kernels[binary.symbol]
        weakref.finalize(binary, _programs.pop, id(binary))
    return _programs[id(binary)]


def _guarded_build(binary: Binary, program: "Program") -> "Program | None":
    from ..sim.checks import arrays

    source = binary.source
    if "guarded" not in program.memo and arrays.declares_arrays(source.text):
        try:
            assembly = arrays.guarded_assembly(partial(clang.assembly, source, binary.target))
        except CompileError:  # its checks can take more registers than inline assembly leaves
            program.memo["guarded"] = None
        else:
            module = _parse.__wrapped__(assembly.encode(), source.filename, source.text)
            module.variables |= {n: v for n, v in program.module.variables.items() if v.writable}
            program.memo["guarded"] = module.kernels.get(binary.symbol)
    return program.memo.get("guarded")


@lru_cache(maxsize=16)
def _parse(code: bytes, filename: str, text: str) -> "Module":
    from ..sim.assembly import parse

    return parse(code.decode(), main_file=filename, source_text=text)


def _own_name(name: str | None) -> str | None:
    """clang calls a pointer parameter "A.coerce", and an unnamed one ".coerce"."""
    return (name or "").partition(".")[0] or None
