"""A kernel's parameter types, as the compiler sees them.

Every device compiles `with_probe(source)`, and hands the output (assembly, code object or cubin)
to `decode`. The C++ half is signature.hpp.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..errors import CompileError
from .base import Source

PROBE_FILE = "gt_signature"  # what messages and line tables call the appended lines
OPAQUE_STRUCTS = "GT_OPAQUE_STRUCTS"  # define it where C++ cannot take a struct apart
MOST_FIELDS = 32


@dataclass(frozen=True)
class Type:
    name: str  # as the compiler spells it
    size: int
    kind: str  # "value", "pointer", "const pointer", "array", "struct" or "void"
    value: str = ""  # of a value: its name without `const`, or an enum's integer type
    element: "Type | None" = None  # of a pointer or an array
    fields: tuple["Type", ...] = ()  # of a struct; none if C++ cannot list them
    offsets: tuple[int, ...] = ()

    def __hash__(self) -> int:  # quicker than hashing every field of every field
        return hash(self.name)

    @property
    def is_pointer(self) -> bool:
        return self.kind.endswith("pointer")


@dataclass(frozen=True)
class Parameter:
    type: Type
    name: str | None = None  # only clang tells


_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|\'\\?.\'', re.DOTALL)
_LANDMARKS = re.compile(r"\bnamespace\s+([\w:]+)\s*\{|[{}]|\b__global__\b([^{};]{0,2000})")


def kernel_names(text: str) -> list[str]:
    """The kernels that the text appears to define. Only a hint: the compiler has the last word."""
    names, scopes = [], []
    for found in _LANDMARKS.finditer(_NOT_CODE.sub(" ", text)):
        if found[0].endswith("{"):
            scopes.append(found[1])
        elif found[0] == "}":
            del scopes[-1:]
        elif name := re.search(r"\b(?!__)(\w+)\s*\(", _without_attributes(found[2])):
            names.append("::".join([*filter(None, scopes), name[1]]))
    return list(dict.fromkeys(names))


def _without_attributes(declaration: str) -> str:
    nested = r"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"
    return re.sub(rf"\[\[.*?\]\]|\b(?:__\w+__|[A-Z_]*BOUNDS\w*)\s*{nested}", " ", declaration)


def kernel_name(source: Source) -> str:
    """The name that was asked for, or that of the only kernel."""
    if source.name is not None:
        return source.name
    names = kernel_names(source.text)
    if not names:
        raise CompileError(
            f"{source.filename} has no __global__ function. "
            "If a header or a macro defines the kernel, give its name with name=."
        )
    if len(names) > 1:
        raise CompileError(
            f"{source.filename} has several kernels: {', '.join(names)}. Choose one with name=."
        )
    return names[0]


@cache
def _probe() -> str:
    overloads = []
    for count in range(1, MOST_FIELDS + 1):
        names = [f"f{i}" for i in range(count)]
        lists = (["{}"] * count, names, [f"decltype({name})" for name in names])
        overloads.append(f"GT_FIELDS({count}, ({'), ('.join(map(','.join, lists))}))")
    text = Path(__file__).with_suffix(".hpp").read_text(encoding="utf-8")
    text = text.replace("GT_FIELDS_OF_EACH_COUNT", "\n".join(overloads))
    return text.replace("GT_MOST_FIELDS", str(MOST_FIELDS))


def with_probe(source: Source, entry: str | None = None) -> str:
    """The text to compile. The learner's lines keep their numbers and their file's name.

    `entry` names a variable that is to hold the kernel's address.
    """
    name = kernel_name(source)
    return (
        f'#line 1 "{source.filename}"\n{source.text}\n\n#line 1 "{PROBE_FILE}"\n'
        f"using gt_kernel = decltype(&{name});\n{_probe()}\n"
        "__device__ gt_probe::Table<gt_kernel> gt_signature = gt_probe::signature<gt_kernel>();\n"
        + (f"__device__ gt_kernel {entry} = &{name};\n" if entry else "")
    )


def decode(code: bytes) -> tuple[Parameter, ...]:
    """Read the probe's table out of the compiler's output."""
    table = re.search(rb"GT_SIGNATURE\|(\d+\|[ -~]*?)GT_END\|", code)
    if table is None:
        raise CompileError("The compiler's output does not describe the kernel's parameters.")
    words = iter(table[1].decode("ascii").split("|"))
    return tuple(Parameter(each) for each in _read_types(words))


def _read_types(words: Iterator[str]) -> tuple[Type, ...]:
    return tuple(_read_type(words) for _ in range(int(next(words))))


def _read_type(words: Iterator[str]) -> Type:
    head = _type_name(next(words)), int(next(words))
    match kind := next(words):
        case "value":
            return Type(*head, kind, value=_type_name(next(words)))
        case "struct":
            fields = _read_types(words)
            return Type(*head, kind, fields=fields, offsets=tuple(int(next(words)) for _ in fields))
        case "void":
            return Type(*head, kind)
    return Type(*head, kind, element=_read_type(words))


def _type_name(pretty_function: str) -> str:
    """From "const char *name() [T = const float *]", or NVRTC's "[with T = ...]"."""
    return pretty_function.partition("T = ")[2].removesuffix("]")
