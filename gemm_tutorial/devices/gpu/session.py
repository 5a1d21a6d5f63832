"""The worker's side of a GPU: each job holds the card's lock, and leaves nothing allocated."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np

from ...errors import KernelFault
from ...sim.launch import Buffer, Launch
from . import locks, stopwatch
from .blas import NotSupported
from .driver import Card, Driver, DriverError, Vendor, backend
from .memory import Placement
from .worker import deadline

Code = tuple[bytes, str]  # a code object, and the symbol of a kernel in it
_MOST_KERNELS = 32  # kept loaded


class Session:
    def __init__(self, vendor: Vendor) -> None:
        self._driver: Driver = backend(vendor).Driver()
        self._card: Card | None = None
        self._kernels: dict[Code, Any] = {}  # the most recently used last
        self._blas: Any = None
        self.spent = False  # after a fault: tells the worker that this process must be replaced

    def survey(self) -> tuple[list[Card], str]:
        """The cards, and the driver's version. Claims none of them."""
        return self._driver.cards(), self._driver.version()

    def load_blas(self) -> None:
        self._blas = self._blas or self._driver.blas()

    def occupancy(self, card: Card, code: Code, threads: int, shared_bytes: int) -> int:
        with self._job(card):
            return self._driver.occupancy(self._load(code), threads, shared_bytes)

    def free_bytes(self, card: Card) -> int:
        with self._job(card):
            return self._driver.free_bytes()

    def run(self, card: Card, code: Code, launch: Launch, limit: float) -> dict[int, np.ndarray]:
        with self._job(card) as cleanup:
            kernel = self._load(code)
            placement = Placement(self._driver, launch, cleanup)
            launcher = self._driver.launcher(kernel, launch, placement.arguments[0])
            with self._watched(limit):
                launcher()
            return placement.results()

    def time(self, card: Card, code: Code, launch: Launch, limit: float) -> tuple[float, float]:
        def launchers(placement: Placement) -> list[Callable[[], object]]:
            kernel = self._load(code)
            return [self._driver.launcher(kernel, launch, each) for each in placement.arguments]

        return self._measure(card, launch, launchers, limit)

    def time_vendor(
        self, card: Card, matrices: tuple[Buffer, ...], problem: dict[str, Any], limit: float
    ) -> tuple[float, float] | None:
        def launchers(placement: Placement) -> list[Callable[[], object]]:
            gemms = [partial(self._blas.gemm, *each, **problem) for each in placement.addresses]
            gemms[0]()  # before any deadline: the library can take many seconds to load its kernels
            return list(gemms)

        self.load_blas()
        try:
            return self._measure(card, Launch((1, 1, 1), (1, 1, 1), (), matrices), launchers, limit)
        except NotSupported:
            return None

    def time_calls(
        self, card: Card, calls: Sequence[Callable[[], object]], limit: float = 60
    ) -> tuple[float, float]:
        """For benchmarks in this process: time other libraries' work on the default stream.

        The calls are taken in turn, and each should have its own copy of the inputs.
        """
        with self._job(card) as cleanup:
            launchers = list(islice(cycle(calls), stopwatch.BATCH))
            watched = partial(self._watched, limit)
            return stopwatch.measure(self._driver, card, launchers, lambda: None, watched, cleanup)

    def _measure(
        self,
        card: Card,
        launch: Launch,
        launchers: Callable[[Placement], list[Callable[[], object]]],
        limit: float,
    ) -> tuple[float, float]:
        copies = stopwatch.copies_needed(card, sum(buffer.nbytes for buffer in launch.buffers))
        with self._job(card) as cleanup:
            placement = Placement(self._driver, launch, cleanup, stopwatch.BATCH, copies)
            watched = partial(self._watched, limit)
            return stopwatch.measure(
                self._driver, card, launchers(placement), placement.reset, watched, cleanup
            )

    @contextmanager
    def _job(self, card: Card) -> Iterator[ExitStack]:
        with locks.exclusive(card), ExitStack() as cleanup:
            try:
                if self._card != card:
                    self._driver.select(card.index)
                    self._card = card
                yield cleanup
            except (DriverError, KernelFault):
                # Every later call may fail too, freeing included. The process's end frees all.
                self.spent = True
                cleanup.pop_all()
                raise

    @contextmanager
    def _watched(self, limit: float, expected: float = 0) -> Iterator[None]:
        """Wait for the kernels that the block queues. A fault can surface in any later call."""
        with deadline(limit + 2 * expected):
            try:
                yield
                self._driver.synchronize()
            except DriverError as error:
                raise KernelFault("gpu_fault", str(error)) from None

    def _load(self, code: Code) -> Any:
        self._kernels[code] = self._kernels.pop(code, None) or self._driver.load(*code)
        if len(self._kernels) > _MOST_KERNELS:
            self._driver.unload(self._kernels.pop(next(iter(self._kernels))))
        return self._kernels[code]
