"""Global memory: a private copy of every buffer, handed back only if the launch succeeds.

Each buffer sits in the middle of its own vast window of addresses, so that a stray access, even
gigabytes out, still tells which buffer it was meant for.
"""

from dataclasses import replace

import numba
import numpy as np

from ...errors import KernelFault
from ..instruction import Instruction
from ..launch import Buffer, Launch
from ..occupancy import round_up
from ..program import Program
from ..startup import argument_segment, dispatch_packet
from ..waves import Waves
from .space import NOWHERE, READ, VERBS, Space

CODE_ADDRESS = 1 << 20  # of instruction 0, in the window that no buffer has
ARGUMENTS, DISPATCH_PACKET = "the kernel's arguments", "the dispatch packet"
_BYTE = np.dtype(np.uint8)


class GlobalMemory(Space):
    def __init__(self, program: Program, launch: Launch, hold_placeholders: bool) -> None:
        self.labels = program.module.labels
        self.buffers = list(launch.buffers)
        self.symbols: dict[str, int] = {}
        variables = program.module.variables
        for name, variable in variables.items():
            self._add(name, variable.data, variable.writable)
        got = [name for name in (*variables, *self.labels) if not name.startswith(".L")]
        for name in got:  # position-independent code finds a symbol through a table of addresses
            self._add(f"{name}@got", bytearray(8))
        self._add(DISPATCH_PACKET, dispatch_packet(program, launch))
        self._add(ARGUMENTS, bytearray(program.argument_bytes))
        self.window_bits = min(42, 47 - len(self.buffers).bit_length())

        # Writable buffers come first, so that the race check need shadow only those.
        self.starts = np.full(len(self.buffers), NOWHERE, np.int64)
        size = 0
        for writable in (True, False):
            self.writable_bytes = size
            for index, buffer in enumerate(self.buffers):
                if buffer.writable == writable and (buffer.data is not None or hold_placeholders):
                    self.starts[index], size = size, size + round_up(buffer.nbytes, 16)
        super().__init__(size)
        self.sizes = np.array([buffer.nbytes for buffer in self.buffers], np.int64)
        self.dword_sizes = -(-self.sizes // 4) * 4  # a scalar load cannot fetch less than a dword
        self.writable_sizes = self.sizes * [buffer.writable for buffer in self.buffers]
        self.touched = np.zeros((3, len(self.buffers)), np.bool_)  # by READ, WRITE and ATOMIC

        for index, buffer in enumerate(self.buffers):
            if buffer.data is not None:
                self._contents(index)[:] = buffer.data
        arguments, tables = launch.bind([self.base(i) for i in range(len(launch.buffers))])
        self.tables = set(tables)
        tables[self.symbols[ARGUMENTS]] = argument_segment(program, launch, arguments)
        for index, contents in tables.items():
            self._contents(index)[:] = np.frombuffer(contents, _BYTE)
        for name, variable in variables.items():
            for offset, (target, addend) in variable.addresses.items():
                self._write_address(name, offset, self.address_of(target) + addend)
        for name in got:
            self._write_address(f"{name}@got", 0, self.address_of(name))

    def _add(self, name: str, data: bytearray, writable: bool = False) -> None:
        self.symbols[name] = len(self.buffers)
        self.buffers.append(Buffer(name, len(data), _BYTE, np.frombuffer(data, _BYTE), writable))

    def _contents(self, index: int) -> np.ndarray:
        return self.bytes[self.starts[index] :][: self.sizes[index]]

    def _write_address(self, symbol: str, offset: int, address: int) -> None:
        self._contents(self.symbols[symbol])[offset : offset + 8].view(np.uint64)[0] = address

    def base(self, index: int) -> int:
        return (2 * index + 3) << self.window_bits - 1

    def address_of(self, symbol: str) -> int:
        """Zero for a symbol that nothing defines, which then faults like any null pointer."""
        if symbol in self.symbols:
            return self.base(self.symbols[symbol])
        return CODE_ADDRESS + 4 * self.labels[symbol] if symbol in self.labels else 0

    def find(self, address: int) -> tuple[Buffer | None, int]:
        """The buffer that an address was meant for, and how many bytes from its start it lies."""
        index = (address >> self.window_bits) - 1
        if not 0 <= index < len(self.buffers):
            return None, address
        return self.buffers[index], address - self.base(index)

    def describe(self, address: int) -> str:
        buffer, offset = self.find(address)
        if buffer is None:
            return f"address {address % 2**64:#x}"
        if buffer.dtype == _BYTE or buffer.dtype.names:
            return f"byte {offset} of {buffer.name}"
        return f"{buffer.name}[{offset // buffer.dtype.itemsize}]"

    def read_bytes(self, address: int, count: int) -> bytes:
        """Up to `count` bytes, unchecked: fewer where the buffer ends."""
        buffer, offset = self.find(address)
        if buffer is None or offset < 0:
            return b""
        return self._contents((address >> self.window_bits) - 1)[offset : offset + count].tobytes()

    def hand_back(self) -> None:
        for index in np.flatnonzero(self.touched[1:].any(axis=0)).tolist():
            data = self.buffers[index].data
            if data is not None and index not in self.tables:
                data[:] = self._contents(index)

    def locate(
        self,
        waves: Waves,
        instruction: Instruction,
        addresses: np.ndarray,
        active: np.ndarray,
        width: int,
        kind: int,
    ) -> np.ndarray:
        machine, scalar = waves.machine, instruction.unit == "smem"
        sizes = self.writable_sizes if kind != READ else self.dword_sizes if scalar else self.sizes
        offsets = np.empty(addresses.shape, np.int64)
        stray, highest = _locate(
            addresses,
            active,
            width,
            self.window_bits,
            self.starts,
            sizes,
            self.touched[kind],
            offsets,
        )
        if stray >= 0 and machine.addresses_stale:
            offsets[:] = NOWHERE
        elif stray >= 0:
            row, lane = divmod(stray, addresses.shape[1])
            raise self._fault(waves, instruction, row, lane, int(addresses[row, lane]), width, kind)
        machine.watchdog.reached(instruction, highest)
        if machine.watching:
            machine.observer.memory(instruction, waves.ids, addresses, active, width)
        if machine.checks:
            machine.checks.global_races.check(waves, instruction, addresses, offsets, width, kind)
        return offsets

    def _fault(
        self,
        waves: Waves,
        instruction: Instruction,
        row: int,
        lane: int,
        address: int,
        width: int,
        kind: int,
    ) -> KernelFault:
        buffer, offset = self.find(address)
        advice = "Guard the access with its row and column limits, and check the index's strides."
        if buffer is None:
            what = f"{self.describe(address)}, which is in none of the launch's arrays"
            advice = "Look for a null or unset pointer, or an index that has overflowed."
        elif 0 <= offset <= buffer.nbytes - width:
            what = f"{self.describe(address)}, but {buffer.name} is const or read-only"
            advice = "Pass a writable array, to a parameter that is not const."
        else:
            if buffer.dtype.names:
                buffer = replace(buffer, dtype=_BYTE)
            first_stray = address if offset < 0 else max(address, address - offset + buffer.nbytes)
            unit = "bytes" if buffer.dtype == _BYTE else "elements"
            what = (
                f"{self.describe(first_stray)} ({width} bytes at byte offset {offset}), but "
                f"{buffer.name} has {buffer.nbytes // buffer.dtype.itemsize} {unit}"
            )
        what = f"{VERBS[kind]} {what}"
        return waves.machine.fault("out_of_bounds", instruction, waves.ids[row], lane, what, advice)


@numba.njit(cache=True)
def _locate(
    addresses: np.ndarray,
    active: np.ndarray,
    width: int,
    window_bits: int,
    starts: np.ndarray,
    sizes: np.ndarray,
    touched: np.ndarray,
    offsets: np.ndarray,
) -> tuple[int, int]:
    """Fills `offsets`. Returns the first lane out of bounds (or -1) and the highest address."""
    first, last, start, highest = 1, 0, 0, 0  # of the buffer that the previous lane was in
    for row in range(addresses.shape[0]):
        for lane in range(addresses.shape[1]):
            address = addresses[row, lane]
            if not active[row, lane]:
                offsets[row, lane] = NOWHERE
                continue
            if address < first or address > last:
                index = (address >> window_bits) - 1
                if index < 0 or index >= len(sizes):
                    return row * addresses.shape[1] + lane, highest
                first = (2 * index + 3) << (window_bits - 1)
                last, start = first + sizes[index] - width, starts[index]
                if address < first or address > last:
                    return row * addresses.shape[1] + lane, highest
                touched[index] = True
            offsets[row, lane] = NOWHERE if start == NOWHERE else start + address - first
            if address > highest:
                highest = address
    return -1, highest
