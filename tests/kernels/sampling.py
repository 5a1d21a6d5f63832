"""Seeded random instances of the template, each with a problem that is awkward for it."""

import random
from dataclasses import dataclass
from typing import get_args

import launching
import numpy as np

from gemm_tutorial import devices
from gemm_tutorial.config import WARP_TILES, GemmConfig
from gemm_tutorial.errors import ArgumentError

NAMED_TRAITS = ("dtype", "layout", "lds_layout", "pipeline", "scheduler", "epilogue", "tile_order")
VALUES = {
    **{trait: get_args(GemmConfig.__annotations__[trait]) for trait in NAMED_TRAITS},
    **dict.fromkeys(("direct_to_lds", "pad_m", "pad_n", "pad_k", "persistent"), (False, True)),
    "waves": ((2, 2), (1, 4), (4, 1), (1, 1), (2, 4)),
    "warp_tile": tuple(dict.fromkeys(WARP_TILES[2] + WARP_TILES[1])),
    "lds_buffers": (1, 2),
    "split_k": (1, 1, 1, 3),
    "strip": (2, 4),
    "wide_offsets": (False, False, False, True),
}


@dataclass(frozen=True)
class Trial:
    config: GemmConfig
    device: str
    shapes: list[tuple[int, int, int]]
    gap: int
    d_count: int | None  # None: the plain kernel, not a grouped one

    def __str__(self):
        return f"{self.device}-{self.config.dtype}-{self.config.layout}-{self.config.name}"

    def run(self):
        if self.d_count is None:
            return launching.run(self.config, self.shapes, self.device, gap=self.gap)
        # Not linear in c, so that it catches an epilogue that sees only one slice of K.
        op = " + ".join(["(c > 0 ? c : 0)", *(f"{i + 1} * d{i}" for i in range(self.d_count))])

        def epilogue(c, ds):
            return np.maximum(c, 0) + sum((i + 1) * d for i, d in enumerate(ds))

        options = {"d_count": self.d_count, "op": op, "epilogue": epilogue, "gap": self.gap}
        return launching.run(self.config, self.shapes, self.device, grouped=True, **options)


def trial(rng, device, **fixed):
    config = instance(rng, devices.device(device), fixed)
    # Unaligned rows are loaded an element at a time, which makes a large tile slow to compile.
    elements = sum(config.tile[:2]) * config.tile[2] // config.threads
    unaligned = rng.random() < 0.5 and elements <= 64 and not config.direct_to_lds

    def size(edge, multiple, most_tiles):
        step = multiple if unaligned else int(np.lcm(multiple, 16))
        return step * rng.randint(1, max(most_tiles * edge // step, 1))

    d_count = rng.choice((None, None, None, 0, 1, 2, 3, 4))
    shapes = [
        tuple(map(size, config.tile, config.multiples, (3, 3, 5)))
        for _ in range(1 if d_count is None else 2)
    ]
    return Trial(
        config, device, shapes, rng.choice((0, 1, 2, 4) if unaligned else (0, 16)), d_count
    )


def instance(rng, device, fixed):
    if fixed.get("direct_to_lds"):
        fixed = fixed | {"layout": "rcr"}
    while True:
        traits = {trait: rng.choice(values) for trait, values in VALUES.items()} | fixed
        units = zip(traits["warp_tile"], (*traits["waves"], 1), strict=True)
        tile = [warp * waves * rng.choice((1, 1, 2, 2, 3, 4, 5)) for warp, waves in units]
        try:
            config = GemmConfig(**{"tile": tile} | traits)
        except ArgumentError:
            continue
        portable = device.predicted or 4 not in config.warp_tile
        modest = config.tile[0] * config.tile[1] <= 128 * config.threads
        if portable and modest and config.lds_bytes <= device.lds_bytes:
            return config


def covering(seed, device_names):
    """Trials until every value of every trait has had one."""
    rng, trials = random.Random(seed), []
    for trait, values in VALUES.items():
        for value in values:
            if all(getattr(each.config, trait) != value for each in trials):
                device = device_names[len(trials) % len(device_names)]
                trials.append(trial(rng, device, **{trait: value}))
    return trials
