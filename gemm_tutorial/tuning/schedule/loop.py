"""The main loop that a schedule arranges: how many instructions of each kind a tile needs.

Four waves, 2×2, share the tile. An iteration multiplies one K tile in two halves, one MFMA deep
each. Meanwhile it reads that tile's second half from LDS, then the next tile's first half, and
loads the tile after next over the one that it has finished reading.
"""

from dataclasses import dataclass

from ...errors import ArgumentError
from ...sim.chips import LANES, MI300X, MI355X, Chip

THREADS = 4 * LANES
ELEMENT_BYTES = 2
ROWS_PER_FRAGMENT = 32  # 16 for each of the two waves along that side
OPERANDS = ("a", "b")
LAYOUTS = ("rcr", "ccr", "rrr", "crr")

# Instructions that share a slot are issued in this order.
STREAMS = (
    "wait_lds",
    "wait_loads",
    "barrier",
    "read_a_second",
    "read_b_second",
    "swap_read_a",
    "swap_read_b",
    "read_a_next",
    "read_b_next",
    "advance_a",
    "advance_b",
    "load_a",
    "load_b",
    "swap_write_a",
    "swap_write_b",
)
# The largest count that each wait can encode: lgkmcnt has four bits and vmcnt six.
WAITS = {"wait_lds": 15, "wait_loads": 63}


def wait_for(stream: str) -> str | None:
    """The kind of wait that completes this stream's instructions, if they need one."""
    return {"read": "wait_lds", "load": "wait_loads"}.get(stream.partition("_")[0])


@dataclass(frozen=True)
class Loop:
    tile: tuple[int, int, int]
    layout: str = "rcr"

    def __post_init__(self) -> None:
        m, n, k = self.tile
        if self.layout not in LAYOUTS:
            raise ArgumentError(f"layout is {self.layout!r}; it may be {', '.join(LAYOUTS)}.")
        if k not in (32, 64) or not all(64 <= side <= 256 and side % 32 == 0 for side in (m, n)):
            raise ArgumentError(
                f"There is no scheduled loop for a {m}x{n}x{k} tile. M and N may be 64 to 256 in "
                "steps of 32. K is 64 for gfx950, or 32, which also fits gfx942."
            )
        if k == 32 and self.layout != "rcr":
            raise ArgumentError(
                f"Layout {self.layout} needs gfx950's transposing LDS reads, and so a tile K of 64."
            )

    def __str__(self) -> str:
        return "{}x{}x{} {}".format(*self.tile, self.layout)

    @property
    def chip(self) -> Chip:
        """The chip that the loop is made for. K of 64 takes gfx950's MFMA and 16-byte loads."""
        return MI355X if self.tile[2] == 64 else MI300X

    @property
    def targets(self) -> tuple[str, ...]:
        return ("gfx950",) if self.chip is MI355X else ("gfx942", "gfx950")

    @property
    def simulator(self) -> str:
        return f"sim:{self.chip.name.lower()}"

    @property
    def mfmas(self) -> int:
        return 2 * self.fragments("a") * self.fragments("b")

    @property
    def mfma_cycles(self) -> int:
        return self.chip.mfma_shapes("fp16")[16, 16, self.tile[2] // 2]

    def fragments(self, operand: str) -> int:
        """That one wave holds, for one half of the K tile."""
        return self.tile[OPERANDS.index(operand)] // ROWS_PER_FRAGMENT

    def reads_per_fragment(self, operand: str) -> int:
        """Two transposing reads, where K is not the contiguous dimension."""
        k_contiguous = self.layout[0] == "r" if operand == "a" else self.layout[1] == "c"
        return 1 if k_contiguous else 2

    def loads(self, operand: str) -> int:
        m, n, k = self.tile
        bytes_per_lane = 16 if k == 64 else 4
        return (m if operand == "a" else n) * k * ELEMENT_BYTES // (THREADS * bytes_per_lane)

    def counts(self) -> dict[str, int]:
        """How many instructions each stream must have. Waits and barriers are up to you."""
        counts: dict[str, int] = {}
        for x in OPERANDS:
            reads = self.fragments(x) * self.reads_per_fragment(x)
            counts |= {f"read_{x}_second": reads, f"read_{x}_next": reads}
            counts |= {f"swap_read_{x}": 1, f"swap_write_{x}": 1, f"advance_{x}": 1}
            counts[f"load_{x}"] = self.loads(x)
        return {stream: counts[stream] for stream in STREAMS if stream in counts}

    def users(self, operand: str, read: int, half: int) -> range:
        """The MFMAs that use what an LDS read fetches. They step through A first, then B."""
        fragment = read // self.reads_per_fragment(operand)
        start, down = half * self.mfmas // 2, self.fragments("a")
        if operand == "a":
            return range(start + fragment, start + self.mfmas // 2, down)
        return range(start + fragment * down, start + (fragment + 1) * down)
