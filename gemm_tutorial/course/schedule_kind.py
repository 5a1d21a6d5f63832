"""The kind of exercise whose answer is a main loop's schedule, given as plain data."""

from collections.abc import Callable, Iterator
from typing import Any

from ..checking import check
from ..problem import Shape, shape_text
from ..tuning.schedule import build, describe, validate
from .exercise import Budget, Finding
from .kinds import SEED


def schedule_judge(tile: Shape, *budgets: Budget) -> Callable[[Any], Iterator[Finding]]:
    """A `DataExercise`'s judge. Each budget measures the schedule."""
    m, n, k = tile
    shapes = [(m, n + 8, k), (m - 5, n - 9, 2 * k), (m + 3, 35, 6 * k - 7)]

    def judge(answer: Any) -> Iterator[Finding]:
        schedule = describe(answer)
        validate(schedule, tile, "rcr")
        yield Finding(True, "The validator finds it safe.")
        findings = [budget.judge(schedule) for budget in budgets]
        if all(finding.ok for finding in findings):  # compiling takes far longer than the rest
            verdict = check(build(schedule, device=schedule.loop.simulator), shapes, seed=SEED)
            right = f"Right, with no faults, on {', '.join(map(shape_text, shapes))}."
            yield Finding(bool(verdict), right if verdict else "\n".join(verdict.reasons))
        yield from findings

    return judge
