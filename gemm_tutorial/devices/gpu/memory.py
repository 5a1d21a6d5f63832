"""A launch's buffers on the card, in as many copies as a timing rotates through."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache

import numpy as np

from ...errors import DeviceError
from ...sim.launch import Buffer, Launch
from ...sim.occupancy import round_up
from .driver import Driver, OutOfMemory

_ALIGNMENT = 256  # what the allocators give
_SMALL_BYTES = 2**16
_RANDOM_ELEMENTS = 262_139  # a prime, so that a matrix's rows do not repeat with the pattern


def allocate(driver: Driver, nbytes: int, what: str, cleanup: ExitStack) -> int:
    try:
        address = driver.allocate(max(nbytes, 1))
    except OutOfMemory:
        raise DeviceError(
            f"The GPU is out of memory: {what} needs {nbytes:,} bytes and "
            f"{driver.free_bytes():,} are free. Use a smaller problem, or another card."
        ) from None
    cleanup.callback(driver.free, address)
    return address


class Placement:
    """Gives each of `launches` launches its addresses and its finished arguments.

    Large buffers exist `copies` times, and the launches take them in turn. Small ones exist once
    for each launch: they hold tables of addresses, or counters that a launch uses up.
    """

    def __init__(
        self, driver: Driver, launch: Launch, cleanup: ExitStack, launches: int = 1, copies: int = 1
    ) -> None:
        self._driver = driver
        self._launch = launch
        sites = (*launch.pointers, *(each.pointer for each in launch.tensor_maps))
        self._tables = {site.site_index for site in sites if site.site == "buffer"}
        self._resets: list[tuple[int, np.ndarray]] = []

        places = []
        for index, buffer in enumerate(launch.buffers):
            small = index in self._tables or _is_small(buffer)
            count, stride = launches if small else copies, round_up(buffer.nbytes, _ALIGNMENT)
            # Nothing spare at the end, so that memory checkers see the first byte too many.
            first = allocate(driver, (count - 1) * stride + buffer.nbytes, buffer.name, cleanup)
            places.append([first + copy * stride for copy in range(count)])
        self.addresses = [[each[turn % len(each)] for each in places] for turn in range(launches)]

        bound = [self._bind(addresses) for addresses in self.addresses]
        self.arguments = [arguments for arguments, _ in bound]
        for index, (buffer, place) in enumerate(zip(launch.buffers, places, strict=True)):
            if index in self._tables:
                self._upload_small(buffer, place, [tables[index] for _, tables in bound])
            elif _is_small(buffer):
                self._upload_small(buffer, place, [buffer.data] * launches)
            elif buffer.nbytes:
                self._upload_large(buffer, place)

    def reset(self) -> None:
        """Put the small writable buffers back as they were."""
        for address, contents in self._resets:
            self._driver.upload(address, contents)

    def results(self) -> dict[int, np.ndarray]:
        """By index, the buffers that the first launch may have changed."""
        results = {}
        for index, buffer in enumerate(self._launch.buffers):
            wanted = buffer.writable and buffer.data is not None and index not in self._tables
            if wanted and buffer.nbytes:
                results[index] = np.empty(buffer.nbytes, np.uint8)
                self._driver.download(results[index], self.addresses[0][index])
        return results

    def _bind(self, addresses: Sequence[int]) -> tuple[list[bytearray], dict[int, bytearray]]:
        descriptors = [
            self._driver.encode(each, addresses[each.pointer.buffer] + each.pointer.offset)
            for each in self._launch.tensor_maps
        ]
        return self._launch.bind(addresses, descriptors)

    def _upload_small(self, buffer: Buffer, place: list[int], versions: list) -> None:
        contents = np.zeros(place[-1] - place[0] + buffer.nbytes, np.uint8)
        for address, version in zip(place, versions, strict=True):
            contents[address - place[0] :][: buffer.nbytes] = np.frombuffer(version, np.uint8)
        self._driver.upload(place[0], contents)
        if buffer.writable:
            self._resets.append((place[0], contents))

    def _upload_large(self, buffer: Buffer, place: list[int]) -> None:
        """Upload the data or a short random pattern, then let the card repeat it, by doubling."""
        total = place[-1] - place[0] + buffer.nbytes
        if buffer.data is None:
            pattern = _random_bytes(buffer.dtype)[:total]
            filled = len(pattern)
        else:
            pattern, filled = buffer.data, round_up(buffer.nbytes, _ALIGNMENT)
        self._driver.upload(place[0], pattern)
        while filled < total:
            self._driver.copy(place[0] + filled, place[0], min(filled, total - filled))
            filled *= 2


def _is_small(buffer: Buffer) -> bool:
    return buffer.data is not None and 0 < buffer.nbytes <= _SMALL_BYTES


@lru_cache(maxsize=8)
def _random_bytes(dtype: np.dtype) -> np.ndarray:
    """Never zeros: they draw less power, so the clock stays higher than real data allows."""
    random = np.random.default_rng(0)
    values: np.ndarray
    if dtype.kind in "iu":
        values = random.integers(-128, 128, _RANDOM_ELEMENTS)
    else:
        values = random.standard_normal(_RANDOM_ELEMENTS, np.float32)
    return values.astype(dtype).view(np.uint8)
