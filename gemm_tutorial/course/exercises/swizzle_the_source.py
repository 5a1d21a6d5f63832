import numpy as np

from ...sim.report import LaunchReport
from ..exercise import Budget, Mistake
from ..kinds import GemmExercise


def stores_out_of_order(report: LaunchReport) -> int:
    accesses = (access for each in report.instructions for access in each.accesses)
    stores = (access for access in accesses if access.space == "lds" and access.write)
    return sum(bool(np.any(np.diff(store.offsets) != store.bytes_per_lane)) for store in stores)


EXERCISE = GemmExercise(
    lesson=6,
    title="Swizzle the source",
    tile=(32, 32, 64),
    block=256,
    shapes=((32, 64, 192), (96, 32, 64)),
    advice="Each lane must fetch the chunk that the reads expect to find in that lane's place.",
    budgets=(
        Budget(
            "LDS stores whose lanes are out of order",
            stores_out_of_order,
            at_most=0,
            advice="Each lane must store straight after the lane before it. Change what it loads.",
        ),
        Budget(
            "LDS conflict cycles",
            lambda report: report.counts.lds_conflict_cycles,
            at_most=0,
            advice="Keep the reads swizzled.",
        ),
    ),
    hints=(
        "A lane cannot choose where it stores, but it can choose what it loads.",
        "If chunk c is kept in place `c ^ key`, which chunk is kept in place p? XOR undoes itself.",
        "Load from `corner[row * K + (place ^ key(row)) * Chunk]`.",
    ),
    mistakes=(
        Mistake(
            "swizzles the store",
            {"(place ^ key(row))": "place", "&data[threadIdx.x * Chunk]": "at(row, place * Chunk)"},
            says="Change what it loads",
        ),
        Mistake("gives up the swizzle", {"row % 4 * 2 + row / 8 % 2": "0"}, says="Keep the reads"),
        Mistake(
            "uses another key", {"(place ^ key(row))": "(place ^ row % 8)"}, says="expect to find"
        ),
    ),
)
