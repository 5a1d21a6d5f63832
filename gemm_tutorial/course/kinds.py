"""The kinds of exercise: a GEMM kernel, a grouped one, any other kernel, and plain data."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import pydantic

from .. import limits
from ..checking import check
from ..errors import ArgumentError, KernelFault
from ..gemm_kernel import GemmKernel
from ..kernel import Dims, Kernel, compile
from ..problem import Shape, shape_text
from ..reference import Expected
from ..verdict import launch_text
from .exercise import Budget, Exercise, Finding

SEED = 2718  # so that a grade and its message are the same on every machine

_OUTSIDE_FILE = re.compile(r'#\s*(?:embed|import|include(?!\s*["<](?:\w+/)*[\w.-]+[">]))|\.incbin')


@dataclass(frozen=True, kw_only=True)
class HipExercise(Exercise):
    budgets: tuple[Budget, ...] = ()  # each measures the launch report of the first shape or trial
    device: str = "sim:mi300x"
    advice: str = ""  # said after a fault or a wrong result, where one cause is likely
    harness: str = ""  # HIP that follows the answer, where the learner writes only a part

    def _failure(self, *lines: str, evidence: object = None) -> Finding:
        return Finding(False, "\n".join(filter(None, (*lines, self.advice))), evidence)

    def compile(self, answer: str) -> Kernel:
        if _OUTSIDE_FILE.search(answer):
            raise ArgumentError(
                "An answer is graded on other machines too, so it may include only the course's "
                'headers and HIP\'s, by their plain names: #include "mma.hpp".'
            )
        # The first newline stands for the %%exercise line, so that messages count as the cell does.
        return compile(f"\n{answer}\n{self.harness}", device=self.device)


@dataclass(frozen=True, kw_only=True)
class GemmExercise(HipExercise):
    """The answer takes (A, B, C, M, N, K), and is judged as `gt.check` judges any GEMM."""

    tile: Shape
    block: Dims
    shapes: tuple[Shape, ...]
    options: Mapping[str, Any] = field(default_factory=dict)  # of as_gemm: dtype, layout, grid...

    def examine(self, answer: str) -> Iterator[Finding]:
        kernel = self.compile(answer).as_gemm(self.tile, self.block, **self.options)
        yield from self._judge(kernel, self.shapes, ", ".join(map(shape_text, self.shapes)))

    def _judge(self, kernel: GemmKernel, shapes: Sequence[Any], what: str) -> Iterator[Finding]:
        verdict = check(kernel, shapes=shapes, seed=SEED)
        if not verdict:
            lines = [f"At {launch_text(verdict.shapes[-1])}:", *verdict.reasons, *verdict.notes]
            if found := verdict.mismatch:
                lines.append(_difference("C", found.wrong, found.got, found.expected))
            yield self._failure(*lines, evidence=verdict if found else None)
            return
        yield Finding(True, f"Right, with no faults, on {what}.")
        yield from (budget.judge(verdict.reports[0]) for budget in self.budgets)


@dataclass(frozen=True, kw_only=True)
class GroupedExercise(GemmExercise):
    """The answer takes (groups, group_count). `options` are those of `as_grouped_gemm`."""

    shapes: tuple[Sequence[Shape], ...]  # type: ignore[assignment]  # the groups of each launch

    def examine(self, answer: str) -> Iterator[Finding]:
        kernel = self.compile(answer).as_grouped_gemm(self.tile, self.block, **self.options)
        counts = ", ".join(str(len(groups)) for groups in self.shapes)
        yield from self._judge(kernel, self.shapes, f"launches of {counts} groups")


@dataclass(frozen=True)
class Trial:
    """One launch, and what its arrays must hold afterwards. Fill pure outputs with NaN."""

    label: str  # "n=100"
    grid: Dims
    block: Dims
    arguments: Mapping[str, Any]  # in the kernel's order
    expected: Mapping[str, np.ndarray]
    allowed: float | np.ndarray = 0  # the largest error of a right kernel
    shared_bytes: int = 0


@dataclass(frozen=True, kw_only=True)
class KernelExercise(HipExercise):
    """The answer is any kernel, launched once for each of the trials."""

    trials: Callable[[np.random.Generator], Iterable[Trial]]

    def examine(self, answer: str) -> Iterator[Finding]:
        kernel = self.compile(answer)
        reports = {}
        for trial in self.trials(np.random.default_rng(SEED)):
            try:
                reports[trial.label] = kernel.profile(
                    trial.grid,
                    trial.block,
                    *trial.arguments.values(),
                    shared_bytes=trial.shared_bytes,
                )
            except KernelFault as fault:
                yield self._failure(f"With {trial.label}:", str(fault))
                return
            for name, values in trial.expected.items():
                got = trial.arguments[name].astype(np.float64)
                wrong = Expected(values, np.asarray(trial.allowed)).wrong(got)
                if wrong.any():
                    yield self._failure(
                        f"With {trial.label}:", _difference(name, wrong, got, values)
                    )
                    return
        yield Finding(True, f"Right, with no faults, with {'; '.join(reports)}.")
        yield from (budget.judge(next(iter(reports.values()))) for budget in self.budgets)


@dataclass(frozen=True, kw_only=True)
class DataExercise(Exercise):
    """The answer is a Python literal, which is read and never run."""

    judge: Callable[[Any], Iterable[Finding]]
    schema: Any = Any  # a type that pydantic can validate; `judge` gets a value of it

    suffix: ClassVar[str] = ".txt"

    def examine(self, answer: str) -> Iterable[Finding]:
        limits.require_at_most(len(answer), limits.SOURCE_BYTES, "The answer's length")
        try:
            value = ast.literal_eval(ast.parse(f"(\n{answer}\n)", mode="eval"))
        except SyntaxError as error:
            raise ArgumentError(f"Line {error.lineno or 1}: {error.msg}.") from None
        except (ValueError, TypeError, MemoryError, RecursionError):
            raise ArgumentError(
                "The answer must be plain data: numbers, quoted strings, True, False, None, lists, "
                "tuples and dicts. Work out any names, calls or arithmetic in another cell."
            ) from None
        try:
            value = pydantic.TypeAdapter(self.schema).validate_python(value)
        except pydantic.ValidationError as error:
            raise ArgumentError("\n".join(map(_complaint, error.errors()[:5]))) from None
        return self.judge(value)


def _complaint(error: Any) -> str:
    where = "answer" + "".join(f"[{step!r}]" for step in error["loc"])
    return (
        f"{where} is still to be filled in."
        if error["input"] is ...
        else f"{where}: {error['msg']}."
    )


def _difference(name: str, wrong: np.ndarray, got: np.ndarray, expected: np.ndarray) -> str:
    first = tuple(np.argwhere(wrong)[0].tolist())
    found = "NaN: was it ever written?" if np.isnan(got[first]) else f"{got[first]:.6g}."
    return (
        f"{wrong.sum():,} of the {wrong.size:,} elements of {name} are wrong. "
        f"{name}{list(first)} should be {expected[first]:.6g}, and is {found}"
    )
