"""One line of assembly: its mnemonic, operands and modifiers."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

# The special scalar registers sit in the same file as s0 to s101, at the hardware's own numbers.
# SCC is a single bit with no such number, so it goes after them.
VCC, M0, EXEC, SCC = 106, 124, 126, 128
SCALAR_REGISTERS = 130
FIRST_AGPR = 256  # a0 follows v255 in one array
VECTOR_REGISTERS = 512

# A flat address inside one of these 4 GiB windows means LDS or scratch instead of global memory.
SHARED_APERTURE = 1 << 48
PRIVATE_APERTURE = 2 << 48

Modifier = bool | int | str | tuple[int, ...]


@dataclass(frozen=True)
class Operand:
    kind: Literal["vector", "scalar", "integer", "float", "symbol", "off"]
    text: str
    index: int = 0  # the first register
    count: int = 0  # how many registers
    value: int | float = 0
    negated: bool = False
    absolute: bool = False
    sign_extended: bool = False


def scalar_register(index: int, count: int = 1) -> Operand:
    return Operand("scalar", f"s{index}", index, count)


_NAMED = {
    "off": Operand("off", "off"),
    "m0": scalar_register(M0),
    "scc": scalar_register(SCC),
    "src_scc": scalar_register(SCC),
    "src_shared_base": Operand("integer", "src_shared_base", value=SHARED_APERTURE),
    "src_private_base": Operand("integer", "src_private_base", value=PRIVATE_APERTURE),
}
for _name, _index in {"vcc": VCC, "exec": EXEC, "flat_scratch": 102, "xnack_mask": 104}.items():
    _NAMED[_name] = scalar_register(_index, 2)
    _NAMED[f"{_name}_lo"] = scalar_register(_index)
    _NAMED[f"{_name}_hi"] = scalar_register(_index + 1)

_REGISTER = re.compile(r"([vas])(?:(\d+)|\[(\w+)(?::(\w+))?\])")
_INTEGER = re.compile(r"-?(0x[0-9a-fA-F]+|0b[01]+|0|[1-9]\d*)")
_FLOAT = re.compile(r"-?\d+\.\d*(e[-+]?\d+)?")
_WRAPPED = re.compile(r"(neg|abs|sext|lit)\((.*)\)")
_WRAPPER_FLAGS = {"neg": "negated", "abs": "absolute", "sext": "sign_extended"}
# A word runs to the next space or comma that is outside brackets.
_WORD = re.compile(r"(?:\[[^\]]*\]|\((?:[^()]|\([^()]*\))*\)|[^\s,])+")
_COUNTER = re.compile(r"(vmcnt|lgkmcnt|expcnt)\((\w+)\)")
_FLAG = re.compile("glc|slc|sc[01]|nt|offen|idxen|lds|clamp|gds|high|row_(half_)?mirror")


@lru_cache(maxsize=1 << 14)
def parse_operand(text: str) -> Operand:
    """Raises ValueError for a register that does not exist."""
    if text in _NAMED:
        return _NAMED[text]
    if register := _REGISTER.fullmatch(text):
        file, single, low, high = register.groups()
        first = int(single or low, 0)
        last = int(high, 0) if high else first
        if not first <= last < (102 if file == "s" else 256):
            raise ValueError(f"there is no register {text}")
        index = first + (FIRST_AGPR if file == "a" else 0)
        return Operand("scalar" if file == "s" else "vector", text, index, last - first + 1)
    if _INTEGER.fullmatch(text):
        return Operand("integer", text, value=int(text, 0))
    if _FLOAT.fullmatch(text):
        return Operand("float", text, value=float(text))
    if text.startswith("-"):
        return replace(parse_operand(text[1:]), negated=True)
    if text.startswith("|"):
        return replace(parse_operand(text.strip("|")), absolute=True)
    if wrapped := _WRAPPED.fullmatch(text):
        inner, flag = parse_operand(wrapped[2]), _WRAPPER_FLAGS.get(wrapped[1])
        return replace(inner, **{flag: True}) if flag else inner  # type: ignore[arg-type]
    return Operand("symbol", text)


def _modifier_value(text: str) -> Modifier:
    if _INTEGER.fullmatch(text):
        return int(text, 0)
    if text.startswith("["):
        return tuple(int(item, 0) for item in text[1:-1].split(","))
    if text[:1].isdigit() or text.startswith("("):  # inline assembly may leave a sum unevaluated
        terms = text.replace("(", "").replace(")", "").split("+")
        return sum(int(term, 0) for term in terms)
    return text


def parse_instruction(text: str) -> tuple[str, tuple[Operand, ...], dict[str, Modifier]]:
    mnemonic, *words = _WORD.findall(text)
    operands: list[Operand] = []
    modifiers: dict[str, Modifier] = {}
    for word in words:
        name, colon, value = word.partition(":")
        if colon and name.isidentifier():
            modifiers[name] = _modifier_value(value)
        elif _FLAG.fullmatch(word):
            modifiers[word] = True
        elif counters := _COUNTER.findall(word) if mnemonic == "s_waitcnt" else None:
            modifiers.update((counter, int(count, 0)) for counter, count in counters)
        elif word != "&":
            operands.append(parse_operand(word))
    if mnemonic == "s_waitcnt" and operands:
        modifiers = _decode_wait(int(operands.pop().value))
    return mnemonic.lower(), tuple(operands), modifiers


def _decode_wait(bits: int) -> dict[str, Modifier]:
    return {"vmcnt": bits & 15 | (bits >> 14 & 3) << 4, "lgkmcnt": bits >> 8 & 15}
