from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..exercise import Budget, Finding, Mistake
from ..kinds import HipExercise

XCDS = 8
GRIDS = (17, 13), (13, 12), (5, 7), (1, 3), (3, 1)  # rows and columns of tiles

HARNESS = """
__global__ void ask_every_workgroup(int* places, int rows, int cols) {
    const Tile tile = tile_of(blockIdx.x, rows, cols);
    places[2 * blockIdx.x] = tile.row;
    places[2 * blockIdx.x + 1] = tile.col;
}
"""


def panels(places: np.ndarray) -> int:
    """The rows and columns of tiles that each XCD meets, in all."""
    return sum(len(set(axis)) for xcd in range(XCDS) for axis in places[xcd::XCDS].T)


@dataclass(frozen=True, kw_only=True)
class TileOrderExercise(HipExercise):
    def examine(self, answer: str) -> Iterator[Finding]:
        kernel, orders = self.compile(answer), []
        for rows, cols in GRIDS:
            places = np.full((rows * cols, 2), -1, np.int32)
            kernel.launch(len(places), 1, places, rows, cols)
            if missed := set(np.ndindex(rows, cols)) - set(map(tuple, places.tolist())):
                yield self._failure(f"With {rows}×{cols} tiles, nobody takes tile {min(missed)}.")
                return
            orders.append(places)
        yield Finding(True, f"Every tile is taken once, on {len(GRIDS)} grids.")
        yield from (budget.judge(orders[0]) for budget in self.budgets)


EXERCISE = TileOrderExercise(
    lesson=9,
    title="Share an L2",
    harness=HARNESS,
    advice="The tiles may not divide among eight XCDs, and the last strip may be lower.",
    budgets=(
        Budget(
            "Panels of A and B that the eight L2s fetch, for 17×13 tiles",
            panels,
            at_most=115,
            advice="An XCD needs an unbroken run of indices, and a run should form a block.",
        ),
    ),
    hints=(
        "Do it in two steps. First renumber, so that the workgroups of one XCD have neighbouring "
        "indices. Then make neighbouring indices form a block.",
        "Workgroup `index` is number `index / 8` on XCD `index % 8`. Each XCD has `count / 8` "
        "workgroups, and the first `count % 8` XCDs have one more.",
        "A strip 4 tiles high holds `4 * cols` indices, and its first row is "
        "`top = index / (4 * cols) * 4`. Inside it, go down each column as the starter does, with "
        "`min(4, rows - top)` in place of `rows`.",
    ),
    mistakes=(
        Mistake("forgets the remainder", {" + min(xcd, count % 8)": ""}, says="nobody takes"),
        Mistake("forgets the low last strip", {"min(4, rows - top)": "4"}, says="last strip"),
        Mistake("uses strips alone", {"    index = xcd *": "    // xcd *"}, says="unbroken run"),
    ),
)
