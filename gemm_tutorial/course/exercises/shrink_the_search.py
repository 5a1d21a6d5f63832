from collections.abc import Iterator
from itertools import product
from typing import Any

from ...problem import shape_text
from ...tuning import load_configs
from ..exercise import Budget, Finding, Mistake
from ..kinds import DataExercise

N, K = 3072, 1536
TILES = set(product((64, 128, 192, 256), (128, 192, 256)))
PIPELINES = {"mem", "compv3", "compv4"}


def judge(answer: dict[str, Any]) -> Iterator[Finding]:
    configs = load_configs(answer, "sim:mi300x", "fp16", "rcr")
    advice = "Each list multiplies the count. Keep one value of each trait that is not in question."
    yield Budget("Instances", len, at_most=30, advice=advice).judge(configs)

    problems = []
    if missing := TILES - {config.tile[:2] for config in configs}:
        problems.append(f"No instance has the tile {shape_text(min(missing))}.")
    if unused := PIPELINES - {config.pipeline for config in configs}:
        problems.append(f"No instance uses {min(unused)}. Does the funnel show a rule removing it?")
    if not all(config.pad_m for config in configs):
        problems.append("Some instances cannot do M = 77: M can be anything, so it needs its pad.")
    if any(config.pad_n or config.pad_k for config in configs):
        problems.append("N and K are known, so choose tiles that divide them, and do not pad them.")
    if misfits := [c.tile for c in configs if N % c.tile[1] or K % c.tile[2]]:
        problems.append(f"The tile {shape_text(misfits[0])} does not divide N = {N} and K = {K}.")
    yield from (Finding(False, problem) for problem in problems)
    if not problems:
        yield Finding(True, f"All {len(TILES)} tiles and 3 pipelines are there, and suit any M.")


EXERCISE = DataExercise(
    lesson=10,
    title="Shrink the search",
    schema=dict[str, Any],
    judge=judge,
    hints=(
        "Start with the pads: each has only one right value. Then ask which lists you need at all.",
        "Which of 128, 160, 192, 224 and 256 divide 3072? A range can have an `exclude` list.",
        "With 2×2 waves, the warp tile 16x16x32, K of 64 and intrawave alone, each tile has two or "
        "three instances.",
    ),
    mistakes=(
        Mistake("pads nothing", {"[True]": "[False]"}, says="M can be anything"),
        Mistake("pads everything", {"[False]": "[True]"}, says="do not pad them"),
        Mistake("excludes too little", {"[160, 224]": "[160]"}, says="does not divide"),
        Mistake("keeps both schedulers", {'"intrawave"': '"intrawave", "interwave"'}, "multiplies"),
        Mistake("takes steps too deep for two buffers", {"[64]": "[128]"}, says="uses compv4"),
    ),
)
