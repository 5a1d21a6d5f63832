from collections.abc import Iterator
from typing import Any

from ...checking import check
from ...problem import shape_text
from ...tuning import load_configs
from ..exercise import Budget, Finding, Mistake
from ..kinds import SEED, DataExercise

DEVICE = "sim:mi300x"
SHAPES = (100, 168, 200), (35, 56, 72), (1, 8, 16)


def judge(answer: dict[str, Any]) -> Iterator[Finding]:
    configs = load_configs(answer, DEVICE, "fp16", "rcr")
    if not configs:
        yield Finding(
            False, f"There is no instance. {configs.why(**next(configs.rejected()).traits)}"
        )
        return
    config, *others = configs
    if others:
        yield Finding(False, f"There are {len(configs):,} instances. Narrow it down to one.")
    elif (config.tile[:2], config.pipeline) != ((96, 160), "compv4"):
        yield Finding(False, "Keep the 96×160 tile and compv4: the other keys can make them valid.")
    elif not (config.pad_m and config.pad_n and config.pad_k):
        yield Finding(
            False,
            f"It is valid, but cannot do {shape_text(SHAPES[0])}. The rules never see the problem: "
            "each size that is not a whole number of tiles needs its pad.",
        )
    else:
        verdict = check(config, SHAPES, DEVICE, SEED)
        yield Finding(bool(verdict), repr(verdict))
        advice = "A deeper step fits in LDS, and needs fewer barriers."
        yield Budget("The tile's K", lambda each: each.tile[2], None, 64, advice).judge(config)


EXERCISE = DataExercise(
    lesson=10,
    title="Rescue a config",
    schema=dict[str, Any],
    judge=judge,
    hints=(
        "The grade names each rule that is broken. Mend them one at a time.",
        "Rule 4: 96 must be a multiple of `warp_m` × `warp_tile_m`, and 160 of `warp_n` × "
        "`warp_tile_n`. Rule 5: two buffers of (96 + 160) × K halves must fit in 65,536 bytes.",
        "Only 2×2 waves with a 16×16 warp tile divide it, and K can be 64. Then turn on all three "
        "pads.",
    ),
    mistakes=(
        Mistake("leaves the pads off", {"True": "False"}, says="needs its pad"),
        Mistake("halves K once too often", {"[64]": "[32]"}, says="deeper step"),
        Mistake("keeps K", {"[64]": "[128]"}, says="Rule 5"),
        Mistake("keeps interwave", {"intrawave": "interwave"}, says="Rule 1"),
        Mistake("changes the pipeline", {"compv4": "mem"}, says="Keep the 96×160 tile and compv4"),
    ),
)
