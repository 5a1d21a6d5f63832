"""Every error that the package raises on purpose."""

from typing import Literal

FaultKind = Literal["out_of_bounds", "race", "missing_wait", "hang", "unsupported", "gpu_fault"]


class Error(Exception):
    """Something that the caller can put right. The message says what."""

    device = ""  # if the device lacks an instruction: a simulated one that has it

    def _render_traceback_(self) -> list[str]:
        # IPython prints this instead of a traceback, whose frames would all be ours.
        return [f"{type(self).__name__}: {self}"]


class ArgumentError(Error, ValueError):
    """An argument, shape or option that is wrong or past a limit. Nothing was launched."""


class DeviceError(Error):
    """A device is absent, unsupported or out of memory."""


class CompileError(Error):
    """The compiler refused the source. `line` is a line of the learner's own text."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class KernelFault(Error):
    """A kernel went wrong while it ran. In a race, `other_line` is the earlier access."""

    def __init__(
        self, kind: FaultKind, message: str, line: int | None = None, other_line: int | None = None
    ) -> None:
        super().__init__(kind, message, line, other_line)  # all four, so that pickling keeps them
        self.kind = kind
        self.message = message
        self.line = line
        self.other_line = other_line

    def __str__(self) -> str:
        return self.message
