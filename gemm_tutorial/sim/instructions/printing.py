"""printf, assert and abort. Our HIP headers turn each into an s_trap with a value in v[0:1]."""

import re
import struct
from collections.abc import Iterator

import numpy as np

from ..instruction import Instruction
from ..machine import Machine
from ..syntax import parse_operand
from ..waves import Waves
from .operands import U64, reader
from .registry import Step, Unsupported, binds

# The first is the compiler's own; the others match include/hip/detail/printing.h.
ABORT, PRINT_ARGUMENT, PRINT, ASSERT_FAILED = 2, 16, 17, 18

MAX_PRINTS = 10_000  # in one launch: more would flood a notebook
MAX_TEXT_BYTES = 4096  # of one string, and of one field's width or precision

_FIELD = re.compile(
    r"%(?P<flags>[-+ #0]*)(?P<width>\*|\d*)(?:\.(?P<precision>\*|\d*))?"
    r"(?P<length>hh|h|ll|[lzjt]|)(?P<kind>[diuoxXcspfFeEgGaA%])"
)
_INTEGER_BITS = {"hh": 8, "h": 16, "": 32}
_read_value = reader(parse_operand("v[0:1]"), U64)


@binds("s_trap")
def bind_trap(instruction: Instruction) -> Step:
    kind = instruction.operands[0].value
    if kind not in (ABORT, PRINT_ARGUMENT, PRINT, ASSERT_FAILED):
        raise Unsupported(f"trap {kind}")

    def step(waves: Waves) -> None:
        machine = waves.machine
        if kind in (PRINT, PRINT_ARGUMENT) and len(machine.printed) > MAX_PRINTS:
            return
        rows, lanes = np.nonzero(waves.active)
        values = _read_value(waves)[rows, lanes]
        threads = zip(waves.ids[rows].tolist(), lanes.tolist(), values.tolist(), strict=True)
        for wave, lane, value in threads:
            if kind == PRINT_ARGUMENT:
                machine.print_arguments.setdefault((wave, lane), []).append(value)
            elif kind == PRINT:
                _print(machine, value, machine.print_arguments.pop((wave, lane), []))
            else:
                what = "aborted" if kind == ABORT else f"failed assert({_text(machine, value)})"
                advice = "To see the values there, printf them on the line before."
                raise machine.fault("gpu_fault", instruction, wave, lane, what, advice)

    return step


def _text(machine: Machine, address: int) -> str:
    data = machine.memory.read_bytes(address, MAX_TEXT_BYTES)
    return data.partition(b"\0")[0].decode(errors="replace") if data else "(not a string)"


def _print(machine: Machine, format_address: int, arguments: list[int]) -> None:
    if len(machine.printed) < MAX_PRINTS:
        values, template = iter(arguments), _text(machine, format_address)
        machine.printed.append(_FIELD.sub(lambda field: _fill(machine, field, values), template))
    elif len(machine.printed) == MAX_PRINTS:
        machine.printed.append(f"[Only the first {MAX_PRINTS:,} calls of printf are shown.]\n")


def _signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def _fill(machine: Machine, field: re.Match[str], values: Iterator[int]) -> str:
    """One field of a C format, which Python's % operator knows but for the sizes of types."""
    flags, width, precision, length, kind = field.groups()
    if kind == "%":
        return "%"

    def size(written: str) -> int:
        number = _signed(next(values, 0), 32) if written == "*" else int(written[:9] or 0)
        return max(-MAX_TEXT_BYTES, min(number, MAX_TEXT_BYTES))

    style = f"%{flags}{size(width) or ''}"
    if precision is not None and (digits := size(precision)) >= 0:
        style += f".{digits}"
    if (value := next(values, None)) is None:
        return f"(no value for {field[0]})"
    bits = _INTEGER_BITS.get(length, 64)
    if kind in "di":
        return f"{style}d" % _signed(value, bits)
    if kind in "uoxX":
        return (f"{style}{kind}" % (value % (1 << bits))).replace("0o", "0")
    if kind in "csp":
        text = {"c": chr(value % 256), "p": hex(value)}.get(kind) or _text(machine, value)
        return f"{style}s" % text
    (number,) = struct.unpack("<d", value.to_bytes(8, "little"))
    if kind in "aA":
        return re.sub(r"\.?0*p", "p", number.hex())
    return f"{style}{kind}" % number
