"""The course's own schedules. `python -m gemm_tutorial.tuning.schedule` regenerates their HIP."""

from .arranging import every, spread_out
from .description import Schedule, describe, per_simd


def tn_192x256x64() -> Schedule:
    """A and B both run along K, which BLAS calls TN. 96 MFMAs; the second half starts at 48."""
    return describe(
        tile=(192, 256, 64),
        layout="rcr",
        # Finish reading this tile first, so that its buffer is soon free for loads.
        read_a_second=every(1, start=0, count=6),
        read_b_second=every(1, start=6, count=8),
        wait_lds=[(-1, 6), (10, 10), (20, 0)],
        # Everyone has read this tile; the next tile has arrived.
        barrier=[20, 70],
        advance_a=[15],
        advance_b=[16],
        swap_read_a=[17],
        swap_read_b=[18],
        # Loads go at an even pace. Odd SIMDs take the gaps between the even ones'.
        load_a=per_simd(every(5, start=22, count=6), every(5, start=24, count=6)),
        swap_write_a=[50],
        load_b=per_simd(every(5, start=52, count=8), every(5, start=54, count=8)),
        swap_write_b=[93],
        # By slot 70, ten loads of the tile after next have been issued. They may stay in flight.
        wait_loads=[(70, 10)],
        read_a_next=[71, 73, 75, 76, 78, 80],
        read_b_next=[81, 83, 85, 86, 88, 90, 91, 92],
    )


def nn_192x256x64() -> Schedule:
    """A runs along M, which BLAS calls NN. Each of its fragments takes two transposing reads."""
    return describe(
        tile=(192, 256, 64),
        layout="ccr",
        # B has the fewer reads, so here its buffer is freed and loaded first.
        read_b_second=every(1, start=0, count=8),
        read_a_second=every(1, start=8, count=12),
        barrier=[14, 28, 68],
        wait_lds=[(-1, 3), (14, 6), (28, 0)],
        advance_b=[11],
        load_b=per_simd(every(6, start=15, count=8), every(6, start=17, count=8)),
        swap_write_b=[61],
        advance_a=[55],
        load_a=per_simd(every(6, start=63, count=6), every(6, start=65, count=6)),
        swap_write_a=[95],
        wait_loads=[(68, 9)],
        swap_read_a=[31],
        swap_read_b=[37],
        read_a_next=[68, 70, 70, 72, 73, 74, 76, 76, 78, 79, 80, 80],
        read_b_next=[82, 84, 85, 86, 88, 90, 91, 92],
    )


def tn_256x192x64() -> Schedule:
    return spread_out((256, 192, 64))


def nn_256x192x64() -> Schedule:
    return spread_out((256, 192, 64), "ccr")


def tn_256x256x32() -> Schedule:
    """For gfx942: both buffers fit in 64 KiB, and a load into LDS moves only four bytes a lane."""
    return spread_out((256, 256, 32))


# The catalog's names, and the schedule for each layout.
SHIPPED = {
    "scheduled_192x256x64": (tn_192x256x64, nn_192x256x64),
    "scheduled_256x192x64": (tn_256x192x64, nn_256x192x64),
    "scheduled_256x256x32": (tn_256x256x32,),
}
