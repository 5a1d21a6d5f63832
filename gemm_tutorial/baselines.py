"""What a kernel's throughput is set beside: the host, the vendor's library and the chip's peak."""

import csv
import timeit
from dataclasses import dataclass
from functools import cache
from math import log, prod
from typing import Literal

import numpy as np

from . import devices, dtypes, reference
from .devices.base import Device
from .paths import PACKAGE
from .problem import Shape, shape_text

HOST_SIZE = 512


@dataclass(frozen=True)
class Baseline:
    name: str
    tflops: float
    kind: Literal["host", "measured", "published", "peak"]
    detail: str = ""  # the shape and type that the figure is for, where they are not ours
    source: str = ""


@cache
def baselines(device_name: str, shape: Shape | None, dtype: str, layout: str) -> list[Baseline]:
    """`shape` is None for groups, which no one call of the library matches."""
    device = devices.device(device_name)
    found = [_host()]
    if shape and (vendor := _vendor(device, shape, dtype, layout)):
        found.append(vendor)
    if peak := device.peak_tflops(dtype):
        found.append(Baseline(f"{device.model} peak", peak, "peak", f"{dtype} matrix cores"))
    return found


@cache
def _host() -> Baseline:
    square = np.ones((HOST_SIZE, HOST_SIZE))
    seconds = min(timeit.repeat(lambda: reference.gemm(square, square), number=1, repeat=5))
    detail = f"float64 on this CPU, at {HOST_SIZE}³"
    return Baseline("host reference", 2 * HOST_SIZE**3 / seconds / 1e12, "host", detail)


def _vendor(device: Device, shape: Shape, dtype: str, layout: str) -> Baseline | None:
    if device.predicted:
        return published(device.model, shape, dtype)
    if (timing := device.time_vendor(*shape, dtype, layout)) is None:
        return None
    library = "cuBLAS" if device.name.startswith("nvidia") else "hipBLAS"
    return Baseline(library, 2 * prod(shape) / timing.seconds / 1e12, "measured")


def published(chip: str, shape: Shape, dtype: str) -> Baseline | None:
    """The library's figure at the nearest shape. Failing this type, one of the same width."""
    with (PACKAGE / "published.csv").open(encoding="utf-8", newline="") as table:
        rows = [row for row in csv.DictReader(table) if row["chip"] == chip]
    width = dtypes.numpy_dtype(dtype).itemsize
    rows = [row for row in rows if dtypes.numpy_dtype(row["dtype"]).itemsize == width]

    def distance(row: dict[str, str]) -> tuple[bool, float]:
        ratios = (int(row[axis]) / max(size, 1) for axis, size in zip("mnk", shape, strict=True))
        return row["dtype"] != dtype, sum(abs(log(ratio)) for ratio in ratios)

    if (row := min(rows, key=distance, default=None)) is None:
        return None
    detail = f"{shape_text(int(row[axis]) for axis in 'mnk')}, {row['dtype']}"
    return Baseline(row["library"], float(row["tflops"]), "published", detail, row["source"])
