"""Reads the assembly that `clang -S -gline-tables-only` prints."""

import codecs
import re
from pathlib import PureWindowsPath
from typing import Any

import yaml

from ..errors import Error
from .instruction import FUNCTION_END, Instruction
from .occupancy import Resources, round_up
from .program import Argument, Module, Program, Variable
from .syntax import parse_instruction

MAX_VARIABLE_BYTES = 1 << 30

_LABEL = re.compile(r'("[^"]+"|[\w.$]+):(?:\s|$)')
_LOCATION = re.compile(r"(?:; |@\[ )(.+?):(\d+)(?::\d+)?(?= @\[| \]|$)")
_HIP_DETAIL = re.compile(r"hip[\\/]+detail[\\/]")  # as good as built in, so messages leave it out
_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
_INTEGER_BYTES = {".byte": 1, ".short": 2, ".long": 4, ".quad": 8}


def parse(text: str, main_file: str = "kernel.hip", source_text: str = "") -> Module:
    """`main_file` is the learner's file: instructions are given their line in it."""
    body, _, metadata = text.partition("\t.amdgpu_metadata")
    reader = _Reader(Module(source_text.split("\n")), main_file)
    place = ""
    try:
        for place in body.split("\n"):
            reader.read(place.strip())
        reader.end_function()
        place = "its metadata"
        for kernel in _kernel_metadata(metadata):
            reader.add_kernel(kernel)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, yaml.YAMLError) as e:
        raise Error(f"The simulator cannot read this assembly, at {place.strip()!r}: {e}") from e
    return reader.module


def _kernel_metadata(text: str) -> list[dict[str, Any]]:
    document = text.partition("\t.end_amdgpu_metadata")[0]
    # The base loader keeps every value as text: a kernel may well be called `on` or `null`.
    return list(yaml.load(document, yaml.CBaseLoader)["amdhsa.kernels"])


def _base_name(path: str) -> str:
    return PureWindowsPath(path).name  # splits at both kinds of slash


