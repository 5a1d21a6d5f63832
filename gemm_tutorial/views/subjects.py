"""What a view may be given: a course kernel's name, a kernel, a result, a report, or several."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..errors import ArgumentError
from ..gemm_kernel import GemmKernel
from ..kernel import Kernel, read_source
from ..results import Result
from ..selection import course_kernel
from ..sim.report import LaunchReport
from ..verdict import launch_text


def named(subjects: Any) -> dict[str, Any]:
    """One subject, a list or a dict, by the names to show. Equal names are numbered."""
    if isinstance(subjects, Mapping):
        found = {str(name): subject for name, subject in subjects.items()}
    else:
        found = {}
        several = isinstance(subjects, Iterable) and not isinstance(subjects, str)
        for subject in subjects if several else [subjects]:
            name = (
                subject.kernel
                if isinstance(subject, LaunchReport)
                else getattr(subject, "name", subject)
            )
            found[f"{name} ({len(found) + 1})" if str(name) in found else str(name)] = subject
    if not found:
        raise ArgumentError("There is nothing to show: the list is empty.")
    return found


def launch_report(subject: Any) -> LaunchReport:
    """A kernel is launched on the simulator, at a small size."""
    if isinstance(subject, LaunchReport):
        return subject
    if isinstance(subject, Result):
        return subject.report
    if isinstance(subject, Kernel) or subject is None:
        raise ArgumentError(
            "This needs a launch report, from `kernel.profile(grid, block, ...)`, or a kernel that "
            "knows how to launch itself, from `kernel.as_gemm(...)`."
        )
    return (subject if isinstance(subject, GemmKernel) else course_kernel(subject)).report()


def source_text(subject: Any) -> str:
    if isinstance(subject, Path):
        return read_source(subject).text
    if isinstance(subject, Kernel | GemmKernel):
        return subject.source
    if isinstance(subject, str) and not subject.isidentifier():
        return subject
    return course_kernel(subject).source


def problem_of(result: Result) -> str:
    """Its shape and type, as a title would give them."""
    return f"{launch_text(result.shapes)}, {result.dtype}"
