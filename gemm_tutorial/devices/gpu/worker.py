"""An object that lives in a child process, where a crash or a hang costs the notebook nothing.

A GPU fault poisons its process for good or aborts it, and only the end of the process
stops a kernel that never ends. So the child is disposable: the next call starts another.
"""

import faulthandler
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from ...errors import DeviceError, Error

_MAIN = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_EXIT_SECONDS = 10  # a driver can take a while to tear down a process whose kernel still runs


class WorkerDied(DeviceError):
    def __init__(self, status: int | None, log: str) -> None:
        self.timed_out = "Timeout (" in log  # as faulthandler puts it
        lines = [line for line in log.splitlines() if line.strip()]
        ending = signal.strsignal(-status) if status and status < 0 else f"exit status {status}"
        super().__init__("; ".join([*lines[-3:], str(ending)]))


class Worker:
    """Calls the methods of `factory(*arguments)` in a child process, one call at a time."""

    def __init__(self, factory: Callable[..., object], *arguments: object) -> None:
        self._recipe = (factory, arguments)
        self._owner = os.getpid()
        self._turn = threading.Lock()
        self._child: _Child | None = None

    @property
    def pid(self) -> int | None:
        return self._child.process.pid if self._child else None

    def call(self, method: str, *arguments: object, echo: bool = False) -> Any:
        """With `echo`, what the child printed during the call is printed here."""
        if self._owner != os.getpid():  # forked: the child and the lock are our parent's
            self._owner, self._turn, self._child = os.getpid(), threading.Lock(), None
        with self._turn:
            if self._child is None or self._child.process.poll() is not None:
                self._child = _Child()
            child = self._child
            try:
                result, error, spent = child.exchange((self._recipe, method, arguments))
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                self.stop(patience=_EXIT_SECONDS)
                raise WorkerDied(child.process.returncode, _drain(child.errors)) from None
            except BaseException:  # an interrupt, usually: the kernel must stop too
                self.stop()
                raise
            printed, _ = _drain(child.output), _drain(child.errors)
            if spent:
                self.stop()
        if echo:
            print(printed, end="")
        if error:
            raise error
        return result

    def stop(self, patience: float = 0) -> None:
        if child := self._child:
            self._child = None
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(patience)
            child.process.kill()
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(_EXIT_SECONDS)


class _Child:
    def __init__(self) -> None:
        self.output, self.errors = (tempfile.TemporaryFile("a+b", buffering=0) for _ in range(2))  # noqa: SIM115
        replies, child_end = os.pipe()
        self._replies = open(replies, "rb")  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _MAIN, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=self.output,
            stderr=self.errors,
            pass_fds=[child_end],
            env=os.environ
            | {"GEMM_TUTORIAL_REPLY_FD": str(child_end), "OPENBLAS_NUM_THREADS": "1"},
        )
        os.close(child_end)
        files = (self.process.stdin, self._replies, self.output, self.errors)
        weakref.finalize(self, _close, self.process, files, os.getpid())

    def exchange(self, request: object) -> Any:
        _send(request, self.process.stdin)
        return pickle.load(self._replies)


def _close(process: subprocess.Popen, files: tuple[Any, ...], owner: int) -> None:
    if owner == os.getpid():
        for file in files:
            with suppress(BrokenPipeError):
                file.close()  # the end of its input tells the child to leave
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)


def _send(message: object, pipe: Any) -> None:
    pickle.dump(message, pipe, protocol=5)  # which writes arrays without copying them first
    pipe.flush()


def _drain(file: IO[bytes]) -> str:
    file.seek(0)
    text = file.read().decode("utf-8", "replace")
    file.truncate(0)
    return text


@contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """In the child: end the process if the block takes longer, even inside a driver's call."""
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()


def serve() -> None:
    """The child's whole life."""
    import ctypes
    import resource

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Jupyter signals the group; the parent decides
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # or ROCm dumps GPU memory on each fault
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    served = None
    with open(int(os.environ["GEMM_TUTORIAL_REPLY_FD"]), "wb") as replies:
        while True:
            (factory, recipe), method, arguments = requests.get()
            result, error = None, None
            try:
                served = served or factory(*recipe)
                result = getattr(served, method)(*arguments)
            except Error as expected:
                error = expected
            except Exception:
                error = DeviceError(f"The GPU worker failed:\n{traceback.format_exc()}")
            ctypes.CDLL(None).fflush(None)  # a kernel's printf waits in C's buffer
            _send((result, error, getattr(served, "spent", served is None)), replies)
            del result, error, arguments  # an idle worker holds no arrays


def _listen(requests: queue.SimpleQueue[Any]) -> None:
    """Reads in a thread, so that the death of the notebook also ends a kernel in mid-flight."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    except EOFError:
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
