from collections.abc import Iterator

from ...tuning import coverage
from ..exercise import Budget, Finding, Mistake
from ..kinds import DataExercise

# M and N: the least utilisation in percent, and the most rows that a CU may load.
PROBLEMS = {(2304, 4096): (85, 450), (4100, 4096): (85, 800), (80, 28672): (70, 250)}
SIDES = range(32, 257, 32)


def judge(tiles: dict[tuple[int, int], tuple[int, int]]) -> Iterator[Finding]:
    for (m, n), (utilisation, rows) in PROBLEMS.items():
        if (tile := tiles.get((m, n))) is None:
            yield Finding(False, f"There is no tile for ({m}, {n}).")
            continue
        if not all(side in SIDES for side in tile):
            yield Finding(False, f"{tile}: each side must be a multiple of 32, from 32 to 256.")
            continue
        cover = coverage(m, n, tile, "sim:mi355x")
        worse = "Too much of the last round is idle."
        if cover.tile_efficiency < cover.cu_efficiency:
            worse = "Too much of the tiles hangs over the edge of C."
        yield Budget(
            f"{m}×{n}, utilisation in percent",
            lambda each: round(100 * each.utilisation, 1),
            at_least=utilisation,
            advice=f"{cover}. {worse}",
        ).judge(cover)
        yield Budget(
            f"{m}×{n}, rows of A and B that the busiest CU loads",
            lambda each: each.rounds * sum(each.tile),
            at_most=rows,
            advice="Each round loads the tile's M + N rows. Aim for few rounds of squarer tiles.",
        ).judge(cover)


EXERCISE = DataExercise(
    lesson=9,
    title="Choose three tiles",
    schema=dict[tuple[int, int], tuple[int, int]],
    judge=judge,
    hints=(
        "Put each problem into the controls above. Which wastes more: idle CUs, or the edge?",
        "Divide M × N by 256 CUs: that is the area of a tile that would fill one round exactly. If "
        "it is more than 256 × 256, halve it for two rounds. Look for a tile a little larger.",
        "`tuning.rank_tiles(m, n, device=CHIP)` lists tiles by utilisation. The rows loaded are "
        "`each.rounds * sum(each.tile)`: go down the list to the first that meets that budget.",
    ),
    mistakes=(
        Mistake("takes the best utilisation", {"(160, 256)": "(96, 128)"}, says="squarer tiles"),
        Mistake("spills into another round", {"(160, 224)": "(160, 192)"}, says="last round"),
        Mistake("is too tall for a thin C", {"(96, 128)": "(128, 128)"}, says="over the edge"),
        Mistake("fits M exactly", {"(96, 128)": "(80, 128)"}, says="multiple of 32"),
    ),
)
