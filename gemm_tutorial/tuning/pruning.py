"""Quick mode: choose by arithmetic the few instances that are worth compiling.

The estimate is crude, and is used only to order instances. The first batch tries the most
promising instance of each promising tile. Later ones try the neighbours of the best so far.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from operator import mod

from ..config import GemmConfig
from ..devices.base import Device
from ..problem import Shape
from ..sim.chips import LANES, REGISTERS_PER_LANE, SIMDS_PER_CU, Chip
from .tiling import Coverage
from .trial import Trial

BATCH, BATCHES = 8, 4
BUDGET = BATCH * BATCHES

# Round figures, in cycles.
_LOADED_BYTES_PER_CYCLE = 32  # by one CU, once latency is counted
_STEP_OVERHEAD = 200  # barriers and waits
_TILE_OVERHEAD = 2000  # the first load and the last store
_OVERLAP = 0.75  # how much of the other units' work hides behind the busiest unit's


def estimate(config: GemmConfig, shape: Shape, device: Device) -> float:
    """Cycles for the busiest CU."""
    chip, (tile_m, tile_n, tile_k) = device.chip, config.tile
    wave_m, wave_n = tile_m // config.waves[0], tile_n // config.waves[1]
    waves = config.threads // LANES
    loaded = (tile_m + tile_n) * tile_k * config.input_bytes
    read = waves * (wave_m + wave_n) * tile_k * config.input_bytes
    units = (
        tile_m * tile_n * tile_k / SIMDS_PER_CU / _multiplies_per_cycle(config, chip),
        read / (4 * chip.banking(16, False).banks) + loaded / (4 * chip.banking(16, True).banks),
        loaded / _LOADED_BYTES_PER_CYCLE,
    )
    staged = 0 if config.direct_to_lds else loaded / 4 / config.threads
    registers = wave_m * wave_n / LANES + staged + (wave_m + wave_n) / 2 + 32
    rounds = Coverage(shape[0], shape[1], (tile_m, tile_n), device.compute_units).rounds
    fit = min(device.lds_bytes // config.lds_bytes, REGISTERS_PER_LANE // registers)
    together = max(min(fit, rounds), 1)  # workgroups on one CU hide each other's waits
    exposed = (1 - _OVERLAP) * (sum(units) - max(units)) + _STEP_OVERHEAD
    step = (max(units) + exposed / together) * max(registers / REGISTERS_PER_LANE, 1) ** 4  # spills
    return rounds * (-(-shape[2] // tile_k) * step + _TILE_OVERHEAD / together)


def _multiplies_per_cycle(config: GemmConfig, chip: Chip) -> float:
    """By one matrix core, with the widest instruction that this warp tile can use."""
    shapes = chip.mfma_shapes(config.dtype) or chip.mfma_shapes("fp16")
    rates = {shape: shape[0] * shape[1] * shape[2] / cycles for shape, cycles in shapes.items()}
    m, _, k = config.warp_tile
    usable = [rate for shape, rate in rates.items() if shape[0] == m and shape[2] <= k]
    return max(usable, default=min(rates.values()) / 2)  # the thin shapes run at half rate


def batches(
    configs: Sequence[GemmConfig], shape: Shape, device: Device, trials: Mapping[GemmConfig, Trial]
) -> Iterator[list[GemmConfig]]:
    """What to try next. The caller adds each batch's outcome to `trials` before asking again."""
    able = [config for config in configs if not any(map(mod, shape, config.multiples))]
    # Among equals, 16x16 MFMAs draw less power, and wider reads and fewer waits are better.
    order = sorted(
        able or configs,  # if none can, their trials say why
        key=lambda c: (estimate(c, shape, device), c.warp_tile[0], -c.warp_tile[2], c.pipeline),
    )
    for _ in range(BATCHES):
        untried = [config for config in order if config not in trials]
        passed = [trial for trial in trials.values() if trial.seconds]
        if passed:
            best = min(passed, key=lambda trial: trial.seconds or 0).config
            kinds = [_difference(config, best) for config in untried]
            # Those nearest to the best go first, and the ways to differ from it take turns.
            numbered = zip(kinds, _turns(kinds), strict=True)
            turns = [(False, turn) if _is_near(kind) else (True, 0) for kind, turn in numbered]
        else:
            turns = [(False, turn) for turn in _turns([config.tile for config in untried])]
        chosen = sorted(range(len(untried)), key=turns.__getitem__)[:BATCH]
        yield [untried[i] for i in chosen]


def _difference(config: GemmConfig, best: GemmConfig) -> tuple[str, ...]:
    """The traits in which they differ. A pipeline brings its scheduler and buffers with it."""
    ours, theirs = vars(config), vars(best)
    merged = {"scheduler": "pipeline", "lds_buffers": "pipeline"}
    return tuple(sorted({merged.get(key, key) for key in ours if ours[key] != theirs[key]}))


def _is_near(difference: tuple[str, ...]) -> bool:
    """A pipeline and a split into waves can be good together though neither helps alone."""
    return len(difference) == 1 or difference == ("pipeline", "waves")


def _turns(kinds: Sequence[object]) -> Iterator[int]:
    """For each item, how many of its kind came before it."""
    seen: Counter[object] = Counter()
    for kind in kinds:
        yield seen[kind]
        seen[kind] += 1
