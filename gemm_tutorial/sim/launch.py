"""One kernel launch as plain bytes, in the form that every device takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np

Dim3 = tuple[int, int, int]


@dataclass(frozen=True)
class Buffer:
    """One allocation in device memory. Arguments that overlap on the host share one."""

    name: str  # as messages should call it: "C", "groups[3].a"
    nbytes: int
    dtype: np.dtype  # of its elements: for messages, and for filling a placeholder
    # A flat uint8 view of the host's memory, updated in place after a launch that succeeds.
    # None makes a placeholder, for timing: a GPU fills it with random data, the simulator leaves it.
    data: np.ndarray | None = None
    writable: bool = True  # False: const, or a read-only array, so never copied back


@dataclass(frozen=True)
class Pointer:
    """Eight bytes, in an argument or in a table of structs, that must hold a device address."""

    site: Literal["argument", "buffer"]
    site_index: int
    site_offset: int
    buffer: int  # the buffer pointed into
    offset: int = 0


@dataclass(frozen=True)
class Launch:
    grid: Dim3  # in workgroups
    block: Dim3  # in threads
    arguments: tuple[bytes, ...]  # one per parameter, with zeros where addresses will go
    buffers: tuple[Buffer, ...] = ()
    pointers: tuple[Pointer, ...] = ()
    shared_bytes: int = 0

    @property
    def workgroups(self) -> int:
        return prod(self.grid)

    @property
    def threads_per_workgroup(self) -> int:
        return prod(self.block)

    def bind(self, addresses: Sequence[int]) -> tuple[list[bytearray], dict[int, bytearray]]:
        """Fill in each buffer's device address.

        Returns the finished arguments and, by buffer index, the finished contents of each table
        that holds pointers. Upload those instead of `data`, and never copy them back.
        """
        arguments = [bytearray(argument) for argument in self.arguments]
        tables: dict[int, bytearray] = {}
        for pointer in self.pointers:
            if pointer.site == "argument":
                holder = arguments[pointer.site_index]
            elif pointer.site_index in tables:
                holder = tables[pointer.site_index]
            else:
                contents = np.asarray(self.buffers[pointer.site_index].data)
                holder = tables[pointer.site_index] = bytearray(contents.tobytes())
            address = addresses[pointer.buffer] + pointer.offset
            holder[pointer.site_offset : pointer.site_offset + 8] = address.to_bytes(8, "little")
        return arguments, tables
