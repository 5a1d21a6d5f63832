"""Turns a log of clang, hiprtc or NVRTC into an error about the learner's own line."""

import re

from ..errors import CompileError
from ..sim.chips import CHIPS, chip_for_arch
from .base import Source
from .signature import PROBE_FILE, kernel_name, kernel_names

MOST_LOG_LINES = 40

# "file:12:5: error: ..." from clang and hiprtc, "file(12): error: ..." from NVRTC.
_ERROR = re.compile(
    r"^(?:(.+?)(?::(\d+):\d+|\((\d+)\)): )?(?:fatal |catastrophic )?error\b[^:\n]*: (.*)", re.M
)

# The compiler's names for groups of instructions, and the simulated chips that have them.
_FEATURES = {
    "mai-insts": ("gfx90a", "gfx942", "gfx950"),
    "gfx90a-insts": ("gfx90a", "gfx942", "gfx950"),
    "vmem-to-lds-load-insts": ("gfx90a", "gfx942", "gfx950"),
    "gfx940-insts": ("gfx942", "gfx950"),
    "fp8-insts": ("gfx942", "gfx950"),
    "fp8-conversion-insts": ("gfx942", "gfx950"),
    "xf32-insts": ("gfx942",),
    **dict.fromkeys(
        ("gfx950-insts", "permlane16-swap", "permlane32-swap", "fp8-cvt-scale-insts"), ("gfx950",)
    ),
}


class WrongTarget(CompileError):
    """The kernel uses an instruction that this target lacks, and that `device` has."""

    device = ""


class OpaqueStruct(CompileError):
    """The source is fine, but C++ cannot list the fields of one of its structs."""


def compile_error(log: str, source: Source, target: str) -> CompileError:
    errors = list(_ERROR.finditer(log))
    if not errors:
        return CompileError(f"The compiler failed on {source.filename}:\n{_shorten(log)}")
    first = errors[0]
    story = log[first.start() : errors[1].start() if errors[1:] else None]
    line = _own_line(story, log[: first.start()], source.filename)
    problem = first[4]
    if first[1] == PROBE_FILE:
        if (first[2] or first[3]) == "1":
            return _bad_name(source, problem)
        return OpaqueStruct(f"Cannot read the parameters of {kernel_name(source)}: {problem}")

    where = source.filename
    quoted = ""
    if line is not None:
        where += f", line {line}"
        quoted = "".join(
            f"\n    {text.strip()}" for text in source.text.split("\n")[line - 1 : line]
        )
    if wrong_target := _wrong_target(problem, target):
        sentence, device = wrong_target
        error = WrongTarget(f"{where}: {sentence}{quoted}", line)
        error.device = device
        return error
    if re.fullmatch(r"""'\w+' file not found|.*open source file "\w+".*""", problem):
        quoted += "\nOnly device code is compiled: leave out host headers, and launch from Python."
    end = next((each.start() for each in errors if each[1] == PROBE_FILE), None)
    return CompileError(f"{where}: {problem}{quoted}\n\n{_shorten(log[first.start() : end])}", line)


def _own_line(story: str, before: str, filename: str) -> int | None:
    """The error's line; for one in a header, the line that instantiated or included it."""
    place = rf"(?<![\w/\\.-]){re.escape(filename)}[:(](\d+)"
    nvrtc_instantiation = rf"at line (\d+) of {re.escape(filename)}"
    lines = re.findall(place, story) or re.findall(nvrtc_instantiation, story)
    lines = lines or re.findall(f"included from {place}", before)[-1:]
    return int(lines[0]) if lines else None


def _bad_name(source: Source, problem: str) -> CompileError:
    name, names = kernel_name(source), kernel_names(source.text)
    if name.partition("<")[0].strip() in names or not names:
        return CompileError(
            f"Cannot use {name} as a kernel: {problem}. "
            'A template needs all of its arguments, as in name="gemm<128, 64>".'
        )
    return CompileError(
        f"{source.filename} has no kernel called {name}. Its kernels are: {', '.join(names)}."
    )


def _wrong_target(problem: str, target: str) -> tuple[str, str] | None:
    """One sentence that says where the instruction exists, and the simulated device to use."""
    archs: tuple[str, ...] = ()
    if found := re.search(r"'(\w+)' needs target feature ([\w-]+)", problem):
        archs = _FEATURES.get(found[2], ())
    elif target.startswith("sm_") and (found := re.search(r'"(__builtin_amdgcn_\w+)"', problem)):
        archs = _FEATURES["mai-insts"]
    if not found or not archs:
        return None
    chip = next(chip for chip in CHIPS.values() if chip.arch in archs)
    device = f"sim:{chip.name.lower()}"
    owners = [f"{arch} ({owner.name})" for arch in archs if (owner := chip_for_arch(arch))]
    sentence = f"{found[1]} exists on {', '.join(owners)} but not on {target.split(':')[0]}"
    return f'{sentence}, so use device="{device}".', device


def _shorten(log: str) -> str:
    lines = [line[:300] for line in log.strip().splitlines()]
    return "\n".join(lines[:MOST_LOG_LINES] + ["..."] * (len(lines) > MOST_LOG_LINES))
