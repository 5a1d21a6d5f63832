"""Which instance of the GEMM template suits a problem on a device."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import gcd
from typing import Any

from .config import GemmConfig
from .errors import ArgumentError

_WINDOW_BYTES = 2**31  # what a 32-bit offset reaches: its top bit marks a lane as out of range
_NARROW_MFMA = ("gfx90a", "gfx942")  # half gfx950's rate, and direct-to-LDS copies of only 4 bytes
_SHORTEST_SLICE, _MOST_SLICES = 1024, 16  # of K: beyond these, adding up the slices costs too much

# The tiles to choose from, largest first, and how their waves are laid out.
_WAVES = {
    (256, 256): (2, 2),
    (256, 192): (2, 2),
    (128, 128): (2, 2),
    (64, 128): (2, 2),
    (64, 64): (2, 2),
    (32, 32): (2, 2),
    (16, 64): (1, 4),
    (64, 16): (4, 1),
}


@dataclass(frozen=True)
class Operands:
    """What is known of one GEMM's matrices. Strides are in elements; None means packed."""

    m: int
    n: int
    k: int
    dtype: str = "fp16"
    layout: str = "rcr"
    lda: int | None = None
    ldb: int | None = None
    ldc: int | None = None
    ldd: tuple[int, ...] = ()
    address_alignment: int = 16  # in bytes, of every matrix's first element


def tile_count(m: int, n: int, tile: Sequence[int]) -> int:
    return -(-m // tile[0]) * -(-n // tile[1])


def fitted(config: GemmConfig, problems: Sequence[Operands]) -> GemmConfig:
    """The same instance, with accesses no wider than these matrices' alignment allows."""
    load_bytes, store_bytes = int(config.load_bytes), int(config.store_bytes)
    span = 0
    tile_m, tile_n, tile_k = config.tile
    for p in problems:
        if not (p.m and p.n):
            continue
        # Each matrix as it lies in memory: a tile's rows, the length of a row, and its stride.
        a = (tile_m, p.k, p.lda) if config.layout[0] == "r" else (tile_k, p.m, p.lda)
        b = (tile_k, p.n, p.ldb) if config.layout[1] == "r" else (tile_n, p.k, p.ldb)
        for rows, length, stride in (a, b) if p.k else ():
            sizes = length * config.input_bytes, (stride or length) * config.input_bytes
            load_bytes = gcd(load_bytes, p.address_alignment, *sizes)
            span = max(span, rows * sizes[1])
        for stride in (p.ldc, *p.ldd):
            sizes = p.n * config.output_bytes, (stride or p.n) * config.output_bytes
            store_bytes = gcd(store_bytes, p.address_alignment, *sizes)
            span = max(span, tile_m * sizes[1])
    facts: dict[str, Any] = {
        "load_bytes": max(load_bytes, config.input_bytes),
        "store_bytes": max(store_bytes, config.output_bytes),
        "wide_offsets": config.wide_offsets or span >= _WINDOW_BYTES,
    }
    return replace(config, **facts)


def choose(
    problems: Sequence[Operands], target: str, compute_units: int, **traits: Any
) -> GemmConfig:
    """The instance that should finish first. `traits` are kept, whatever it would have chosen."""
    probe = _probe(problems)
    busy = [p for p in problems if p.m and p.n]
    longest_k = max((p.k for p in busy), default=0)

    def cost(tile: tuple[int, int]) -> float:
        """The time of the busiest CU: for each k, a tile's multiplies and its loads."""
        counts = [tile_count(p.m, p.n, tile) for p in busy]
        mean_k = sum(count * p.k for count, p in zip(counts, busy, strict=True)) / (
            sum(counts) or 1
        )
        rounds = -(-sum(counts) // compute_units)
        load_cost = 24 if target in _NARROW_MFMA else 64  # of one element, in multiplies
        return max(rounds * mean_k, longest_k, 1) * (tile[0] * tile[1] + load_cost * sum(tile))

    tile = min(_tiles(probe, target), key=cost)
    copies = compute_units // (sum(tile_count(p.m, p.n, tile) for p in busy) or 1)
    split_k = max(min(copies, longest_k // _SHORTEST_SLICE, _MOST_SLICES), 1)
    return _instance(tile, probe, problems, target, {"split_k": split_k} | traits)


def best(
    problems: Sequence[Operands], target: str, compute_units: int, **traits: Any
) -> GemmConfig:
    """What `pipelined` names: a large tile, even for a problem too small to need one."""
    if sum(tile_count(p.m, p.n, (128, 128)) for p in problems) >= compute_units:
        return choose(problems, target, compute_units, **traits)
    probe = _probe(problems)
    return _instance(_tiles(probe, target)[0], probe, problems, target, traits)


def _probe(problems: Sequence[Operands]) -> GemmConfig:
    """The largest instance, fitted: it shows what the operands allow."""
    first: Any = problems[0] if problems else Operands(0, 0, 0)
    return fitted(GemmConfig((256, 256, 256), dtype=first.dtype, layout=first.layout), problems)


def _tiles(probe: GemmConfig, target: str) -> list[tuple[int, int]]:
    # The largest needs all of an AMD lane's 512 registers. An NVIDIA thread has half as many, and
    # narrow loads, 64-bit offsets and transposing all take registers of their own.
    widest = 256 if probe.layout == "rcr" else 192 if probe.input_bytes == 2 else 128
    if target.startswith("sm_") or probe.load_bytes < 16 or probe.wide_offsets:
        widest = 128
    return [tile for tile in _WAVES if tile[1] <= widest]


def _instance(
    tile: tuple[int, int],
    probe: GemmConfig,
    problems: Sequence[Operands],
    target: str,
    traits: dict[str, Any],
) -> GemmConfig:
    direct = traits.get("direct_to_lds", _direct_to_lds_pays(probe, target, traits))
    two_buffers = direct or traits.get("pipeline") == "compv4"
    lds_buffers = traits.get("lds_buffers", 2 if two_buffers else 1)

    # A step takes a whole cache line of each row, or two if the tile is too small to hide their
    # latency. It takes half a line if LDS is short, or if each byte may be a load of its own.
    row_bytes = 256 if sum(tile) <= 128 and probe.load_bytes == 16 else 128
    if probe.load_bytes == 1:
        row_bytes //= 2
    if target != "gfx950" and lds_buffers * sum(tile) * row_bytes > 2**16:
        row_bytes //= 2
    wide_fp8 = target == "gfx950" and probe.dtype in ("fp8", "bf8") and row_bytes >= 128

    chosen: dict[str, Any] = {
        "tile": (*tile, row_bytes // probe.input_bytes),
        "waves": _WAVES[tile],
        "warp_tile": (16, 16, (128 if wide_fp8 else 64) // probe.input_bytes),
        "pipeline": "compv4" if lds_buffers == 2 and not direct else "compv3",
        "lds_buffers": lds_buffers,
        "direct_to_lds": direct,
    }
    if direct and tile == (256, 256) and not wide_fp8:
        # With no tiles in registers there is room for two waves on each SIMD, to cover each other.
        chosen |= {"waves": (2, 4), "pipeline": "compv4"}
    return fitted(replace(probe, **(chosen | traits)), problems)


def _direct_to_lds_pays(probe: GemmConfig, target: str, traits: dict[str, Any]) -> bool:
    """Where a lane can copy 16 bytes at once, into a buffer that is not the one being read."""
    if target in _NARROW_MFMA or traits.get("lds_buffers") == 1:
        return False
    try:
        replace(probe, **traits, direct_to_lds=True)
    except ArgumentError:
        return False
    return True
