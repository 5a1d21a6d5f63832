"""How macro tiles cover the output and fill the CUs. Arithmetic only: nothing is run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

from .. import devices
from ..devices.base import Device
from ..errors import ArgumentError
from ..problem import require_dimension

SIDES = range(64, 257, 32)  # of the tiles that four waves can hold in registers


@dataclass(frozen=True, repr=False)
class Coverage:
    m: int
    n: int
    tile: tuple[int, int]
    compute_units: int

    @property
    def grid(self) -> tuple[int, int]:
        return -(-self.m // self.tile[0]), -(-self.n // self.tile[1])

    @property
    def tiles(self) -> int:
        return self.grid[0] * self.grid[1]

    @property
    def rounds(self) -> int:
        """The tiles that the busiest CU computes. Tiles that share a CU share its matrix cores."""
        return -(-self.tiles // self.compute_units)

    @property
    def tile_efficiency(self) -> float:
        """The share of the tiles' area that lies inside the output."""
        return self.m * self.n / (self.tiles * self.tile[0] * self.tile[1])

    @property
    def cu_efficiency(self) -> float:
        """The share of the CUs' turns that have a tile to compute."""
        return self.tiles / (self.rounds * self.compute_units)

    @property
    def utilisation(self) -> float:
        return self.tile_efficiency * self.cu_efficiency

    @property
    def intensity(self) -> float:
        """Multiply-adds for each element that a tile loads."""
        return self.tile[0] * self.tile[1] / sum(self.tile)

    def __repr__(self) -> str:
        rounds = f"{self.rounds} round{'s' * (self.rounds != 1)}"
        return (
            f"{self.tile[0]}×{self.tile[1]}: {self.grid[0]}×{self.grid[1]} = {self.tiles:,} tiles, "
            f"{rounds} on {self.compute_units} CUs, {self.utilisation:.1%} utilisation"
        )


def coverage(m: int, n: int, tile: Sequence[int], device: str | Device | None = None) -> Coverage:
    """How this tile, given as (M, N) or (M, N, K), covers an M×N output on the device."""
    if not isinstance(tile, Sequence) or len(tile) not in (2, 3):
        raise ArgumentError(f"A tile is (M, N) or (M, N, K), not {tile!r}.")
    m, n, tile_m, tile_n = (
        require_dimension(size, name, least=1)
        for size, name in ((m, "M"), (n, "N"), (tile[0], "The tile's M"), (tile[1], "The tile's N"))
    )
    return Coverage(m, n, (tile_m, tile_n), devices.device(device).compute_units)


def rank_tiles(
    m: int, n: int, tiles: Iterable[Sequence[int]] | None = None, device: str | Device | None = None
) -> list[Coverage]:
    """Best utilisation first. Among equals, the tile that loads least for its work."""
    tiles = product(SIDES, SIDES) if tiles is None else tiles
    found = [coverage(m, n, tile, device) for tile in tiles]
    return sorted(found, key=lambda each: (-round(each.utilisation, 9), -each.intensity))
