from collections.abc import Iterator

import numpy as np

from ...sim.report import LaunchReport
from ..exercise import Budget, Mistake
from ..kinds import KernelExercise, Trial

MANY = np.arange(1000) % 3  # tiles in each group: every third is empty


def trials(rng: np.random.Generator) -> Iterator[Trial]:
    for counts in (rng.permutation(MANY), [0, 3, 0, 0, 2, 0], [1, 1], [70]):
        ends = np.cumsum(counts, dtype=np.int32)
        group = np.repeat(np.arange(len(counts)), counts)
        inside = np.concatenate([np.arange(count) for count in counts])
        arguments = {"ends": ends, "group_count": len(ends), "tile_count": len(group)}
        arguments |= {name: np.full(len(group), -1, np.int32) for name in ("group", "inside")}
        label = f"ends={ends.tolist()}" if len(ends) < 10 else f"{len(ends):,} groups"
        yield Trial(label, -(-len(group) // 64), 64, arguments, {"group": group, "inside": inside})


def loads_by_each_wave(report: LaunchReport) -> float:
    """Scalar ones too: the compiler uses those wherever all lanes read the same entry."""
    loads = (each for each in report.instructions if "load" in each.mnemonic)
    return sum(each.counts.instructions for each in loads) / report.grid[0]


EXERCISE = KernelExercise(
    lesson=12,
    title="Search the ends",
    trials=trials,
    advice="A group whose end equals the tile's number stops just before it, as do empty ones.",
    budgets=(
        Budget(
            "Loads by each wave, among 1,000 groups",
            loads_by_each_wave,
            at_most=20,
            advice="Each read should rule out half of the groups that are left.",
        ),
    ),
    hints=(
        "Keep `low` and `high` such that the answer is one of the groups from `low` to `high`.",
        "Look at the middle one. If `ends[middle] <= tile`, can `middle` itself be the answer? And "
        "if not?",
        "While `low < high`, set either `low = middle + 1` or `high = middle`.",
    ),
    mistakes=(
        Mistake(
            "takes an end as part of its group",
            {"<= tile) low": "< tile) low"},
            says="stops just before",
        ),
        Mistake(
            "rules out the middle too soon",
            {"high = middle;": "high = middle - 1;"},
            says="should be",
        ),
        Mistake("steps, and does not halve", {"(low + high) / 2": "low"}, says="rule out half"),
    ),
)
