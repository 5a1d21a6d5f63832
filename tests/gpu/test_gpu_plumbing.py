"""The parts of the GPU path that need no GPU library."""

import fcntl
import os
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
from gpu_kernels import launch_of
from hypothesis import given, settings
from hypothesis import strategies as st

from gemm_tutorial import devices
from gemm_tutorial.devices.gpu import locks, stopwatch
from gemm_tutorial.devices.gpu.memory import Placement
from gemm_tutorial.devices.gpu.worker import Worker, WorkerDied, deadline
from gemm_tutorial.errors import ArgumentError, DeviceError

CARDS = [SimpleNamespace(bus_id=f"0000:0{i}:00.0", model="card") for i in range(3)]


class Guest:
    def double(self, array):
        print("doubling", flush=True)
        return 2 * array

    def refuse(self):
        raise ArgumentError("no")

    def crash(self):
        print("last words", file=sys.stderr, flush=True)
        os.abort()

    def dawdle(self):
        with deadline(0.1):
            time.sleep(60)


def test_a_worker_answers_threads_and_survives_its_guest(capsys):
    worker = Worker(Guest)
    assert worker.call("double", np.arange(2**20), echo=True)[-1] == 2**21 - 2
    assert capsys.readouterr().out == "doubling\n"
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(worker.call, ["double"] * 50, range(50))) == list(range(0, 100, 2))

    first = worker.pid
    with pytest.raises(ArgumentError):
        worker.call("refuse")
    assert worker.pid == first
    with pytest.raises(WorkerDied, match="last words; Aborted") as crash:
        worker.call("crash")
    with pytest.raises(WorkerDied) as hang:
        worker.call("dawdle")
    assert (crash.value.timed_out, hang.value.timed_out) == (False, True)
    assert worker.call("double", 4) == 8


def test_seats_fill_evenly_and_come_free(machine):
    taken = [locks.take_seat(CARDS) for _ in range(5)]
    assert [CARDS.index(card) for card, _ in taken] == [0, 1, 2, 0, 1]
    taken[0][1].close()
    taken.append(locks.take_seat(CARDS))
    assert taken[-1][0] is CARDS[0]
    for _, seat in taken:
        seat.close()


def test_a_lock_is_open_to_other_users_whatever_the_umask(machine, tmp_path):
    umask = os.umask(0o077)
    try:
        with locks.exclusive(CARDS[0]):
            (path,) = tmp_path.glob("*.lock")
            assert path.stat().st_mode & stat.S_IROTH
            with path.open("rb") as other, pytest.raises(BlockingIOError):
                fcntl.flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
    finally:
        os.umask(umask)


def test_a_lock_folder_that_cannot_be_used_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("GEMM_TUTORIAL_LOCK_DIR", str(tmp_path / "absent"))
    with pytest.raises(DeviceError, match=r"absent.*GEMM_TUTORIAL_LOCK_DIR"):
        locks.take_seat(CARDS)


@pytest.mark.skipif(not find_spec("rocm"), reason="hip-python has no wheel for this machine")
def test_hip_python_without_rocm(machine, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "libamdhip64.so").touch()  # so that no real one is found instead
    machine(tmp_path)
    with pytest.raises(DeviceError, match=r"ROCm's libamdhip64.so is missing.*sim:mi300x"):
        devices.device("amd")


class HostMemory:
    """Enough of a driver to place buffers: its addresses are indices into one array."""

    def __init__(self):
        self.bytes, self.used = np.zeros(2**23, np.uint8), 0

    def allocate(self, nbytes):
        address, self.used = self.used, self.used + nbytes + -nbytes % 256
        return address

    def free(self, address):
        pass

    def upload(self, address, data):
        self.bytes[address : address + len(data)] = data

    def copy(self, destination, source, nbytes):
        self.upload(destination, self.bytes[source : source + nbytes])


@settings(max_examples=40)
@given(st.lists(st.integers(0, 150_000), max_size=3), st.integers(1, stopwatch.BATCH))
def test_every_launch_of_a_rotation_finds_its_data(sizes, copies):
    arrays = [np.random.default_rng(size).integers(1, 256, size, np.uint8) for size in sizes]
    memory = HostMemory()
    placement = Placement(memory, launch_of(*arrays), ExitStack(), stopwatch.BATCH, copies)
    for position, array in enumerate(arrays):
        addresses = [int.from_bytes(each[position], "little") for each in placement.arguments]
        assert all(
            memory.bytes[at : at + len(array)].tobytes() == array.tobytes() for at in addresses
        )
        assert len(set(addresses[:copies])) == (copies if len(array) else 1)
        assert not any(address % 256 for address in addresses)
