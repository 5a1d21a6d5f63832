"""A real GPU as the notebook sees it. Every call that touches the card goes to a worker."""

import math
import os
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...dtypes import numpy_dtype, output_of
from ...errors import ArgumentError, DeviceError, KernelFault
from ...sim.launch import Buffer, Launch
from ...sim.timing.result import Timing
from ..base import Binary, Source
from . import compiler, locks, open_gpu
from .blas import DATA_TYPES, BlasError
from .driver import Card, Vendor
from .session import Session
from .worker import Worker, WorkerDied

HANG_SECONDS = 20.0


class Gpu:
    predicted = False

    def __init__(self, vendor: Vendor, index: int | None = None) -> None:
        self.vendor = vendor
        self.worker = Worker(Session, vendor)
        try:
            cards, self.driver_version = self.worker.call("survey")
            usable = _usable(vendor, cards, index)
            self.compiler_version = compiler.version(vendor)
        except DeviceError as error:
            self.worker.stop()
            if isinstance(error, WorkerDied):
                raise DeviceError(
                    f"The {vendor} runtime crashed as it started ({error})."
                ) from None
            raise
        self.card, self._seat = locks.take_seat(usable)
        self.name = f"{vendor}:{self.card.index}"
        self.model = self.card.model
        self.target = self.card.target
        self.compute_units = self.card.compute_units
        self.lds_bytes = self.card.lds_bytes
        self.chip = self.card.chip

    def __repr__(self) -> str:
        return f"<{self.name}: {self.model}>"

    def __reduce__(self) -> tuple:
        return open_gpu, (self.vendor, self.card.index)

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What is missing from an installation that otherwise works: only ever its BLAS."""
        try:
            self.worker.call("load_blas")
        except (BlasError, WorkerDied) as error:
            return _without_blas(error)
        return ()

    def peak_tflops(self, dtype: str) -> float | None:
        return self.card.peak_tflops.get(dtype)

    def compile(self, source: Source) -> Binary:
        return compiler.compile_for(self.vendor, source, self.target)

    def workgroups_per_cu(self, binary: Binary, threads: int, shared_bytes: int) -> int:
        return self._call(binary.name, "occupancy", _code(binary), threads, shared_bytes)

    def free_bytes(self) -> int:
        return self._call("a query", "free_bytes")

    def run(self, binary: Binary, launch: Launch) -> None:
        self._require_room(launch.buffers)
        results = self._call(binary.name, "run", _code(binary), launch, _hang_seconds())
        for index, contents in results.items():
            np.copyto(launch.buffers[index].data, contents)

    def time(self, binary: Binary, launch: Launch) -> Timing:
        self._require_room(launch.buffers)
        seconds, spread = self._call(binary.name, "time", _code(binary), launch, _hang_seconds())
        return Timing(seconds, predicted=False, device=self.model, spread=spread)

    def time_vendor(self, m: int, n: int, k: int, dtype: str, layout: str) -> Timing | None:
        if dtype not in DATA_TYPES or not m * n * k or self.notes:
            return None
        inputs, output = numpy_dtype(dtype), numpy_dtype(output_of(dtype))
        c = Buffer("C", m * n * output.itemsize, output)
        a = Buffer("A", m * k * inputs.itemsize, inputs)
        matrices = (a, replace(a, name="B", nbytes=k * n * inputs.itemsize), c)
        self._require_room(matrices)
        problem = {"m": m, "n": n, "k": k, "dtype": dtype, "layout": layout}
        try:
            measured = self.worker.call(
                "time_vendor", self.card, matrices, problem, _hang_seconds()
            )
        except (BlasError, WorkerDied, KernelFault) as error:
            # rocBLAS aborts, for one, when it was installed without this chip's kernels.
            self.notes = _without_blas(f"The vendor's GEMM does not work ({error})")
            print(*self.notes)
            return None
        return measured and Timing(measured[0], False, self.model, spread=measured[1])

    def _require_room(self, buffers: tuple[Buffer, ...]) -> None:
        if (needed := sum(buffer.nbytes for buffer in buffers)) > self.card.memory_bytes:
            raise DeviceError(
                f"The GPU is out of memory: the arrays need {needed:,} bytes and {self.model} "
                f"has {self.card.memory_bytes:,}. Use a smaller problem."
            )

    def _call(self, kernel: str, method: str, *arguments: object) -> Any:
        try:
            return self.worker.call(method, self.card, *arguments, echo=method == "run")
        except WorkerDied as death:
            # ROCm 6 answers a bad address by aborting the process.
            hang, detail = death.timed_out, str(death)
        except KernelFault as fault:
            hang, detail = False, fault.message
        what = f"{kernel} faulted on {self.model} ({detail})."
        if hang:
            what = (
                f"{kernel} was still running on {self.model} after {_hang_seconds():g} s, and was "
                "stopped. (If it is only slow, raise GEMM_TUTORIAL_GPU_TIMEOUT.)"
            )
        raise KernelFault(
            "hang" if hang else "gpu_fault",
            f"{what} Your arrays are as they were, and the next launch will work.\n"
            "A GPU cannot say which line is at fault, but the simulator can: call .profile in "
            "place of .launch, give the kernel to gt.check, or compile it with "
            f'device="sim:{self.chip.name.lower()}".',
        )


def _usable(vendor: Vendor, cards: list[Card], index: int | None) -> list[Card]:
    if not cards:
        raise DeviceError(f"The {vendor} runtime is installed, but finds no GPU.")
    if index is not None:
        if not 0 <= index < len(cards):
            names = ", ".join(f"{vendor}:{card.index} ({card.model})" for card in cards)
            raise DeviceError(f"There is no {vendor}:{index}, only {names}.")
        cards = [cards[index]]
    if usable := [card for card in cards if not card.unsupported]:
        return usable
    raise DeviceError(cards[0].unsupported)


def _without_blas(why: object) -> tuple[str]:
    return (f"{why}, so results stand beside the peak alone.",)


def _code(binary: Binary) -> tuple[bytes, str]:
    return binary.code, binary.symbol


def _hang_seconds() -> float:
    text = os.environ.get("GEMM_TUTORIAL_GPU_TIMEOUT") or HANG_SECONDS
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 1e6:
        raise ArgumentError(f"GEMM_TUTORIAL_GPU_TIMEOUT is {text!r}: give seconds, up to 1000000.")
    return seconds
