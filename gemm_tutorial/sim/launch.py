"""One kernel launch as plain bytes, in the form that every device takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np

from .chips import LANES

Dim3 = tuple[int, int, int]


@dataclass(frozen=True)
class Buffer:
    """One allocation in device memory. Arguments that overlap on the host share one."""

    name: str  # as messages should call it: "C", "groups[3].a"
    nbytes: int
    dtype: np.dtype  # of its elements: for messages, and for filling a placeholder
    # A flat uint8 view of the host's memory, updated in place after a launch that succeeds.
    # None makes a placeholder, for timing: only a GPU fills it, with random data.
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
class TensorMap:
    """128 bytes that must hold a descriptor for Hopper's bulk copies (CUDA's CUtensorMap).

    Dimensions run from the contiguous one outwards. Reads past `shape` give zeros.
    """

    pointer: Pointer  # where the descriptor goes (64-byte aligned), and the tensor's first element
    element_bytes: int
    shape: tuple[int, ...]  # in elements
    strides: tuple[int, ...]  # in bytes, of every dimension but the first
    box: tuple[int, ...]  # the elements that one copy moves
    swizzle_bytes: int = 128  # 0, 32, 64 or 128
    l2_promotion_bytes: int = 128  # 0, 64, 128 or 256


@dataclass(frozen=True)
class Launch:
    grid: Dim3  # in workgroups
    block: Dim3  # in threads
    arguments: tuple[bytes, ...]  # one per parameter, with zeros where addresses will go
    buffers: tuple[Buffer, ...] = ()
    pointers: tuple[Pointer, ...] = ()
    shared_bytes: int = 0
    tensor_maps: tuple[TensorMap, ...] = ()  # NVIDIA only
    cluster: Dim3 | None = None  # NVIDIA only, for a kernel without __cluster_dims__

    @property
    def workgroups(self) -> int:
        return prod(self.grid)

    @property
    def threads_per_workgroup(self) -> int:
        return prod(self.block)

    @property
    def waves_per_workgroup(self) -> int:
        return -(-self.threads_per_workgroup // LANES)

    def bind(
        self, addresses: Sequence[int], descriptors: Sequence[bytes] = ()
    ) -> tuple[list[bytearray], dict[int, bytearray]]:
        """Fill in each buffer's device address, and each tensor map's encoded descriptor.

        Returns the finished arguments and, by buffer index, the finished contents of each table
        that holds pointers. Upload those instead of `data`, and never copy them back.
        """
        arguments = [bytearray(argument) for argument in self.arguments]
        tables: dict[int, bytearray] = {}
        patches = [
            (pointer, (addresses[pointer.buffer] + pointer.offset).to_bytes(8, "little"))
            for pointer in self.pointers
        ]
        patches += zip((each.pointer for each in self.tensor_maps), descriptors, strict=True)
        for pointer, value in patches:
            if pointer.site == "argument":
                holder = arguments[pointer.site_index]
            elif pointer.site_index in tables:
                holder = tables[pointer.site_index]
            else:
                contents = np.asarray(self.buffers[pointer.site_index].data)
                holder = tables[pointer.site_index] = bytearray(contents.tobytes())
            holder[pointer.site_offset : pointer.site_offset + len(value)] = value
        return arguments, tables