class _Reader:
    def __init__(self, module: Module, main_file: str) -> None:
        self.module = module
        self.main_file = _base_name(main_file)
        self.section = ".text"
        self.variable: Variable | None = None
        self.descriptors: dict[str, dict[str, int]] = {}
        self.descriptor: dict[str, int] = {}
        self.line: int | None = None
        self.origin = ""
        self.locations: dict[str, tuple[int | None, str]] = {}
        self.local_labels: dict[str, int] = {}  # how often inline assembly has defined "1:"
        self.register_indexing = ""

    def read(self, line: str) -> None:
        if not line or line[0] == ";":
            return
        if label := _LABEL.match(line):
            self.define(label[1].strip('"'))
            self.read(line[label.end() :].strip())
        elif line[0] == ".":
            self.directive(*[*line.split(None, 1), ""][:2])
        elif self.section.startswith(".text"):
            self.instruction(line)

    def define(self, name: str) -> None:
        if self.section.startswith(".text"):
            if name.isdigit():
                self.local_labels[name] = self.local_labels.get(name, 0) + 1
                name = f".Llocal{name}_{self.local_labels[name]}"
            self.module.labels[name] = len(self.module.instructions)
            if name.startswith(".Lfunc_end"):
                self.end_function()
        elif self.section.startswith((".rodata", ".data", ".bss")):
            writable = not self.section.startswith((".rodata", ".data.rel.ro"))
            self.variable = self.module.variables[name] = Variable(writable=writable)

    def end_function(self) -> None:
        self.instruction(FUNCTION_END)
        self.line, self.origin = None, ""

    def instruction(self, line: str) -> None:
        text = " ".join(line.partition(";")[0].partition("//")[0].split())
        if not text:
            return
        if local := re.fullmatch(r"(s_c?branch\w*) (\d+)([bf])", text):
            count = self.local_labels.get(local[2], 0) + (local[3] == "f")
            text = f"{local[1]} .Llocal{local[2]}_{count}"
        instructions = self.module.instructions
        parts = parse_instruction(text)
        instructions.append(Instruction(len(instructions), text, *parts, self.line, self.origin))
        if parts[0].startswith(("s_set_gpr_idx_on", "s_set_gpr_idx_off")):
            self.register_indexing = text.partition(", ")[2]
        elif self.register_indexing and parts[0].startswith("v_"):
            parts[2]["gpr_idx"] = self.register_indexing  # see instructions/vector/lanes.py

    def directive(self, name: str, rest: str) -> None:
        if name == ".loc":
            self.locate(rest[rest.find(";") :])
        elif name in (".section", ".text", ".data", ".bss"):
            self.section = rest.split(",")[0].strip('" ') if name == ".section" else name
            self.variable = None
        elif name == ".amdgcn_target":
            self.module.arch = re.findall(r"gfx\w+", rest)[0]
        elif name == ".amdhsa_kernel":
            self.descriptor = self.descriptors[rest.strip('"')] = {}
        elif name.startswith(".amdhsa_"):
            # An expression depends on callees. We only ask whether such a setting is on.
            self.descriptor[name.removeprefix(".amdhsa_")] = int(rest) if rest.isdigit() else 1
        elif name in (".comm", ".lcomm"):
            symbol, size = rest.split(",")[:2]
            self.module.variables[symbol] = Variable(_zeros(size), writable=True)
        elif self.variable is not None:
            _append_data(self.variable, name, rest)
        elif self.section.startswith(".text") and name in (*_INTEGER_BYTES, ".rept", ".macro"):
            self.instruction(f"{name} {rest}")  # from inline assembly: refused if it is reached

    def locate(self, comment: str) -> None:
        """Clang's comment lists the inlined calls, innermost first: "; a.h:4:5 @[ b.hip:9:7 ]"."""
        if comment not in self.locations:
            calls = _LOCATION.findall(comment)
            chain = [
                (_base_name(file), int(n)) for file, n in calls if not _HIP_DETAIL.search(file)
            ]
            own = [n for file, n in chain if file == self.main_file and n]
            foreign = [f"{file}:{n}" for file, n in chain if file != self.main_file and n]
            self.locations[comment] = (own[0] if own else None, foreign[0] if foreign else "")
        line, self.origin = self.locations[comment]
        self.line = line or self.line  # line 0 is code that the compiler merged or made up

    def add_kernel(self, entry: dict[str, Any]) -> None:
        def number(key: str) -> int:
            return int(entry.get(f".{key}", 0))

        symbol = entry[".name"]
        arguments = [
            Argument(
                a.get(".name", "").split(".")[0],
                int(a[".offset"]),
                int(a[".size"]),
                a[".value_kind"],
            )
            for a in entry.get(".args", ())
        ]
        agprs = number("agpr_count")
        if symbol not in self.module.labels:
            raise ValueError(f"there is no code for {symbol}")
        self.module.kernels[symbol] = Program(
            self.module,
            symbol,
            Resources(
                vgprs=number("vgpr_count") - agprs,
                agprs=agprs,
                sgprs=number("sgpr_count"),
                lds_bytes=number("group_segment_fixed_size"),
                scratch_bytes=number("private_segment_fixed_size"),
                spills=number("vgpr_spill_count"),
                max_threads=number("max_flat_workgroup_size"),
            ),
            tuple(a for a in arguments if not a.kind.startswith("hidden")),
            tuple(a for a in arguments if a.kind.startswith("hidden")),
            round_up(number("kernarg_segment_size"), 64),  # scalar loads may read on to here
            self.descriptors[symbol],
            entry.get(".uses_dynamic_stack") == "true",
        )


def _zeros(size: str) -> bytearray:
    if int(size, 0) > MAX_VARIABLE_BYTES:
        raise ValueError(f"a variable may have at most {MAX_VARIABLE_BYTES:,} bytes")
    return bytearray(int(size, 0))


def _append_data(variable: Variable, directive: str, rest: str) -> None:
    value = rest.partition(";")[0].strip()
    if size := _INTEGER_BYTES.get(directive):
        if not re.fullmatch(r"-?\d\w*", value):
            symbol, _, addend = value.partition("+")
            variable.addresses[len(variable.data)] = (symbol, int(addend or 0))
            value = "0"
        variable.data += (int(value, 0) % (1 << 8 * size)).to_bytes(size, "little")
    elif directive in (".zero", ".space"):
        count, _, fill = value.partition(",")
        variable.data += _zeros(count).replace(b"\0", bytes([int(fill or 0)]))
    elif directive in (".ascii", ".asciz"):
        escaped = _STRING.findall(rest)[0]
        variable.data += codecs.decode(escaped, "unicode_escape").encode("latin-1")
        variable.data += b"\0" * (directive == ".asciz")
