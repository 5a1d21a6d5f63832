"""Which instance of the GEMM template suits a problem on a device."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import gcd
from typing import Any

from .config import GemmConfig

_WINDOW_BYTES = 2**31  # what a 32-bit offset reaches: its top bit marks a lane as out of range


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


@dataclass(frozen=True)
class _Candidate:
    tile: tuple[int, int]
    waves: tuple[int, int]
    speed: float  # of a CU that is kept busy with such tiles, as a share of the largest tile's


_CANDIDATES = (
    _Candidate((256, 256), (2, 2), 1.0),
    _Candidate((256, 192), (2, 2), 0.95),
    _Candidate((128, 128), (2, 2), 0.8),
    _Candidate((64, 64), (2, 2), 0.45),
    _Candidate((32, 32), (2, 2), 0.22),
    _Candidate((16, 128), (1, 4), 0.2),
    _Candidate((128, 16), (4, 1), 0.2),
)


def choose(
    problems: Sequence[Operands], target: str, compute_units: int, **traits: Any
) -> GemmConfig:
    """The instance that should finish first. `traits` are kept, whatever it would have chosen."""

    def cost(candidate: _Candidate) -> float:
        tiles = sum(tile_count(p.m, p.n, candidate.tile) for p in problems)
        rounds = max(-(-tiles // compute_units), 1)
        return rounds * candidate.tile[0] * candidate.tile[1] / candidate.speed

    usable = [c for c in _CANDIDATES if c.tile[0] * c.tile[1] <= _largest_area(target, problems)]
    return _instance(min(usable, key=cost), problems, target, traits)


def best(
    problems: Sequence[Operands], target: str, compute_units: int, **traits: Any
) -> GemmConfig:
    """What `pipelined` names: a large tile, even for a problem too small to need one."""
    chosen = choose(problems, target, compute_units, **traits)
    if sum(tile_count(p.m, p.n, (128, 128)) for p in problems) >= compute_units:
        return chosen
    area = _largest_area(target, problems)
    largest = next(c for c in _CANDIDATES if c.tile[0] * c.tile[1] <= area)
    return _instance(largest, problems, target, traits)


def _largest_area(target: str, problems: Sequence[Operands]) -> int:
    # An NVIDIA thread has half an AMD lane's registers, and so does a lane with unaligned loads.
    roomy = target.startswith("gfx") and _probe(problems).load_bytes == 16
    return 256 * 256 if roomy else 128 * 128


def _probe(problems: Sequence[Operands]) -> GemmConfig:
    first: Any = problems[0] if problems else Operands(0, 0, 0)
    return fitted(GemmConfig((256, 256, 128), dtype=first.dtype, layout=first.layout), problems)


def _instance(
    candidate: _Candidate, problems: Sequence[Operands], target: str, traits: dict[str, Any]
) -> GemmConfig:
    probe = _probe(problems)
    tile_m, tile_n = candidate.tile
    tile_k = 128 // probe.input_bytes  # a whole cache line of each row
    warp_k = 64 // probe.input_bytes  # 16 bytes for each lane
    if probe.dtype in ("fp8", "bf8") and target == "gfx950":
        warp_k = 128
    direct = target not in ("gfx90a", "gfx942") and probe.layout == "rcr" and probe.load_bytes == 16
    direct = direct and not probe.wide_offsets
    lds_buffers = traits.get("lds_buffers", 2 if direct else 1)
    if target != "gfx950" and lds_buffers * (tile_m + tile_n) * 128 > 2**16:
        tile_k //= 2
    chosen: dict[str, Any] = {
        "tile": (tile_m, tile_n, tile_k),
        "waves": candidate.waves,
        "warp_tile": (16, 16, warp_k),
        "pipeline": "compv3" if lds_buffers == 1 or direct else "compv4",
        "lds_buffers": lds_buffers,
        "direct_to_lds": direct and lds_buffers == 2,
    }
    return fitted(replace(probe, **(chosen | traits)), problems)
