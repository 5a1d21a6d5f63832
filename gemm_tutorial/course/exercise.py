"""What every exercise has, and how an answer becomes a grade."""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any, ClassVar, Literal

from ..errors import ArgumentError, Error
from ..paths import NOTEBOOKS
from . import exercises

Status = Literal["passed", "not yet", "not started"]


@dataclass(frozen=True)
class Finding:
    """One thing that the grader looked at."""

    ok: bool
    text: str
    evidence: Any = field(default=None, compare=False)  # something that `gt.plot` can draw


@dataclass(frozen=True)
class Budget:
    """A limit in counted events, which are the same on every machine."""

    what: str
    measure: Callable[[Any], float]  # of a launch report, for a kernel
    at_most: float | None = None
    at_least: float | None = None
    advice: str = ""  # said when the budget is missed

    def judge(self, subject: Any) -> Finding:
        value = self.measure(subject)
        limits, ok = [], True
        if self.at_least is not None:
            limits.append(f"at least {self.at_least:,.10g}")
            ok &= value >= self.at_least
        if self.at_most is not None:
            limits.append(f"at most {self.at_most:,.10g}")
            ok &= value <= self.at_most
        text = f"{self.what}: {round(value, 3):,.10g} (budget: {' and '.join(limits)})."
        return Finding(bool(ok), text if ok else f"{text} {self.advice}".rstrip())


@dataclass(frozen=True)
class Mistake:
    """A plausible wrong answer, as edits to the solution, and words that its grade must contain."""

    what: str
    edits: Mapping[str, str]
    says: str

    def apply(self, solution: str) -> str:
        for old, new in self.edits.items():
            if old not in solution:
                raise ArgumentError(f"The mistake {self.what!r} edits {old!r}, which is not there.")
            solution = solution.replace(old, new)
        return solution


@dataclass(frozen=True)
class Grade:
    status: Status
    findings: tuple[Finding, ...]

    def __bool__(self) -> bool:
        return self.status == "passed"

    @property
    def problems(self) -> str:
        return "\n".join(finding.text for finding in self.findings if not finding.ok)


@dataclass(frozen=True, kw_only=True)
class Exercise(ABC):
    lesson: int
    title: str
    hints: tuple[str, ...]  # from a nudge to nearly the answer; `code` may be in backticks
    mistakes: tuple[Mistake, ...]
    name: str = ""  # that of its module, filled in by `find`

    suffix: ClassVar[str] = ".hip"

    @abstractmethod
    def examine(self, answer: str) -> Iterable[Finding]:
        """Raising `gt.Error` counts as one last finding that fails."""

    @property
    def starter(self) -> str:
        return self._read("starters")

    @property
    def solution(self) -> str:
        return self._read("solutions")

    def untouched(self, answer: str) -> bool:
        return answer.split() == self.starter.split()

    def grade(self, answer: str) -> Grade:
        findings = []
        try:
            for finding in self.examine(answer):
                findings.append(finding)  # one by one, to keep those before an error
        except Error as error:
            findings.append(Finding(False, str(error)))
        if findings and all(finding.ok for finding in findings):
            return Grade("passed", tuple(findings))
        return Grade("not started" if self.untouched(answer) else "not yet", tuple(findings))

    def _read(self, folder: str) -> str:
        return (NOTEBOOKS / folder / f"{self.name}{self.suffix}").read_text(encoding="utf-8")


def names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(exercises.__path__)]


def find(name: str) -> Exercise:
    if name not in names():
        close = get_close_matches(name, names(), n=1)
        advice = f"Did you mean {close[0]!r}?" if close else f"There are: {', '.join(names())}."
        raise ArgumentError(f"There is no exercise called {name!r}. {advice}")
    return replace(importlib.import_module(f"{exercises.__name__}.{name}").EXERCISE, name=name)
