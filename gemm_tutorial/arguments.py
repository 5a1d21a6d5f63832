"""Checks Python values against a kernel's parameters, and lays them out as the compiler expects."""

import dataclasses
import numbers
import reprlib
from collections.abc import Sequence
from typing import Any, NoReturn

import ml_dtypes
import numpy as np

from .buffers import Allocations, Placeholder, Site, Strided
from .cpp_types import can_hold, element_dtype, holds_pointers
from .devices.base import Binary
from .devices.signature import Type
from .errors import ArgumentError
from .sim.launch import Buffer, Pointer


def signature_of(binary: Binary) -> str:
    parameters = (f"{each.type.name} {each.name or ''}".strip() for each in binary.parameters)
    return f"{binary.name}({', '.join(parameters).replace('* ', '*')})"


def pack(
    binary: Binary, values: Sequence[object]
) -> tuple[tuple[bytes, ...], tuple[Buffer, ...], tuple[Pointer, ...]]:
    """The arguments, buffers and pointers of a Launch."""
    parameters = binary.parameters
    if len(values) != len(parameters):
        missing = "".join(
            f" Parameter {index} ({each.name or each.type.name}) is missing."
            for index, each in enumerate(parameters, 1)
            if index == len(values) + 1
        )
        raise ArgumentError(
            f"{signature_of(binary)} takes {len(parameters)} arguments, not {len(values)}.{missing}"
        )
    packer = _Packer(binary.target)
    arguments = []
    for index, (parameter, value) in enumerate(zip(parameters, values, strict=True)):
        packer.context = f"Parameter {index + 1} of {binary.name}"
        name = parameter.name or f"argument {index + 1}"
        arguments.append(packer.encode(parameter.type, value, name, ("argument", index, 0)))
    return tuple(arguments), *packer.allocations.finish()


