"""Decides which device allocations a launch needs, from the arrays that its arguments point to."""

from dataclasses import dataclass
from math import prod
from types import SimpleNamespace
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .sim.launch import Buffer, Pointer

Site = tuple[Literal["argument", "buffer"], int, int]  # where an address goes; see Pointer


@dataclass(frozen=True)
class Placeholder:
    """Stands for a packed array when only the time of a launch matters, and costs no memory."""

    shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * np.dtype(self.dtype).itemsize


@dataclass(frozen=True)
class Strided:
    """A view passed as the address of its first element. The kernel must be told its strides."""

    view: np.ndarray


@dataclass(frozen=True)
class _Span:
    name: str
    dtype: np.dtype
    data: np.ndarray  # every byte from the view's lowest to its highest
    start: int  # the host address of `data`
    first: int  # and that of the view's first element
    writable: bool
    site: Site

    @property
    def end(self) -> int:
        return self.start + self.data.size


class Allocations:
    def __init__(self) -> None:
        self.buffers: list[Buffer] = []
        self.pointers: list[Pointer] = []
        self._spans: list[_Span] = []

    def add(self, buffer: Buffer, site: Site) -> int:
        """Point `site` at an allocation that overlaps no other. Returns its index."""
        self.pointers.append(Pointer(*site, buffer=len(self.buffers)))
        self.buffers.append(buffer)
        return len(self.buffers) - 1

    def add_view(self, name: str, view: np.ndarray, writable: bool, site: Site) -> None:
        first = start = view.ctypes.data
        if view.flags.c_contiguous:
            data = view.reshape(-1).view(np.uint8)
        else:
            start, end = np.lib.array_utils.byte_bounds(view)
            lowest = view[tuple(slice(-1, None) if step < 0 else slice(1) for step in view.strides)]
            data = as_strided(lowest.reshape(-1).view(np.uint8), (end - start,), (1,))
        self._spans.append(_Span(name, view.dtype, data, start, first, writable, site))

    def finish(self) -> tuple[tuple[Buffer, ...], tuple[Pointer, ...]]:
        """Views that overlap share an allocation, so that each sees what the others write."""
        runs: list[list[_Span]] = []
        end = 0
        for span in sorted(self._spans, key=lambda span: span.start):
            if span.start >= end or not runs:
                runs.append([])
            runs[-1].append(span)
            end = max(end, span.end)
        for run in runs:
            if any(span.writable for span in run):
                self._share(run)
            else:  # apart, each is aligned and has bounds of its own
                alike: dict[tuple[int, int], list[_Span]] = {}
                for span in run:
                    alike.setdefault((span.start, span.end), []).append(span)
                for spans in alike.values():
                    self._share(spans)
        return tuple(self.buffers), tuple(self.pointers)

    def _share(self, spans: list[_Span]) -> None:
        lowest = spans[0]
        writable = any(span.writable for span in spans)
        data = lowest.data
        if len(spans) > 1:
            data = _bytes_at(lowest.start, max(span.end for span in spans), spans, writable)
        name = " and ".join(span.name for span in spans[:2]) + " and others" * (len(spans) > 2)
        for span in spans:
            self.pointers.append(Pointer(*span.site, len(self.buffers), span.first - lowest.start))
        self.buffers.append(Buffer(name, data.size, lowest.dtype, data, writable))


def _bytes_at(start: int, end: int, owners: object, writable: bool) -> np.ndarray:
    """Host memory that no single array covers. The result keeps its `owners` alive."""
    layout = {
        "version": 3,
        "typestr": "|u1",
        "shape": (end - start,),
        "data": (start, not writable),
    }
    return np.asarray(SimpleNamespace(__array_interface__=layout, owners=owners))
