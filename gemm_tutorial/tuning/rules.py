"""Composable Kernel's rules for which combinations of traits make a valid instance."""

from collections.abc import Callable
from dataclasses import dataclass

from ..config import WARP_TILES
from ..problem import Shape

WAVES = ((1, 4, 1), (2, 2, 1), (4, 1, 1))
_EIGHT_BIT_FLOAT_TILES = {
    "gfx90a": ((32, 32, 16), (32, 32, 32)),
    "gfx942": ((32, 32, 16), (32, 32, 32), (16, 16, 32), (16, 16, 64)),
    "gfx950": WARP_TILES[1],
}
_INT8_TILES = ((16, 16, 32), (32, 32, 16))  # listed for gfx942; we allow them on every chip


def ck_shape(sizes: tuple[int, ...]) -> str:
    return "x".join(map(str, sizes))


@dataclass(frozen=True)
class Target:
    """What the rules need to know of the device and the problem."""

    model: str
    arch: str
    lds_bytes: int
    dtype: str

    @property
    def input_bytes(self) -> int:
        return 2 if self.dtype in ("fp16", "bf16") else 1

    @property
    def warp_tiles(self) -> tuple[Shape, ...]:
        if self.input_bytes == 2:
            return WARP_TILES[2]
        return _INT8_TILES if self.dtype == "int8" else _EIGHT_BIT_FLOAT_TILES[self.arch]


def _scheduler(target: Target, pipeline: str, scheduler: str) -> str | None:
    if scheduler == "interwave" and pipeline != "mem":
        return f"{pipeline} has no interwave scheduler; only mem has"
    return None


def _waves(target: Target, waves: Shape) -> str | None:
    if waves not in WAVES:
        return f"{ck_shape(waves)} waves are not one of {', '.join(map(ck_shape, WAVES))}"
    return None


def _warp_tile(target: Target, warp_tile: Shape) -> str | None:
    if warp_tile not in target.warp_tiles:
        known = ", ".join(map(ck_shape, target.warp_tiles))
        return f"{target.arch} has no {ck_shape(warp_tile)} for {target.dtype}, only {known}"
    return None


def _divides(target: Target, tile: Shape, waves: Shape, warp_tile: Shape) -> str | None:
    for axis, edge, count, warp in zip("MNK", tile, waves, warp_tile, strict=True):
        if edge % (count * warp):
            return f"along {axis}, {edge} is not a multiple of {count} waves × {warp}"
    return None


def _fits(target: Target, tile: Shape, pipeline: str) -> str | None:
    buffers = 2 if pipeline == "compv4" else 1
    needed = buffers * (tile[0] + tile[1]) * tile[2] * target.input_bytes
    if needed > target.lds_bytes:
        what = "compv4's two buffers" if buffers == 2 else "the tiles of A and B"
        return f"{what} need {needed:,} bytes of LDS, and {target.model} has {target.lds_bytes:,}"
    return None


@dataclass(frozen=True)
class Rule:
    number: int
    title: str
    traits: tuple[str, ...]  # the arguments of `objection`, after the target
    objection: Callable[..., str | None]


RULES = (
    Rule(1, "the scheduler suits the pipeline", ("pipeline", "scheduler"), _scheduler),
    Rule(2, "four waves, none along K", ("waves",), _waves),
    Rule(3, "the matrix core has the warp tile", ("warp_tile",), _warp_tile),
    Rule(4, "the waves divide the tile", ("tile", "waves", "warp_tile"), _divides),
    Rule(5, "the tile fits in LDS", ("tile", "pipeline"), _fits),
)