class _Packer:
    def __init__(self, target: str) -> None:
        self.target = target
        self.context = ""
        self.allocations = Allocations()

    def refuse(self, cpp: Type, name: str, problem: str) -> NoReturn:
        raise ArgumentError(f"{self.context}: {name} ({cpp.name}) {problem}")

    def encode(self, cpp: Type, value: Any, name: str, site: Site) -> bytes:
        """The value's bytes. `site` is where they will lie, for the addresses among them."""
        if cpp.is_pointer:
            self.point(cpp, value, name, site)
            return bytes(8)
        if (raw := self.verbatim(cpp, value)) is not None:
            return raw
        dtype = element_dtype(cpp, self.target)
        if dtype is not None and dtype.itemsize == cpp.size and not _is_record(value):
            return self.number(cpp, dtype, value, name)
        items = _items(value, name)
        if cpp.kind == "array" and cpp.element:
            places = [(cpp.element, at) for at in range(0, cpp.size, cpp.element.size)]
        elif cpp.fields:
            places = list(zip(cpp.fields, cpp.offsets, strict=True))
        elif dtype is not None and items and len(items) * dtype.itemsize == cpp.size:  # a vector
            return b"".join(self.number(cpp, dtype, item, label) for label, item in items)
        else:
            self.refuse(cpp, name, f"needs its {cpp.size} bytes, but got {_describe(value)}.")
        if items is None or len(items) != len(places):
            kinds = ", ".join(part.name for part, _ in places[:16])
            wanted = f"a tuple or dataclass of {len(places)} values in order ({kinds})"
            self.refuse(cpp, name, f"needs {wanted}, but got {_describe(value)}.")
        encoded = bytearray(cpp.size)
        for (part, at), (label, item) in zip(places, items, strict=True):
            encoded[at : at + part.size] = self.encode(part, item, label, _moved(site, at))
        return bytes(encoded)

    def verbatim(self, cpp: Type, value: object) -> bytes | None:
        """A struct or vector that is already laid out."""
        if isinstance(value, bytes):
            return value if len(value) == cpp.size else None
        if not isinstance(value, np.void | np.ndarray):
            return None
        fits = value.nbytes == cpp.size and can_hold(cpp, value.dtype, self.target)
        return value.tobytes() if fits and (value.size > 1 or value.dtype.names) else None

    def number(self, cpp: Type, dtype: np.dtype, value: Any, name: str) -> bytes:
        if dtype.kind in "biu":
            if not isinstance(value, int | np.integer | np.bool_):
                self.refuse(cpp, name, f"needs an integer, but got {_describe(value)}.")
            bits = 1 if dtype.kind == "b" else 8 * dtype.itemsize
            low = -(2 ** (bits - 1)) if dtype.kind == "i" else 0
            if not low <= int(value) < low + 2**bits:
                self.refuse(cpp, name, f"holds {low} to {low + 2**bits - 1}, but got {value}.")
            return int(value).to_bytes(dtype.itemsize, "little", signed=dtype.kind == "i")
        if not isinstance(value, numbers.Real | dtype.type):
            self.refuse(cpp, name, f"needs a number, but got {_describe(value)}.")
        largest = float(ml_dtypes.finfo(dtype).max)
        if largest < abs(value if isinstance(value, int) else float(value)) < float("inf"):
            self.refuse(cpp, name, f"holds at most {largest:g}, but got {value}.")
        return np.array(float(value), dtype).tobytes()

    def point(self, cpp: Type, value: Any, name: str, site: Site) -> None:
        pointee, writable = cpp.element, cpp.kind == "pointer"
        assert pointee is not None
        if value is None:
            return
        takes_table = pointee.is_pointer or pointee.kind == "struct"
        if isinstance(value, list | tuple) and takes_table:
            return self.table(cpp, value, name, site)
        array = value.view if isinstance(value, Strided) else value
        if holds_pointers(pointee):
            self.refuse(cpp, name, f"needs a list, one item an entry, but got {_describe(value)}.")
        if not isinstance(array, np.ndarray | Placeholder):
            self.refuse(cpp, name, f"needs a NumPy array, but got {_describe(value)}.")
        dtype = np.dtype(array.dtype)
        if not can_hold(pointee, dtype, self.target):
            expected = element_dtype(pointee, self.target)
            wanted = f"the layout of {pointee.name}" if expected is None else str(expected)
            self.refuse(cpp, name, f"needs an array of {wanted}, but got one of {dtype}.")
        if isinstance(array, Placeholder):
            self.allocations.add(Buffer(name, array.nbytes, dtype, None, writable), site)
            return
        if writable and not array.flags.writeable:
            advice = "Pass a copy, or make the pointer const."
            self.refuse(cpp, name, f"may be written to, but the array is read-only. {advice}")
        if array is value and not array.flags.c_contiguous:
            self.refuse(
                cpp,
                name,
                f"got a view with strides {array.strides}, which a pointer cannot convey. Pass "
                "np.ascontiguousarray(view), or gt.Strided(view) if the kernel knows its strides.",
            )
        self.allocations.add_view(name, np.asarray(array), writable, site)

    def table(self, cpp: Type, entries: Sequence[object], name: str, site: Site) -> None:
        entry = cpp.element
        assert entry is not None
        if cpp.kind == "pointer" and not holds_pointers(entry):
            advice = "Pass a structured array, or make the pointer const."
            self.refuse(cpp, name, f"may be written to, and a list cannot be updated. {advice}")
        data = np.zeros(len(entries) * entry.size, np.uint8)
        index = self.allocations.add(Buffer(name, data.size, data.dtype, data, False), site)
        data.data[:] = b"".join(
            self.encode(entry, value, f"{name}[{row}]", ("buffer", index, row * entry.size))
            for row, value in enumerate(entries)
        )


def _moved(site: Site, offset: int) -> Site:
    return site[0], site[1], site[2] + offset


def _is_record(value: object) -> bool:
    return isinstance(value, tuple | list) or dataclasses.is_dataclass(value)


def _items(value: Any, name: str) -> list[tuple[str, Any]] | None:
    """The parts of a struct or an array, each with the name that messages should use."""
    if not _is_record(value):
        return None
    if isinstance(value, tuple | list) and not hasattr(value, "_fields"):
        return [(f"{name}[{index}]", item) for index, item in enumerate(value)]
    fields = getattr(value, "_fields", None) or [each.name for each in dataclasses.fields(value)]  # type: ignore[arg-type]
    return [(f"{name}.{field}", getattr(value, field)) for field in fields]


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype} with shape {value.shape}"
    if isinstance(value, tuple | list | bytes):
        return f"a {type(value).__name__} of {len(value)}"
    return f"{type(value).__name__} {reprlib.repr(value)}"
